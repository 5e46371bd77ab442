"""Writes a task file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from searchbench.core.errors import InputError
from searchbench.core.folders import write_atomically
from searchbench.core.task import Source, Task
from searchbench.core.trace_format import json_line


def refuse_to_overwrite(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and is never overwritten. Remove it, or choose another --out.")
    if path.suffix.lower() in (".yaml", ".yml", ".csv", ".parquet", ".gz"):
        raise InputError(f"{path}: tasks are written as JSON lines. End the name with .jsonl.")


def save_tasks(path: Path, tasks: Sequence[Task], fix_commits: Mapping[str, str] | None = None) -> None:
    """Write tasks as JSON lines. Paths are relative to the file, so that it works from any folder."""
    refuse_to_overwrite(path)
    rows = []
    for task in tasks:
        row = task.to_json()
        for source, fields in zip(task.sources, row.get("repos", [row]), strict=False):
            fields |= _places(source, path.resolve().parent)
        if commit := (fix_commits or {}).get(task.instance_id):
            row["fix_commit"] = commit
        rows.append(json_line(row))
    write_atomically(path, b"".join(rows))


def _places(source: Source, beside: Path) -> dict[str, Any]:
    places = {"clone": source.clone, "folder": source.folder}
    return {name: Path(os.path.relpath(p.resolve(), beside)).as_posix() for name, p in places.items() if p}
