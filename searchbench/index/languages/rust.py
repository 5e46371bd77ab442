"""Rust: the tree that `mod` declares, `use` with its re-exports, and the crates of a workspace."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from searchbench.index.facts import Import
from searchbench.index.languages.crates import Crates
from searchbench.index.languages.language import (
    Language,
    Project,
    Remembered,
    Symbol,
    import_of,
    line_of,
    node_text,
)
from searchbench.index.languages.modules import ModuleResolver
from searchbench.index.languages.paths import join, parent

if TYPE_CHECKING:
    from tree_sitter import Node

_ITEM_MACRO = (
    r"(?m)^(?!macro_rules)[\w:]+! *\{(?=(?:\s|//.*\n|#!?\[.*\n)*+(?:pub|mod|use|impl|fn|struct|if(?= #))\b)"
    r"|(?:else )?if #\[cfg.*\] *\{"
)


def with_macros_opened(text: str) -> str:
    """Rewrites `cfg_x! { ... }` as `extern { ... }`, so that the parser reads the items inside."""
    return re.sub(_ITEM_MACRO, "extern {", text)


def read_import(node: "Node") -> Iterator[Import]:
    """`mod a;` imports the place `./a`. Paths are written as from the top of the file."""
    inline: list[str] = []
    outer = node.parent
    while outer:
        if outer.type == "mod_item":
            inline.insert(0, node_text(outer.child_by_field_name("name")))
        outer = outer.parent
    name, alias = (node_text(node.child_by_field_name(field)) for field in ("name", "alias"))
    if node.type == "mod_item":
        place = _path_attribute(node) or name.removeprefix("r#")
        yield Import("/".join([".", *inline, place]), "", name, line_of(node))
    elif node.type == "extern_crate_declaration":
        yield Import("", name, alias or name, line_of(node))
    else:
        for parts, alias, line in _use_paths(node):
            depth = len(inline)
            while depth and parts[:1] == ["super"]:
                depth, parts = depth - 1, parts[1:]
            if parts[:1] == ["self"] or (depth < len(inline) and parts[:1] != ["super"]):
                parts = ["self", *inline[:depth], *parts[parts[:1] == ["self"] :]]
            yield import_of(".".join(parts), line, alias)


def _path_attribute(node: "Node") -> str:
    before = node.prev_named_sibling
    while before and before.type in ("attribute_item", "line_comment"):
        if found := re.match(r'#\[path\s*=\s*"([^"]+\.rs)"', node_text(before)):
            return found[1]
        before = before.prev_named_sibling
    return ""


def _use_paths(declaration: "Node") -> Iterator[tuple[list[str], str, int]]:
    pending = [("", declaration.child_by_field_name("argument"))]
    while pending:
        prefix, node = pending.pop()
        if node is None or node.type.endswith("comment"):
            continue
        field = node.child_by_field_name
        if node.type == "use_list":
            pending += [(prefix, child) for child in reversed(node.named_children)]
        elif node.type == "scoped_use_list":
            pending.append((f"{prefix}::{node_text(field('path'))}", field("list")))
        else:
            written = node_text(field("path") if node.type == "use_as_clause" else node)
            parts = re.findall(r"[^:\s]+", prefix if prefix and written == "self" else f"{prefix}::{written}")
            yield parts, node_text(field("alias")), line_of(node)


class RustResolver(ModuleResolver):
    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._crates = Crates(project)
        self._module_in_sight = Remembered(self._find_module_in_sight)
        self._paths = [path for path in project.facts if path.endswith(".rs")]
        self._children: dict[tuple[str, str], str] = {}
        self._parent: dict[str, str] = {}
        for path in self._paths:
            for statement in self._facts[path].imports:
                if child := self._declared_file(path, statement):
                    self._children.setdefault((path, statement.alias), child)
                    self._parent.setdefault(child, path)

    def _declared_file(self, path: str, statement: Import) -> str | None:
        place = statement.module
        if not place.startswith("./"):
            return None
        folders, endings = [path.removesuffix(".rs"), parent(path)], [".rs", "/mod.rs"]
        if place.endswith(".rs"):
            folders, endings = folders[::-1], [""]
        files = (join(folder, place + ending) for folder in folders for ending in endings)
        return next((file for file in files if file in self._facts and file != path), None)

    def _root(self, path: str) -> str:
        seen = set()
        while path in self._parent and path not in seen:
            seen.add(path)
            path = self._parent[path]
        return self._crates.root_for(path)

    @cached_property
    def _macros(self) -> dict[tuple[str, str], list[str]]:
        macros: dict[tuple[str, str], list[str]] = {}
        for path in self._paths:
            for definition in self._facts[path].named.values():
                if definition.kind == "macro":
                    macros.setdefault((self._root(path), definition.name), []).append(path)
        return macros

    def _macro(self, root: str, name: str) -> Symbol | None:
        files = self._macros.get((root, name), ())
        return Symbol(files[0], name) if len(files) == 1 else None

    def _undeclared(self, path: str, name: str) -> Symbol | None:
        return self._macro(path, name)

    def _walk(self, path: str, parts: list[str], *, to_module: bool = False) -> list[Symbol]:
        """What each part of a path means, as far as it is known. A module and a function may share a name."""
        trail: list[Symbol] = []
        owner = Symbol(path)
        for position, part in enumerate(parts):
            is_owner = to_module or position + 1 < len(parts)
            if part in ("crate", "$crate", "self", "super"):
                file = {"self": owner.path, "super": self._parent.get(owner.path)}.get(part, self._root(path))
                target = Symbol(file) if file else None
            elif is_owner and (child := self._children.get((owner.path, part))):
                target = Symbol(child)
            else:
                target = self._members[owner, part]
                if not trail and (target is None or (is_owner and self._is_value(target))):
                    target = self._module_in_sight[path, part]
            if target is None:
                break
            trail.append(owner := target)
        return trail

    def _find_module_in_sight(self, key: tuple[str, str]) -> Symbol | None:
        path, name = key
        for statement in self._bindings(path).get(name, ()):
            trail, is_whole = self._used(path, statement, to_module=True)
            if trail and is_whole and not trail[-1].name:
                return trail[-1]
        library = self._crates.library(path, name)
        return Symbol(library) if library else None

    def _is_value(self, target: Symbol) -> bool:
        return bool(target.name) and self._facts[target.path].named[target.name].kind in ("function", "macro")

    def _class_member(self, owner: Symbol, name: str) -> Symbol | None:
        """The imports of an inline module are kept with those of its file."""
        imported = owner.name.islower() and name in self._bindings(owner.path)
        return super()._class_member(owner, name) or (
            self._members[Symbol(owner.path), name] if imported else None
        )

    def _used(self, path: str, statement: Import, *, to_module: bool = False) -> tuple[list[Symbol], bool]:
        """The trail of a `use`, and whether it reaches the end."""
        parts = [part for part in (*statement.module.split("."), statement.name) if part not in ("", "*")]
        to_module = to_module or statement.name == "*"
        trail = self._walk(path, parts, to_module=to_module)
        if not trail and parts and self._crates.is_edition_2015(path):
            trail = self._walk(self._root(path), parts, to_module=to_module)
        return trail, len(trail) == len(parts)

    def imported(self, path: str, statement: Import) -> list[str]:
        if statement.module.startswith("./"):
            return [file] if (file := self._declared_file(path, statement)) else []
        trail, _ = self._used(path, statement)
        return ([each.path for each in trail if not each.name] or [each.path for each in trail])[-1:]

    def _bound(self, path: str, statement: Import, name: str) -> Symbol | None:
        if statement.module.startswith("./"):
            is_also_used = any(not each.module.startswith("./") for each in self._bindings(path)[name])
            file = self._children.get((path, name))
            return Symbol(file) if file and not is_also_used else None
        if not statement.module and (library := self._crates.library(path, statement.name)):
            return Symbol(library)
        trail, is_whole = self._used(path, statement)
        if statement.name == "*":
            return self._members[trail[-1], name] if trail and is_whole else None
        return trail[-1] if trail and (is_whole or trail[-1].name) else None

    def referenced(self, path: str, name: str) -> Symbol | None:
        trail = self._walk(path, name.strip(".").split("."))
        if not trail:
            return None if name in self._bindings(path) else self._macro(self._root(path), name)
        # A name that ends at a module is more likely a local that the query missed.
        return trail[-1] if trail[-1].name else None


RUST = Language(
    name="rust",
    suffixes=(".rs",),
    grammar="tree_sitter_rust:language",
    read_import=read_import,
    resolver=RustResolver,
    self_names=("self", "Self"),
    separators=("::", "."),
    name_noise=r"(?s)<.*|&('\w+ )?|\*const |\*?\bmut |\bdyn |\w+::",
    prepare=with_macros_opened,
)
