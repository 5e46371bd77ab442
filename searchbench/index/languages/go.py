"""Go: a folder is a package, and go.mod says what it is called."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from searchbench.index.facts import Import
from searchbench.index.languages.language import Language, Project, line_of, node_text
from searchbench.index.languages.namespaces import NamespaceResolver
from searchbench.index.languages.paths import as_folder, files_named, folders_above, join, nearest, parent

if TYPE_CHECKING:
    from tree_sitter import Node

_MODULE = r'(?m)^\s*module\s+"?([^\s"]+)'
_LOCAL_REPLACEMENT = r"(?m)^\s*(?:replace\s+)?(\S+)(?:\s+v\S+)?\s*=>\s*(\.\S*)"


def read_import(node: "Node") -> Iterator[Import]:
    package, alias = (node_text(node.child_by_field_name(field)) for field in ("path", "name"))
    yield Import(package.strip('"`'), "*" if alias == "." else "", alias.strip("."), line_of(node))


def _folder_namespace(folder: str) -> str:
    """One part of a full name, which no identifier can equal."""
    return "/" + folder.replace(".", "\0")


class GoResolver(NamespaceResolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project, GO.suffixes)
        self._files_in: dict[str, list[str]] = {}
        for path in self._paths:
            if not path.endswith("_test.go"):
                self._files_in.setdefault(parent(path), []).append(path)
        self._modules: dict[str, set[str]] = {}
        for manifest in files_named("go.mod", project.facts):
            text, folder = project.read(manifest), parent(manifest)
            places = [(name, ".") for name in re.findall(_MODULE, text)] + re.findall(
                _LOCAL_REPLACEMENT, text
            )
            for name, place in places:
                self._modules.setdefault(name, set()).add(as_folder(join(folder, place)))

    def _namespace_of(self, path: str) -> str:
        is_external_test = path.endswith("_test.go") and self._facts[path].package.endswith("_test")
        return _folder_namespace(parent(path)) + "_test" * is_external_test

    def _folder(self, path: str, package: str) -> str | None:
        package += "/"
        for module in (package, *folders_above(package)):
            folders = (folder + package[len(module) :] for folder in self._modules.get(module[:-1], ()))
            if found := [folder for folder in folders if folder in self._files_in]:
                return nearest(path, found)
        vendored = (f"{folder}vendor/{package}" for folder in folders_above(path))
        found = [folder for folder in vendored if folder in self._files_in]
        if not self._modules and "." in package.partition("/")[0]:  # Before go.mod: host/owner/name/folder.
            found += {"".join(package.split("/", 3)[3:]) or "/"} & self._files_in.keys()
        return next(iter(found), None)

    def _find_aliases(self, path: str) -> dict[str, list[str]]:
        aliases: dict[str, list[str]] = {}
        for each in self._facts[path].imports:
            if (folder := self._folder(path, each.module)) is not None and each.alias != "_":
                declared = {self._facts[file].package for file in self._files_in[folder]} - {"main", ""}
                for alias in [each.alias] if each.alias or each.name else declared:
                    aliases.setdefault(alias, []).append(_folder_namespace(folder))
        return aliases

    def imported(self, path: str, statement: Import) -> list[str]:
        folder = self._folder(path, statement.module)
        if folder is None:
            return []
        return self._used_files(path, _folder_namespace(folder)) or self._files_in[folder]

    def _choose(self, path: str, full: str, files: Collection[str]) -> str | None:
        sees_tests = path.endswith("_test.go")
        files = [f for f in files if not f.endswith("_test.go") or (sees_tests and parent(f) == parent(path))]
        return nearest(path, files)


GO = Language(
    name="go",
    suffixes=(".go",),
    grammar="tree_sitter_go:language",
    read_import=read_import,
    resolver=GoResolver,
    self_names=(),
    name_noise=r"[*()]|\[.*",
)
