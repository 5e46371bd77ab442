"""Python: packages under any source root, relative imports, namespace packages and re-exports."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from searchbench.core.roles import role_of
from searchbench.index.facts import Import
from searchbench.index.languages.language import Language, Project, Target, node_text

if TYPE_CHECKING:
    from tree_sitter import Node

_MODULE_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
_SOURCE_FOLDERS = ("", "src/", "lib/")
_DEEPEST_LOOKUP = 60


def read_import(node: "Node") -> Iterator[Import]:
    line = node.start_point[0] + 1
    origin = "".join(node_text(node.child_by_field_name("module_name")).split())
    if any(child.type == "wildcard_import" for child in node.children):
        yield Import(origin, "*", "", line)
    for item in node.children_by_field_name("name"):
        name = node_text(item.child_by_field_name("name") or item)
        alias = node_text(item.child_by_field_name("alias")) or name
        yield Import(origin, name, alias, line) if origin else Import(name, "", alias, line)


def _parent(path: str) -> str:
    """The folder of a file or folder, with a closing slash unless it is the top."""
    return path[: path.rfind("/", 0, -1) + 1]


class PythonResolver:
    """A module is named by its stem: its path with no ending, which a namespace package has too."""

    def __init__(self, project: Project) -> None:
        self._facts = project.facts
        self._file_of: dict[str, str] = {}
        for ending in reversed(_MODULE_ENDINGS):
            self._file_of.update({p[: -len(ending)]: p for p in project.facts if p.endswith(ending)})
        self._stems = set(self._file_of)
        for stem in self._file_of:
            while (stem := stem.rpartition("/")[0]) and stem not in self._stems:
                self._stems.add(stem)
        self._main_roots = [root + folder for root in project.roots for folder in _SOURCE_FOLDERS]
        self._other_roots = self._roots_by_package()
        self._absolute = cache(self._absolute)  # type: ignore[method-assign]
        self._bindings = cache(self._bindings)  # type: ignore[method-assign]
        self._bases = cache(self._bases)  # type: ignore[method-assign]
        self._members: dict[tuple[Target, str], Target | None] = {}
        self._depth = 0

    def _is_package(self, folder: str) -> bool:
        return f"{folder}__init__.py" in self._facts

    def _roots_by_package(self) -> dict[str, list[str]]:
        """Where top-level packages lie in a monorepo. Fixtures under tests are not installed."""
        roots = defaultdict(list)
        for stem in sorted(self._stems):
            root = _parent(stem)
            is_top = root.endswith("/src/") or self._is_package(f"{stem}/")
            if is_top and not self._is_package(root) and role_of(f"{stem}/module.py") == "code":
                roots[stem[len(root) :]].append(root)
        return roots

    def _stem(self, path: str, module: str) -> str | None:
        name = module.lstrip(".")
        if name == module:
            return self._absolute(_parent(path), name)
        folder = path
        for _ in range(len(module) - len(name)):
            if not folder:
                return None
            folder = _parent(folder)
        return (folder + name.replace(".", "/")).rstrip("/")

    def _absolute(self, folder: str, module: str) -> str | None:
        top, relative = module.partition(".")[0], module.replace(".", "/")
        if top in sys.stdlib_module_names:
            return next((r + relative for r in self._main_roots if r + top in self._file_of), None)
        nearby = []
        while folder:
            if not self._is_package(folder):
                nearby.append(folder)
            folder = _parent(folder)
        others = [root for root in self._other_roots.get(top, ()) if root + relative in self._stems]
        roots = [*nearby, *self._main_roots, *(others if len(others) == 1 else ())]
        # As in Python, a regular package anywhere wins over a folder that merely has the name.
        regular = next((root + relative for root in roots if root + top in self._file_of), None)
        return regular or next((root + relative for root in roots if root + relative in self._stems), None)

    def imported(self, path: str, statement: Import) -> list[str]:
        stem = self._stem(path, statement.module)
        if stem is None:
            return []
        file = self._file_of.get(f"{stem}/{statement.name}".lstrip("/")) or self._module_file(stem)
        return [file] if file else []

    def _module_file(self, stem: str) -> str | None:
        return self._file_of.get(stem or "__init__")

    def _module(self, stem: str | None) -> Target | None:
        if stem is None or not (stem in self._stems or stem == ""):
            return None
        return Target(self._module_file(stem) or f"{stem}/")

    def referenced(self, path: str, name: str) -> Target | None:
        found = None
        target: Target | None = Target(path)
        for part in name.split("."):
            if target is None or (target := self._member(target, part)) is None:
                break
            found = target
        return found if found and found.path in self._facts else None

    def _member(self, owner: Target, name: str) -> Target | None:
        key = (owner, name)
        if key not in self._members and self._depth < _DEEPEST_LOOKUP:
            self._members[key] = None  # A cycle of imports or bases ends here.
            self._depth += 1
            found = self._class_member(owner, name) if owner.name else self._module_member(owner.path, name)
            self._depth -= 1
            self._members[key] = found
        return self._members.get(key)

    def _class_member(self, owner: Target, name: str) -> Target | None:
        if f"{owner.name}.{name}" in self._facts[owner.path].named:
            return Target(owner.path, f"{owner.name}.{name}")
        for base_name in self._bases(owner.path).get(owner.name, ()):
            base = self.referenced(owner.path, base_name)
            if base and base.name and (member := self._member(base, name)):
                return member
        return None

    def _bases(self, path: str) -> dict[str, list[str]]:
        facts, bases = self._facts[path], defaultdict(list)
        for name, uses in facts.references.items():
            for kind, line in uses:
                if kind == "inherits" and (owner := facts.definition_at(line)):
                    bases[owner.name].append(name)
        return bases

    def _module_member(self, path: str, name: str) -> Target | None:
        if path not in self._facts:
            return self._module(path + name)
        bindings = self._bindings(path)
        definition = self._facts[path].named.get(name)
        # An assignment beside an import is usually its fallback.
        if definition and (definition.kind != "variable" or name not in bindings):
            return Target(path, name)
        statements = bindings.get(name) or ([] if name.startswith("_") else bindings.get("", []))
        targets = {target for each in statements if (target := self._bound(path, each, name))}
        if targets:
            return targets.pop() if len(targets) == 1 else None
        if definition:
            return Target(path, name)
        is_package = path.endswith(("__init__.py", "__init__.pyi"))
        return self._module(_parent(path) + name) if is_package and name not in bindings else None

    def _bindings(self, path: str) -> dict[str, list[Import]]:
        """Imports by the name that they bind; star imports are under the empty name."""
        bindings = defaultdict(list)
        for statement in self._facts[path].imports:
            bindings[statement.alias.partition(".")[0]].append(statement)
        return dict(bindings)

    def _bound(self, path: str, statement: Import, name: str) -> Target | None:
        stem = self._stem(path, statement.module)
        if stem is not None and not statement.name:
            # `import a.b.c` binds a, and `import a.b.c as d` binds c.
            return self._module(stem.rsplit("/", statement.alias.count("."))[0])
        module = self._module(stem)
        if module is None:
            return None
        if statement.name == "*":
            member = self._member(module, name)
            return member if member and member.name else None
        own = module.path != path and self._member(module, statement.name)
        return own or self._module(f"{stem}/{statement.name}".lstrip("/"))


PYTHON = Language(
    name="python",
    suffixes=(".py", ".pyi"),
    grammar="tree_sitter_python:language",
    read_import=read_import,
    resolver=PythonResolver,
    self_names=("self", "cls"),
    needs_import=True,
)
