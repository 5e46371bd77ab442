"""Rows with named fields, and the problems of those that could not be read."""

import re
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Record:
    """One row. `where` is `file:line`, for messages. `key` is set for a row of an object keyed by id."""

    where: str
    fields: dict[str, Any]
    key: str | None = None


@dataclass
class Records:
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
    """`Instance ID`, `instance-id` and `instanceId` are all `instance_id`."""
    if header.isidentifier() and header.islower():
        return header
    return re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", header.strip())).lower()
