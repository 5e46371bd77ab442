"""Rows from JSON lines, an array, an object keyed by id, or a stream of objects."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from searchbench.inputs.records.rows import Records, field_name

_JSON_GAP = re.compile(r"[\s,:]*")


def json_records(text: str, path: Path, id_fields: Collection[str]) -> Records:
    try:
        document = _loads(text)
    except orjson.JSONDecodeError as error:
        rows = _json_lines(text, path)
        if rows.rows and not text.lstrip().startswith(("[", "{\n")):
            return rows
        return _json_stream(text, path) or Records(
            [], [f"{path}:{error.lineno}: not valid JSON: {error.msg}"]
        )
    try:
        return _json_document(document, text, path, id_fields)
    except RecursionError:
        return Records([], [f"{path}:1: nested too deeply"])


def _json_stream(text: str, path: Path) -> Records | None:
    """Objects one after another over several lines each, as jq prints them."""
    if not text.lstrip().startswith("{"):
        return None
    records = Records()
    try:
        for line, value in _members(text, 0):
            records.add(f"{path}:{line}", orjson.loads(orjson.dumps(value)))
    except (ValueError, TypeError, RecursionError):
        return None
    return records


def _json_document(document: object, text: str, path: Path, id_fields: Collection[str]) -> Records:
    records = Records()
    members = _members(text.rstrip()[:-1], len(text) - len(text.lstrip()) + 1)
    if isinstance(document, list):
        for line, value in members:
            records.add(f"{path}:{line}", value)
    elif isinstance(document, dict) and _is_keyed_by_id(document, id_fields):
        for (line, key), (_, value) in zip(members, members, strict=True):
            records.add(f"{path}:{line}", value, key)
    else:
        records.add(f"{path}:1", document)
    return records


def _is_keyed_by_id(document: dict[str, Any], id_fields: Collection[str]) -> bool:
    return not any(field_name(key) in id_fields for key in document) and all(
        isinstance(value, dict | list) for value in document.values()
    )


def _members(text: str, position: int) -> Iterator[tuple[int, Any]]:
    """The JSON values (and keys) from a position to the end of the text, each with its line."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    counted, line = 0, 1
    while (gap := _JSON_GAP.match(text, position)) and gap.end() < len(text):
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        value, position = decoder.raw_decode(text, counted)
        yield line, value


def _json_lines(text: str, path: Path) -> Records:
    records = Records()
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records.add(f"{path}:{number}", _loads(line.strip().lstrip("\ufeff")))
            except orjson.JSONDecodeError as error:
                records.problems.append(f"{path}:{number}: not valid JSON: {error.msg}")
    return records


def _loads(text: str) -> Any:
    """Python's own json writes NaN and Infinity, which are read as null."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if text[error.pos :].startswith(("NaN", "Infinity", "-Infinity")):
            with suppress(ValueError, TypeError, RecursionError):
                return orjson.loads(orjson.dumps(json.loads(text)))
        raise
