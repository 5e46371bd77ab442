"""Rows with named fields from a user's file, and the values in their cells."""

import ast
import math
import re
from dataclasses import dataclass, field
from typing import Any

from searchbench.inputs.lenient_json import parse_json

Row = dict[str, Any]


@dataclass(frozen=True)
class Record:
    """One row. `where` is `file:line`, for messages. `key` is set for a row of an object keyed by id."""

    where: str
    fields: Row
    key: str | None = None


@dataclass
class Records:
    """The rows that could be read, and a message for each that could not."""

    rows: list[Record] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add(self, where: str, value: object, key: str | None = None) -> None:
        if isinstance(value, dict):
            self.rows.append(Record(where, {field_name(str(k)): v for k, v in value.items()}, key))
        elif key is not None:
            self.rows.append(Record(where, {"value": value}, key))
        else:
            self.problems.append(f"{where}: expected an object with named fields, found {value!r:.40}")


def field_name(header: str) -> str:
    """Normalise a column's name: `Instance ID`, `instance-id` and `instanceId` are all `instance_id`."""
    if header.isidentifier() and header.islower():
        return header
    return re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header.strip())).lower()


def structured(value: object) -> object:
    """Parse a cell that holds a JSON or Python list or object. Anything else is returned unchanged."""
    if isinstance(value, str) and value.strip()[:1] + value.strip()[-1:] in ("[]", "{}"):
        for parse in (parse_json, ast.literal_eval):
            try:
                return parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return value


def string_list(value: object, name: str) -> list[str]:
    """Read a list, or a cell of items between commas, semicolons, bars or line breaks. Raises ValueError."""
    value = structured(value)
    if value is None:
        return []
    if isinstance(value, str):
        return [item.strip() for item in re.split(r"[,;|\n]", value) if item.strip()]
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return list(value)
    raise ValueError(f"{name} must be a list of strings, found {value!r:.60}")


def number(value: object) -> float | None:
    try:
        parsed = float(str(value))
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None
