"""Rows from a user's file, whichever of JSON lines, JSON, CSV, Parquet or YAML it is."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from searchbench.core.errors import InputError, import_extra
from searchbench.core.text import MAX_INPUT_BYTES, input_text, read_bytes

_DELIMITERS = ",;\t|"
_JSON_GAP = re.compile(r"[\s,:]*")
_CODE_BLOCK = re.compile(r"\s*```\w*\n(.*)```\s*", re.DOTALL)
_TITLE_ROWS = 20
_MOST_YAML_VALUES = 100_000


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


def read_records(path: Path, id_fields: Collection[str]) -> Records:
    """Read every row that can be read. One of `id_fields` marks a table's header, or a lone JSON row."""
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return _parquet(content, path)
    return parse_records(input_text(content, path), path, id_fields)


def parse_records(text: str, path: Path, id_fields: Collection[str]) -> Records:
    if fenced := _CODE_BLOCK.fullmatch(text):
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if {".yaml", ".yml"} & {suffix.lower() for suffix in path.suffixes}:
        return _yaml(text, path)
    if text.lstrip()[0] in "[{" or ".jsonl" in path.suffixes:
        return _json(text, path, id_fields)
    return _table(text, path, id_fields)


def _loads(text: str) -> Any:
    """Python's own json writes NaN and Infinity, which are read as null."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if text[error.pos :].startswith(("NaN", "Infinity", "-Infinity")):
            with suppress(ValueError, TypeError, RecursionError):
                return orjson.loads(orjson.dumps(json.loads(text)))
        raise


def _json(text: str, path: Path, id_fields: Collection[str]) -> Records:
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


def _table(text: str, path: Path, id_fields: Collection[str]) -> Records:
    lines = text.split("\n")
    header = next(
        (
            (number, delimiter)
            for number, line in enumerate(lines[:_TITLE_ROWS])
            for delimiter in _DELIMITERS
            if len(cells := line.split(delimiter)) > 1
            and any(field_name(cell.strip("\"' ")) in id_fields for cell in cells)
        ),
        None,
    )
    if header is None:
        raise InputError(f"{path}:1: neither JSON nor a table with a column named {' or '.join(id_fields)}")
    skipped, delimiter = header
    csv.field_size_limit(MAX_INPUT_BYTES)
    body = io.StringIO("\n".join(lines[skipped:]))
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    records, start = Records(), skipped + 1
    try:
        names = [field_name(cell) for cell in next(reader)]
        if repeated := sorted({name for name in names if name and names.count(name) > 1}):
            raise InputError(f"{path}:{start}: more than one column is named {repeated[0]}")
        start = skipped + reader.line_num + 1
        for cells in reader:
            where, start = f"{path}:{start}", skipped + reader.line_num + 1
            if any(cell.strip() for cell in cells[len(names) :]):
                records.problems.append(
                    f"{where}: {len(cells)} cells under {len(names)} columns. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            elif any(cell.strip() for cell in cells) and [field_name(cell) for cell in cells] != names:
                records.add(where, {n: c.strip() for n, c in zip(names, cells, strict=False) if n})
    except csv.Error as error:
        records.problems.append(f"{path}:{start}: not valid CSV: {error}")
    return records


def _parquet(content: bytes, path: Path) -> Records:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        table = parquet.ParquetFile(arrow.BufferReader(content)).read(use_threads=False)
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a valid Parquet file: {error}") from error
    records = Records()
    for number, row in enumerate(table.to_pylist(), 1):
        records.add(f"{path}: row {number}", row)
    return records


def _yaml(text: str, path: Path) -> Records:
    import yaml

    class Loader(yaml.BaseLoader):
        """Every scalar but null stays text, so that a commit such as 1234e56 is not read as a number."""

        def construct_scalar(self, node: Any) -> Any:
            is_null = not node.style and node.value in ("null", "Null", "NULL", "~")
            return None if is_null else super().construct_scalar(node)

    records = Records()
    try:
        loader = Loader(text)
        while loader.check_node():
            document = loader.get_node()
            for node in document.value if isinstance(document, yaml.SequenceNode) else [document]:
                if node is not None:
                    row = loader.construct_object(node, deep=True)
                    where = f"{path}:{node.start_mark.line + 1}"
                    if _holds_more_than(row, _MOST_YAML_VALUES):
                        records.problems.append(
                            f"{where}: aliases expand it past {_MOST_YAML_VALUES:,} values"
                        )
                    else:
                        records.add(where, row)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        records.problems.append(f"{path}:{line}: not valid YAML: {error.problem}")
    except (yaml.YAMLError, RecursionError) as error:
        records.problems.append(f"{path}: not valid YAML: {error}")
    return records


def _holds_more_than(value: object, limit: int) -> bool:
    values = [value]
    for each in values:
        values += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
        if len(values) > limit:
            return True
    return False


def structured(value: object) -> object:
    """A cell that holds a JSON or Python list or object becomes that value; anything else is unchanged."""
    if isinstance(value, str) and value.strip()[:1] + value.strip()[-1:] in ("[]", "{}"):
        for parse in (orjson.loads, ast.literal_eval):
            try:
                return parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return value


def string_list(value: object, name: str) -> list[str]:
    """A list, or one cell with items between commas, semicolons, bars or line breaks. Raises ValueError."""
    value = structured(value)
    if value is None:
        return []
    if isinstance(value, str):
        return [item.strip() for item in re.split(r"[,;|\n]", value) if item.strip()]
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return list(value)
    raise ValueError(f"{name} must be a list of strings, found {value!r:.60}")
