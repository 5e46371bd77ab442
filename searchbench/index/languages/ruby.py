"""Ruby: constants by lexical scope and ancestors, and `require` by the load path."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from searchbench.core.roles import role_of
from searchbench.index.facts import Import
from searchbench.index.languages.language import Language, Project, Symbol, line_of, node_text
from searchbench.index.languages.namespaces import NamespaceResolver
from searchbench.index.languages.paths import folders_above, join, nearest, parent

if TYPE_CHECKING:
    from tree_sitter import Node

_LOAD_PATH = ("lib/", "spec/", "test/")


def read_import(node: "Node") -> Iterator[Import]:
    """`node` is the string that a call of require, require_relative, autoload or load is given."""
    call = node.parent and node.parent.parent
    is_relative = node_text(call and call.child_by_field_name("method")) == "require_relative"
    feature = node_text(node)[1:-1].replace("#{__dir__}", ".")
    if "#{" not in feature:
        yield Import("./" * is_relative + feature, "", "", line_of(node))


class RubyResolver(NamespaceResolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project, RUBY.suffixes)
        self._gems = sorted({*project.roots, *(parent(p) for p in project.facts if p.endswith(".gemspec"))})

    def imported(self, path: str, statement: Import) -> list[str]:
        name = statement.module.removesuffix(".rb") + ".rb"
        if name.startswith("."):
            places = [parent(path)]
        else:
            places = [folder + each for folder in folders_above(path) for each in _LOAD_PATH]
        own = next((file for place in places if (file := join(place, name)) in self._facts), None)
        in_gems = [file for gem in self._gems if (file := f"{gem}lib/{name}") in self._facts]
        return [file] if (file := own or nearest(path, in_gems) or "") else []

    def _choose(self, path: str, full: str, files: Collection[str]) -> str | None:
        # A method at the top belongs to its script or to a block, such as that of a spec.
        if not full[0].isupper():
            return path if path in files else None
        # Tests reopen the classes that they test.
        product = [file for file in files if role_of(file) != "test"]
        return super()._choose(path, full, product or (files if role_of(path) == "test" else ()))

    def _find_target(self, path: str, name: str) -> Symbol | None:
        """A::B, where only the module A is known, is another gem's addition to A."""
        target = super()._find_target(path, name)
        constants = [part for part in name.rpartition(":")[2].split(".") if part[:1].isupper()]
        if target and len(constants) > 1 and constants[-1] not in target.name.split("."):
            return target if len(self._definers[target.name]) == 1 else None
        return target


RUBY = Language(
    name="ruby",
    suffixes=(".rb", ".rake", ".gemspec"),
    grammar="tree_sitter_ruby:language",
    read_import=read_import,
    resolver=RubyResolver,
    self_names=("self",),
    separators=(".", "::"),
    class_scope=True,
)
