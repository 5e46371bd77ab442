"""Java and Kotlin, which share their packages."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from searchbench.index.facts import Import
from searchbench.index.languages.language import Language, Project, import_of, line_of, node_text
from searchbench.index.languages.namespaces import NamespaceResolver

if TYPE_CHECKING:
    from tree_sitter import Node

_IMPORT = r"import\s+(?:static\s+)?([\w$.*]+)(?:\s+as\s+(\w+))?"


def read_import(node: "Node") -> Iterator[Import]:
    if found := re.match(_IMPORT, node_text(node).replace("`", "")):
        yield import_of(found[1], line_of(node), found[2])


class JvmResolver(NamespaceResolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project, JAVA.suffixes + KOTLIN.suffixes)

    def _full_name(self, path: str, reference: str) -> str:
        name = reference.rpartition(":")[2]
        if name.startswith("."):  # Kotlin's `x.f()`, where f may be an extension in sight.
            full = self._in_file(path, name.split(".")[1])
            definers = self._definers.get(full, {}).items()
            return full if any(self._facts[file].named[n].kind == "function" for file, n in definers) else ""
        return super()._full_name(path, reference)


JAVA = Language(
    name="java",
    suffixes=(".java",),
    grammar="tree_sitter_java:language",
    read_import=read_import,
    resolver=JvmResolver,
    self_names=("this", "super"),
    separators=(".", "::"),
    class_scope=True,
)
KOTLIN = Language(
    name="kotlin",
    suffixes=(".kt", ".kts"),
    grammar="tree_sitter_kotlin:language",
    read_import=read_import,
    resolver=JvmResolver,
    self_names=("this", "super"),
    class_scope=True,
    separators=("?.", "."),
    name_noise="[`:]",
)
