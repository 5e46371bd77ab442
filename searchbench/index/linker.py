"""Turns each file's facts into edges, with the resolver of its language."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from searchbench.core.graph import EDGE_KINDS, Edge, Ints
from searchbench.index.facts import BUILDER_VERSION, IMPORTS, KINDS, REFERENCES, Facts, Import, Uses
from searchbench.index.languages import language_of
from searchbench.index.languages.language import Project, Resolver, Symbol
from searchbench.snapshots.combined import workspace_path
from searchbench.snapshots.snapshot import Entry


def builder_version() -> str:
    """The version of the graph builder, as a bundle's manifest records it."""
    return str(BUILDER_VERSION)


class Linker:
    """`manifests` are the files whose text a resolver has read, such as go.mod."""

    def __init__(
        self, entries: Mapping[str, Entry], facts: Mapping[str, Facts], read: Callable[[str], str]
    ) -> None:
        self.facts = facts
        self._path_of = {file: workspace_path(file, entries[file]) for file in facts}
        self._file_at = file_at = dict(zip(self._path_of.values(), facts, strict=True))
        self.manifests = manifests = set[str]()

        def read_manifest(path: str) -> str:
            manifests.add(file_at[path])
            return read(file_at[path])

        self._facts_at = dict(zip(file_at, facts.values(), strict=True))
        self._project = Project(
            facts=self._facts_at,
            read=read_manifest,
            roots=tuple(sorted({path.removesuffix(entries[f].path) for f, path in self._path_of.items()})),
        )
        self._resolvers: dict[object, Resolver] = {}

    def close(self) -> None:
        """Frees what the resolvers hold. They refer to themselves, and a collection of it all is slow."""
        self._facts_at.clear()
        while self._resolvers:
            vars(self._resolvers.popitem()[1]).clear()

    def _resolver(self, file: str) -> Resolver | None:
        language = language_of(file)
        if language and language.resolver not in self._resolvers:
            self._resolvers[language.resolver] = language.resolver(self._project)
        return self._resolvers[language.resolver] if language else None

    def imported(self, file: str, statement: Import) -> list[str]:
        resolver = self._resolver(file)
        paths = resolver.imported(self._path_of[file], statement) if resolver else ()
        return [self._file_at[path] for path in paths]

    def imports_of(self, file: str) -> Iterator[tuple[Import, list[str]]]:
        """Each import, with the files that it leads to."""
        return ((statement, self.imported(file, statement)) for statement in self.facts[file].imports)

    def defining_file(self, file: str, name: str) -> str | None:
        """The file that a dotted name leads to, as far as it is known."""
        target = (resolver := self._resolver(file)) and resolver.referenced(self._path_of[file], name)
        return self._file_at[target.path] if target else None

    def _resolved(self, file: str, within_file: bool = True) -> Iterator[tuple[Symbol, Uses]]:
        resolver, path, facts = self._resolver(file), self._path_of[file], self.facts[file]
        if resolver is None:
            return
        referenced = resolver.referenced
        for statement in facts.imports:
            modules = resolver.imported(path, statement)
            for module in modules:
                yield Symbol(module), [statement.line * KINDS + IMPORTS]
            if modules and statement.name and statement.alias:
                defined = referenced(path, statement.alias)
                if defined and defined.path not in modules:
                    yield defined, [statement.line * KINDS + REFERENCES]
        for name, uses in facts.uses.items():
            if (target := referenced(path, name)) and (within_file or target.path != path):
                # In a.b() where only a is known, a is referenced and not called.
                is_whole = (
                    "." not in name.rpartition(":")[2]
                    or target.name.rpartition(".")[2] == name.rpartition(".")[2]
                )
                yield target, uses if is_whole else [use - use % KINDS + REFERENCES for use in uses]

    def edges_from(self, file: str) -> list[Edge]:
        facts = self.facts[file]
        edges = []
        for definition in facts.definitions:
            parent = definition.name.rpartition(".")[0]
            parent = parent if parent in facts.named else ""
            edges.append(Edge(file, parent, file, definition.name, "contains", definition.start))
        for target, uses in self._resolved(file):
            for line, kind in (divmod(use, KINDS) for use in uses):
                owner, to = facts.definition_at(line), self._file_at[target.path]
                edge = Edge(file, owner.name if owner else "", to, target.name, EDGE_KINDS[kind], line)
                if edge[:2] != edge[2:4] and (edge.target != file or edge.target_name):
                    edges.append(edge)
        return list(dict.fromkeys(edges))

    def file_edges(self, files: Iterable[str] | None = None) -> Ints:
        """The edges from these files, or from all, in order: source, target, kind and first line."""
        size = len(self._file_at)
        number_of = dict(zip(self._file_at, range(size), strict=True))
        pairs, uses = list[int](), Uses()
        for file in self.facts if files is None else files:
            row = number_of[self._path_of[file]] * size
            for target, own in self._resolved(file, within_file=False):
                pairs += [row + number_of[target.path]] * len(own)
                uses += own
        lines, kinds = np.divmod(np.array(uses, np.int64), KINDS)
        cells = np.array(pairs, np.int64) * KINDS + kinds
        order = np.lexsort((lines, cells))
        first = order[np.diff(cells[order], prepend=-1) != 0]
        edges: Ints = np.column_stack([*np.divmod(cells[first] // KINDS, size), kinds[first], lines[first]])
        return np.compress(edges[:, 0] != edges[:, 1], edges, axis=0)
