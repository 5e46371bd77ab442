"""Follows a change to the files whose links it can affect.

Resolvers follow names. So when a definition or an import changes, the files to link again are those that
use its word, and those that reach it under another: through an import's alias, or a class that inherits.
Where a change cannot be traced by words, every file of that language is linked again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from searchbench.index.facts import Facts, Import, passed_on, words_of
from searchbench.index.languages import LANGUAGES, language_of
from searchbench.index.languages.javascript import JavaScriptResolver
from searchbench.index.languages.modules import ModuleResolver
from searchbench.index.languages.namespaces import NamespaceResolver
from searchbench.index.languages.paths import folders_above
from searchbench.index.languages.python import SOURCE_FOLDERS, PythonResolver
from searchbench.index.languages.rust import RustResolver
from searchbench.index.linker import Linker

T = TypeVar("T")

_ANYWHERE = ""


class FactsChange(NamedTuple):
    """A file's facts before and after; None where it did not exist."""

    old: Facts | None
    new: Facts | None


class ChangeTracer:
    """Finds the words that may mean something else, and the resolvers that must start over.

    A word is kept under the Python module that it is a member of, or else under _ANYWHERE.
    """

    def __init__(
        self, linker: Linker, changes: Mapping[str, FactsChange], users_of: Callable[[set[str]], set[str]]
    ) -> None:
        self._facts, self._changes, self._users_of = linker.facts, changes, users_of
        self._linker = linker
        self._pending: dict[str, set[str]] = defaultdict(set)
        self._module_words: dict[str, set[str]] = defaultdict(set)
        self._whole: set[object] = set()

    def stale_files(self) -> set[str]:
        if moved := [file for file, change in self._changes.items() if None in change]:
            self._python_paths_changed(modules := [file for file in moved if _is(file, PythonResolver)])
            if len(modules) < len(moved):  # The other languages have manifests, and may import any file.
                self._whole |= {language.resolver for language in LANGUAGES} - {PythonResolver}
        for file, (old, new) in self._changes.items():
            # What a new module holds is reached only through its name.
            if old and new and language_of(file):
                self._facts_changed(file, old, new)
        stale = {file for file, change in self._changes.items() if change.new}
        followed: dict[str, set[str]] = defaultdict(set)
        while self._pending:
            module, words = self._pending.popitem()
            if fresh := words - followed[module] - followed[_ANYWHERE]:
                followed[module] |= fresh
                users, sources = self._users_of(fresh), None
                if module and users and PythonResolver not in self._whole:
                    users, sources = self._within_reach(module, users)
                for file in users:
                    if _resolver_of(file) not in self._whole:
                        stale.add(file)
                        self._follow(file, fresh, module, sources)
        return stale.union(file for file in self._facts if self._whole and _resolver_of(file) in self._whole)

    def _within_reach(self, module: str, files: set[str]) -> tuple[set[str], set[str]]:
        """The files that can name a Python module's members, and the modules to import those from."""
        modules, words, before = {module}, _words_for(module), None
        while before != (before := len(modules) + len(words)):
            marks = {passed_on(Import(word, "*", "", 0)) for word in (*words, "")}
            for file in self._users_of(marks):
                for each in self._facts[file].imports:
                    if passed_on(each) not in marks:
                        continue
                    if each.name != "*":
                        words.add(each.alias)
                    elif self._is_from(modules, file, each):
                        modules.add(file)
                        words |= _words_for(file)
        importers = modules | self._users_of(words)
        # Inside a package, a relative import needs none of its words.
        packages = tuple(map(_folder_for, modules))
        return {file for file in files if file in importers or file.startswith(packages)}, modules

    def _python_paths_changed(self, moved: Iterable[str]) -> None:
        """A new or removed module changes the meaning of its name, and of its folders' if they go with it."""
        stay = {f for f in self._facts if f.endswith((".py", ".pyi")) and all(self._changes.get(f, ()))}
        folders = set[str]()
        for folder in {file.replace(":", "/").rpartition("/")[0] + "/" for file in stay}:
            folders.update((folder, *folders_above(folder)))
        for file in moved:
            module = _folder_for(file.replace(":", "/"))
            if module in folders:  # The files in it now belong to a package, or no longer do.
                self._whole.add(PythonResolver)
            above = next((folder for folder in folders_above(module) if folder in folders), "")
            words, package = words_of(module.removeprefix(above)), f"{above}__init__.py"
            is_member = (
                package in stay and above not in SOURCE_FOLDERS and above.count("/") + 1 == module.count("/")
            )
            owner = package if is_member else _ANYWHERE
            for each in (self._pending[owner], self._module_words[owner], self._module_words[_ANYWHERE]):
                each |= words
            # Another language can import it only with its suffix.
            self._pending[_ANYWHERE].add(file.rpartition(".")[2])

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
            if owner in old.named and owner in new.named:
                self._add(file, last, is_top=False)
            else:
                self._add(file, name)
        for statement in statements:
            self._import_changed(file, statement)

    def _follow(self, file: str, words: set[str], module: str, sources: set[str] | None) -> None:
        """Finds what else changes in a file that uses these members of `module`, or of its `sources`."""
        facts = self._facts[file]
        # In Python and JavaScript, only paths decide which module an import names.
        paths = words & self._module_words[module] if _is(file, PythonResolver, JavaScriptResolver) else words
        for each in facts.imports:
            is_on_path = paths and words_of(each.module, each.name) & paths
            if is_on_path and sources and not each.module.startswith("."):
                is_on_path = words_of(each.module) & _words_for(module)
            if is_on_path or (words_of(each.name) & words and self._is_from(sources, file, each)):
                self._import_changed(file, each)
        for name, bases in facts.bases.items():
            if words_of(*bases) & words and (
                sources is None or self._takes_from(sources, words, file, bases)
            ):
                self._add(file, name.rpartition(".")[2], is_top="." not in name)

    def _is_from(self, sources: set[str] | None, file: str, statement: Import) -> bool:
        return sources is None or not sources.isdisjoint(
            self._linker.imported(file, statement._replace(name=""))
        )

    def _takes_from(self, sources: set[str], words: set[str], file: str, names: list[str]) -> bool:
        """Whether one of these dotted names has one of the words as a member of one of the modules."""
        return any(
            (self._linker.defining_file(file, ".".join(parts[:number])) if number else file) in sources
            for parts in (name.split(".") for name in names)
            for number, part in enumerate(parts)
            if part in words
        )

    def _import_changed(self, file: str, statement: Import) -> None:
        if statement.name == "*":
            self._whole.add(_resolver_of(file))
        elif _is(file, ModuleResolver):
            self._add(file, statement.alias)
        else:  # Other files see a namespace's imports only through the bases of its classes.
            self._add(file, *(name.rpartition(".")[2] for name in self._facts[file].bases))

    def _add(self, file: str, *names: str, is_top: bool = True) -> None:
        """Only through its module is a name at the top of a Python file reached. A class has heirs too."""
        words = words_of(*names)
        words |= {word.removesuffix("Attribute") for word in words}  # As C# allows.
        self._pending[file if is_top and _is(file, PythonResolver) else _ANYWHERE] |= words


def _folder_for(module: str) -> str:
    """The folder that would hold this Python file's submodules."""
    return (module.rpartition(".")[0] + "/").removesuffix("__init__/")


def _words_for(module: str) -> set[str]:
    """The words that an import names this Python file by."""
    *folders, name = module.replace(":", "/").split("/")
    return words_of(name.rpartition(".")[0], *(folders[-1:] if name.startswith("__init__.") else ()))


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
