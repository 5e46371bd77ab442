"""Turns each file's facts into edges, with the resolver of its language."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from searchbench.core.graph import EDGE_KINDS, Edge, Ints
from searchbench.index.facts import BUILDER_VERSION, Facts, Import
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
        self._facts = facts
        self._path_of = {file: workspace_path(file, entries[file]) for file in facts}
        self._file_at = {path: file for file, path in self._path_of.items()}
        self.manifests: set[str] = set()

        def read_manifest(path: str) -> str:
            self.manifests.add(self._file_at[path])
            return read(self._file_at[path])

        self._project = Project(
            facts={path: facts[file] for path, file in self._file_at.items()},
            read=read_manifest,
            roots=tuple(sorted({path.removesuffix(entries[f].path) for f, path in self._path_of.items()})),
        )
        self._resolvers: dict[object, Resolver] = {}

    def _resolver(self, file: str) -> Resolver | None:
        language = language_of(file)
        if language and language.resolver not in self._resolvers:
            self._resolvers[language.resolver] = language.resolver(self._project)
        return self._resolvers[language.resolver] if language else None

    def imports_of(self, file: str) -> Iterator[tuple[Import, list[str]]]:
        """Each import, with the files that it leads to."""
        if resolver := self._resolver(file):
            for statement in self._facts[file].imports:
                paths = resolver.imported(self._path_of[file], statement)
                yield statement, [self._file_at[path] for path in paths]

    def _resolved(self, file: str, within_file: bool = True) -> Iterator[tuple[Symbol, str, int]]:
        resolver, path, facts = self._resolver(file), self._path_of[file], self._facts[file]
        if resolver is None:
            return
        for statement in facts.imports:
            modules = resolver.imported(path, statement)
            for module in modules:
                yield Symbol(module), "imports", statement.line
            if modules and statement.name and statement.alias:
                defined = resolver.referenced(path, statement.alias)
                if defined and defined.path not in modules:
                    yield defined, "references", statement.line
        for name, uses in facts.references.items():
            if (target := resolver.referenced(path, name)) and (within_file or target.path != path):
                # In a.b() where only a is known, a is referenced and not called.
                is_whole = (
                    target.name.rpartition(".")[2] == name.rpartition(".")[2]
                    or "." not in name.rpartition(":")[2]
                )
                for kind, line in uses:
                    yield target, kind if is_whole else "references", line

    def edges_from(self, file: str) -> list[Edge]:
        facts = self._facts[file]
        edges = []
        for definition in facts.definitions:
            parent = definition.name.rpartition(".")[0]
            parent = parent if parent in facts.named else ""
            edges.append(Edge(file, parent, file, definition.name, "contains", definition.start))
        for target, kind, line in self._resolved(file):
            owner = facts.definition_at(line)
            edge = Edge(
                file, owner.name if owner else "", self._file_at[target.path], target.name, kind, line
            )
            if edge[:2] != edge[2:4] and (edge.target != file or edge.target_name):
                edges.append(edge)
        return list(dict.fromkeys(edges))

    def file_edges(self, files: Iterable[str] | None = None) -> Ints:
        """The edges from these files, or from all: source, target, kind and first line, as numbers."""
        number_of = {path: number for number, path in enumerate(self._file_at)}
        kinds = {kind: number for number, kind in enumerate(EDGE_KINDS)}
        rows: list[tuple[int, int, int, int]] = []
        for file in self._facts if files is None else files:
            source = number_of[self._path_of[file]]
            first_lines: dict[tuple[int, int], int] = {}
            for target, kind, line in self._resolved(file, within_file=False):
                key = (number_of[target.path], kinds[kind])
                if key[0] != source and line < first_lines.get(key, line + 1):
                    first_lines[key] = line
            rows += [(source, *key, line) for key, line in sorted(first_lines.items())]
        return np.array(rows, dtype=np.int64).reshape(-1, 4)
