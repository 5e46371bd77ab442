"""Rows from a user's file, whichever of JSON lines, JSON, CSV, Parquet or YAML it is."""

import re
from collections.abc import Collection
from pathlib import Path

from searchbench.core.errors import InputError
from searchbench.inputs.records.cells import string_list, structured
from searchbench.inputs.records.from_json import json_records
from searchbench.inputs.records.from_parquet import parquet_records
from searchbench.inputs.records.from_table import table_records
from searchbench.inputs.records.from_yaml import yaml_records
from searchbench.inputs.records.rows import Record, Records, field_name
from searchbench.inputs.text import input_text, read_bytes

__all__ = ["Record", "Records", "field_name", "parse_records", "read_records", "string_list", "structured"]

_CODE_BLOCK = re.compile(r"\s*```\w*\n(.*)```\s*", re.DOTALL)


def read_records(path: Path, id_fields: Collection[str]) -> Records:
    """Read every row that can be read. One of `id_fields` marks a table's header, or a lone JSON row."""
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return parquet_records(content, path)
    return parse_records(input_text(content, path), path, id_fields)


def parse_records(text: str, path: Path, id_fields: Collection[str]) -> Records:
    if fenced := _CODE_BLOCK.fullmatch(text):
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if {".yaml", ".yml"} & {suffix.lower() for suffix in path.suffixes}:
        return yaml_records(text, path)
    if text.lstrip()[0] in "[{" or ".jsonl" in path.suffixes:
        return json_records(text, path, id_fields)
    return table_records(text, path, id_fields)
