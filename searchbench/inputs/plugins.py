"""One door for every extension point: a built-in name, `file.py:name` or an entry point."""

import ast
import hashlib
import importlib
import inspect
import sys
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from searchbench.core.errors import InputError, unknown
from searchbench.core.folders import cache_folder, portable_path, write_atomically
from searchbench.inputs.settings import Table
from searchbench.inputs.text import read_bytes, read_text

_MOST_CARRIED_BYTES = 5 << 20


@dataclass(frozen=True)
class Part:
    """A named plug-in with its arguments. It carries a user's source, so that any worker can build it."""

    use: str
    target: str
    arguments: dict[str, Any] = field(default_factory=dict)
    sha256: str | None = None
    source: str | None = field(default=None, repr=False)
    carried: dict[Path, bytes] = field(default_factory=dict, repr=False)

    def factory(self) -> Any:
        place, _, name = self.target.rpartition(":")
        if self.source is None:
            return getattr(importlib.import_module(place), name)
        # A fresh module each time, so that no state passes from one run to the next.
        module = types.ModuleType(f"searchbench_plugin_{self.sha256}")
        module.__file__ = place
        sys.modules[module.__name__] = module
        exec(compile(self.source, place, "exec", dont_inherit=True), module.__dict__)
        return getattr(module, name)

    def build(self) -> Any:
        return self.factory()(**{name: self._at_hand(value) for name, value in self.arguments.items()})

    def _at_hand(self, value: object) -> object:
        """On a machine that lacks a file argument, the copy that this part carries stands in."""
        if not isinstance(value, Path) or value not in self.carried or value.exists():
            return value
        copy = cache_folder() / "carried-files" / _digest(self.carried[value]) / value.name
        if not copy.exists():
            write_atomically(copy, self.carried[value])
        return copy

    def describe(self) -> dict[str, Any]:
        """What a bundle records. `read_part` reads it back, and refuses if the hash differs by then."""
        arguments = {k: portable_path(v) if isinstance(v, Path) else v for k, v in self.arguments.items()}
        return {"use": self.use, **arguments, **({"sha256": self.sha256} if self.sha256 else {})}


def read_part(role: str, value: object, builtins: Mapping[str, str], origin: Table) -> Part:
    """Read `"name"` or `{ use = "name", argument = ... }`. No code of the user's runs here."""
    if not isinstance(value, str | dict):
        raise origin.error(role, f'{role} must be a name or a table such as {{ use = "name" }}')
    table = origin.child({"use": value} if isinstance(value, str) else value)
    use = table.require("use", str)
    given = table.child({k: v for k, v in table.values.items() if k not in ("use", "sha256")})
    if use in builtins:
        part = _builtin(use, builtins[use], given)
    elif use.rpartition(":")[0].endswith(".py"):
        part = _from_file(use, given)
    else:
        part = _from_entry_point(role, use, builtins, given)
    if table.get("sha256", str, part.sha256) != part.sha256:
        raise origin.error(use, f"{role} {use} has changed: its sha256 is not the recorded one")
    return part


def _builtin(use: str, target: str, given: Table) -> Part:
    arguments = checked_arguments(Part(use, target).factory(), given)
    files = {
        path: path.read_bytes() for path in arguments.values() if isinstance(path, Path) and path.is_file()
    }
    carried = {path: content for path, content in files.items() if len(content) <= _MOST_CARRIED_BYTES}
    return Part(use, target, arguments, _digest(b"".join(files.values())) if files else None, carried=carried)


def checked_arguments(factory: Callable[..., object], given: Table) -> dict[str, Any]:
    """The table as arguments of `factory`, with its plain defaults filled in and its paths resolved."""
    parameters = inspect.signature(factory, eval_str=True).parameters
    given.allow(*parameters)
    arguments: dict[str, Any] = {}
    for name, parameter in parameters.items():
        kind = parameter.annotation
        kind = kind.__args__[0] if isinstance(kind, types.UnionType) else kind
        if name not in given.values:
            if parameter.default is parameter.empty:
                given.require(name, str)
            if isinstance(parameter.default, str | int | float):
                arguments[name] = parameter.default
        elif kind is Path:
            arguments[name] = (given.folder / Path(given.require(name, str)).expanduser()).resolve()
        elif kind in (str, int, float, bool):
            arguments[name] = given.require(name, kind)
        else:
            arguments[name] = given.values[name]
    return arguments


def _from_file(use: str, given: Table) -> Part:
    file, _, name = use.rpartition(":")
    path = given.folder / Path(file).expanduser()
    if not path.is_file():
        raise given.error(use, f"no plug-in file at {path}")
    source = read_text(path)
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}") from error
    names = {
        bound
        for node in ast.walk(tree)
        for attribute in ("name", "asname", "id")
        if isinstance(bound := getattr(node, attribute, None), str)
    }
    if name not in names:
        raise given.error(use, f"{path}: {unknown('name', name, names)}")
    target = f"{path.resolve()}:{name}"
    return Part(f"{portable_path(path)}:{name}", target, given.values, _digest(source.encode()), source)


def _from_entry_point(role: str, use: str, builtins: Mapping[str, str], given: Table) -> Part:
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    installed = {point.name: point for point in entry_points(group=f"searchbench.{role}")}
    if use not in installed:
        raise given.error(use, unknown(role, use, [*builtins, *installed]))
    spec = find_spec(installed[use].module)
    if spec is None or spec.origin is None:
        raise given.error(use, f"the module of {role} {use}, {installed[use].module}, is not installed")
    return Part(use, installed[use].value, given.values, _digest(read_bytes(Path(spec.origin))))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
