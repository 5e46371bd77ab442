"""Tells which tasks are the same, whatever their ids."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

from searchbench.core.task import Source, Task
from searchbench.scoring.results import Row

_SHORT_COMMIT = 7


def snapshot_key(source: Source) -> Hashable:
    """Identify a source's files. A commit may be abbreviated, and a folder is known by its content."""
    if source.folder:
        return source.content or source.folder
    return source.release or (source.repo.casefold(), (source.base_commit or "")[:_SHORT_COMMIT].lower())


def find_copies(tasks: Iterable[Task]) -> dict[str, str]:
    """Map each task that repeats an earlier one's issue, snapshot and gold to that one's id.

    Tasks with no issue text cannot be told to be copies.
    """
    firsts: dict[Hashable, str] = {}
    copies = {}
    for task in tasks:
        if (words := tuple(task.problem_statement.casefold().split())) and task.gold_files:
            key = words, frozenset(map(snapshot_key, task.sources)), frozenset(task.gold_files)
            if (first := firsts.setdefault(key, task.instance_id)) != task.instance_id:
                copies[task.instance_id] = first
    return copies


def counted_once(rows: Sequence[Row], copies: Mapping[str, str]) -> list[Row]:
    """Make the runs of each copy further repeats of the task that it copies."""
    return [
        {**row, "instance_id": copies[row["instance_id"]]} if row["instance_id"] in copies else row
        for row in rows
    ]
