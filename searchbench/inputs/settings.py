"""TOML files that users write, checked once, with errors that name the line."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from searchbench.core.errors import InputError, unknown
from searchbench.core.folders import shipped_files
from searchbench.inputs.text import read_text

T = TypeVar("T")
D = TypeVar("D")

_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


@dataclass(frozen=True)
class Table:
    """A table of settings and the file that it came from, if any."""

    values: dict[str, Any]
    file: Path | None = None

    @property
    def folder(self) -> Path:
        """What the paths in this table are relative to."""
        return self.file.parent if self.file else Path()

    def child(self, values: dict[str, Any]) -> "Table":
        return replace(self, values=values)

    def error(self, word: str, message: str) -> InputError:
        """An error at the first line that holds `word`, a key or a value."""
        if self.file is None:
            return InputError(message)
        pattern = re.compile(rf"^[^#]*?(?<![\w-]){re.escape(word)}(?![\w-])")
        lines = read_text(self.file).split("\n")
        line = next((number for number, text in enumerate(lines, 1) if pattern.match(text)), 1)
        return InputError(f"{self.file}:{line}: {message}")

    def allow(self, *keys: str) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(key, unknown("key", key, keys))

    def get(self, key: str, kind: type[T], default: D) -> T | D:
        if key not in self.values:
            return default
        value = self.values[key]
        if kind is float and type(value) is int:
            value = float(value)
        if not isinstance(value, kind) or (kind is not bool and isinstance(value, bool)):
            raise self.error(key, f"{key} must be {_TYPE_NAMES[kind]}, found {value!r}")
        return value

    def require(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind, None)
        if value is None:
            raise self.error(next(iter(self.values), key), f"{key} is missing")
        return value

    def positive(self, key: str, kind: type[T], default: D) -> T | D:
        value = self.get(key, kind, default)
        if isinstance(value, int | float) and not value > 0:
            raise self.error(key, f"{key} must be above 0, found {value!r}")
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str) -> str:
        value = self.get(key, str, default)
        if value not in choices:
            raise self.error(key, unknown(key, value, choices))
        return value

    def strings(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        values = tuple(self.get(key, list, default))
        if not all(isinstance(value, str) for value in values):
            raise self.error(key, f"{key} must be a list of strings")
        return values

    def table(self, key: str) -> "Table":
        return self.child(self.get(key, dict, dict[str, Any]()))


def read_table(path: Path) -> Table:
    try:
        table = Table(tomllib.loads(read_text(path)), path)
        refuse_huge_numbers(table.values, table)
        return table
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"{path}:{line[1] if line else 1}: not valid TOML: {error}") from error
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None


def refuse_huge_numbers(value: object, origin: Table) -> None:
    """TOML's whole numbers have 64 bits, as have a bundle's, but tomllib reads any."""
    if isinstance(value, int) and value.bit_length() > 63:
        raise origin.error(str(value), f"{value} is too large a number")
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        refuse_huge_numbers(item, origin)


def find_table(noun: str, shelf: str, name: str, referrer: Table) -> Table:
    """A shipped file by its name, or a user's file by its path from the table that names it."""
    shipped = shipped_files(shelf, ".toml")
    if name in shipped:
        return read_table(shipped[name])
    path = referrer.folder / Path(name).expanduser()
    if path.is_file():
        return read_table(path)
    is_path = name.endswith(".toml") or "/" in name
    raise referrer.error(name, f"no {noun} file at {path}" if is_path else unknown(noun, name, shipped))


def inheritance(noun: str, shelf: str, table: Table) -> list[Table]:
    """The tables that `extends` leads through, the most basic first."""
    chain = [table]
    while parent := chain[-1].get("extends", str, None):
        if len(chain) > 20:
            raise table.error("extends", "extends goes round in a circle")
        chain.append(find_table(noun, shelf, parent, chain[-1]))
    return chain[::-1]
