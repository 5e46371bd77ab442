"""Updates the last graph of a repository, linking again only the files that a change can affect.

Resolvers follow names. So when a definition or an import changes, the files to link again are those that
use its word, and those that reach it under another: through an import's alias, or a class that inherits.
Where a change cannot be traced by words, every file of that language is linked again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from searchbench.core.cache import Arrays, as_array
from searchbench.core.graph import Ints, distinct
from searchbench.index.facts import Facts, Import, words_of
from searchbench.index.languages import LANGUAGES, language_of
from searchbench.index.languages.javascript import JavaScriptResolver
from searchbench.index.languages.modules import ModuleResolver
from searchbench.index.languages.namespaces import NamespaceResolver
from searchbench.index.languages.paths import folders_above
from searchbench.index.languages.python import PythonResolver
from searchbench.index.languages.rust import RustResolver
from searchbench.index.linker import Linker
from searchbench.index.segments import Selection, Shelf
from searchbench.index.terms import word_hashes

T = TypeVar("T")

_MOST_CHANGED = 0.1
"""With a larger share of the passages in changed files, tracing the change costs more than it saves."""

_FEW_PASSAGES = 2000
"""A smaller snapshot counts as this large, as either way is fast there."""


class _TooWide(Exception):
    """There is no last graph to start from, or so much has changed that every file is linked again."""


class FactsChange(NamedTuple):
    """A file's facts before and after; None where it did not exist."""

    old: Facts | None
    new: Facts | None


def linked(linker: Linker, records: Selection, shelf: Shelf, last: Arrays | None) -> Arrays:
    """A snapshot's `edges`, with what the next update needs. `last` is this result for any other snapshot."""
    files, manifests = list(linker.facts), set(_names(last, "manifests"))
    try:
        if last is None:
            raise _TooWide
        stale = _stale_files(linker.facts, records, shelf, last)
        edges = np.concatenate([_kept_edges(last, files, stale), linker.file_edges(stale)])
        edges = edges[np.argsort(edges[:, 0], kind="stable")]
    except _TooWide:
        edges, manifests = linker.file_edges(), set()
    return {
        "edges": edges.astype(np.int32),
        "keys": records.keys,
        "files": as_array("\0".join(files).encode()),
        "manifests": as_array("\0".join(sorted(manifests | linker.manifests)).encode()),
    }


def _names(stored: Arrays | None, part: str) -> list[str]:
    return stored[part].tobytes().decode().split("\0") if stored and len(stored[part]) else []


def _stale_files(facts: Mapping[str, Facts], records: Selection, shelf: Shelf, last: Arrays) -> set[str]:
    files, old_files = list(facts), _names(last, "files")
    gone, come = (
        np.flatnonzero(~np.isin(a, b, assume_unique=True))
        for a, b in ((last["keys"], records.keys), (records.keys, last["keys"]))
    )
    stored, size = shelf.select(last["keys"][gone]), max(records.offsets[-1], _FEW_PASSAGES)
    if (stored.homes < 0).any() or max(stored.offsets[-1], records.sizes[come].sum()) > _MOST_CHANGED * size:
        raise _TooWide
    old = {old_files[number]: Facts(stored.payload(place)) for place, number in enumerate(gone)}
    changes = {
        file: FactsChange(old.get(file), facts.get(file)) for file in (*old, *(files[n] for n in come))
    }
    if not changes.keys().isdisjoint(_names(last, "manifests")):
        raise _TooWide
    uses, file_of = records.corpus("uses"), np.repeat(np.arange(len(files)), records.sizes)

    def users_of(words: set[str]) -> list[str]:
        found = distinct(file_of[uses.match(dict.fromkeys(word_hashes(words).tolist(), 1.0)).documents])
        return [files[number] for number in found.tolist()]

    return _Trace(facts, changes, users_of).stale_files()


def _kept_edges(last: Arrays, files: Sequence[str], stale: set[str]) -> Ints:
    """The last graph's edges from the files that are not stale, in the new numbering."""
    position, old_files = dict(zip(files, range(len(files)), strict=True)), _names(last, "files")
    numbers = np.array([position.get(file, -1) for file in old_files], np.int64)
    is_kept = (numbers >= 0) & np.array([file not in stale for file in old_files], bool)
    edges: Ints = last["edges"][is_kept[last["edges"][:, 0]]].astype(np.int64)
    edges[:, :2] = numbers[edges[:, :2]]
    return edges


class _Trace:
    """Follows changes to the words that may mean something else, and the resolvers that must start over."""

    def __init__(
        self,
        facts: Mapping[str, Facts],
        changes: Mapping[str, FactsChange],
        users_of: Callable[[set[str]], list[str]],
    ) -> None:
        self._facts, self._changes, self._users_of = facts, changes, users_of
        self._words: set[str] = set()
        self._module_words: set[str] = set()
        self._whole: set[object] = set()

    def stale_files(self) -> set[str]:
        if moved := [file for file, change in self._changes.items() if None in change]:
            self._python_paths_changed(modules := [file for file in moved if _is(file, PythonResolver)])
            if len(modules) < len(moved):  # The other languages have manifests, and may import any file.
                self._whole |= {language.resolver for language in LANGUAGES} - {PythonResolver}
        for file, (old, new) in self._changes.items():
            # What a new module holds is reached only through its name.
            if old and new and language_of(file) and not self._is_never_imported(file):
                self._facts_changed(file, old, new)
        stale, followed = {file for file, change in self._changes.items() if change.new}, set[str]()
        while fresh := self._words - followed:
            followed |= fresh
            for file in self._users_of(fresh):
                if _resolver_of(file) not in self._whole:
                    stale.add(file)
                    self._follow(file, fresh)
        return stale.union(file for file in self._facts if self._whole and _resolver_of(file) in self._whole)

    def _is_never_imported(self, file: str) -> bool:
        """Whether it is a Python module whose name no file uses, as most tests are."""
        name = file.replace(":", "/").rpartition("/")[2].partition(".")[0]
        return _is(file, PythonResolver) and name != "__init__" and not self._users_of({name})

    def _python_paths_changed(self, moved: Iterable[str]) -> None:
        """A new or removed module changes the meaning of its name, and of its folders' if they go with it."""
        stay = (f for f in self._facts if f.endswith((".py", ".pyi")) and all(self._changes.get(f, ())))
        folders = set[str]()
        for folder in {file.replace(":", "/").rpartition("/")[0] + "/" for file in stay}:
            folders.update((folder, *folders_above(folder)))
        for file in moved:
            module = (file.replace(":", "/").rpartition(".")[0] + "/").removesuffix("__init__/")
            if module in folders:  # The files in it now belong to a package, or no longer do.
                self._whole.add(PythonResolver)
            above = next((folder for folder in folders_above(module) if folder in folders), "")
            self._module_words |= words_of(module.removeprefix(above))
            self._words.add(file.rpartition(".")[2])  # Another language can import it only with its suffix.
        self._words |= self._module_words

    def _facts_changed(self, file: str, old: Facts, new: Facts) -> None:
        statements = [each for group in _differing(_imports(old), _imports(new)).values() for each in group]
        names = [*_differing(_kinds(old), _kinds(new)), *_differing(old.bases, new.bases)]
        if not _is(file, ModuleResolver, NamespaceResolver):
            if statements or names or old.uses.keys() != new.uses.keys():
                self._whole.add(_resolver_of(file))
            return
        declares_module = _is(file, RustResolver) and any(each.module.startswith("./") for each in statements)
        if old.package != new.package or declares_module:
            self._whole.add(_resolver_of(file))
        for name in names:
            owner, _, last = name.rpartition(".")
            self._add(last if owner in old.named and owner in new.named else name)
        for statement in statements:
            self._import_changed(file, statement)

    def _follow(self, file: str, words: set[str]) -> None:
        facts = self._facts[file]
        # In Python and JavaScript, only paths decide which module an import names.
        module_words = words & self._module_words if _is(file, PythonResolver, JavaScriptResolver) else words
        for each in facts.imports:
            if words_of(each.name) & words or (module_words and words_of(each.module) & module_words):
                self._import_changed(file, each)
        for name, bases in facts.bases.items():
            if words_of(*bases) & words:
                self._add(name.rpartition(".")[2])

    def _import_changed(self, file: str, statement: Import) -> None:
        if statement.name == "*":
            self._whole.add(_resolver_of(file))
        elif _is(file, ModuleResolver):
            self._add(statement.alias)
        else:  # Other files see a namespace's imports only through the bases of its classes.
            self._add(*(name.rpartition(".")[2] for name in self._facts[file].bases))

    def _add(self, *names: str) -> None:
        words = words_of(*names)
        self._words |= words | {word.removesuffix("Attribute") for word in words}  # As C# allows.


def _resolver_of(file: str) -> object:
    return language.resolver if (language := language_of(file)) else None


def _is(file: str, *resolvers: type) -> bool:
    return isinstance(resolver := _resolver_of(file), type) and issubclass(resolver, resolvers)


def _differing(old: Mapping[str, list[T]], new: Mapping[str, list[T]]) -> dict[str, list[T]]:
    """The keys whose values differ, each with its old and new values."""
    return {
        key: [*old.get(key, ()), *new.get(key, ())] for key in {*old, *new} if old.get(key) != new.get(key)
    }


def _kinds(facts: Facts) -> dict[str, list[str]]:
    kinds = defaultdict(list)
    for definition in facts.definitions:
        kinds[definition.name].append(definition.kind)
    return kinds


def _imports(facts: Facts) -> dict[str, list[Import]]:
    """The imports without their lines, by alias."""
    imports = defaultdict(list)
    for each in facts.imports:
        imports[each.alias].append(each._replace(line=0))
    return imports
