"""Making lessons, from a scored task or from what someone has just fixed."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from searchbench.core.errors import InputError, unknown
from searchbench.core.task import Task
from searchbench.policy.memory.store import Lesson
from searchbench.snapshots.snapshot import Snapshot


def lessons_of_task(task: Task, gold: Collection[str], base_time: int) -> list[Lesson]:
    """One for each repository that holds gold."""
    paths = defaultdict(list)
    for file in gold:
        repo = file.partition(":")[0] if len(task.sources) > 1 else task.repo
        paths[repo].append(task.path_of(file))
    return [
        Lesson(repo, task.instance_id, base_time, task.problem_statement, tuple(files))
        for repo, files in paths.items()
    ]


def lessons_of_today(snapshot: Snapshot, issue: str, files: Sequence[str], note: str) -> list[Lesson]:
    """The same issue, remembered again, replaces what it taught before."""
    if not issue.strip() or not files:
        raise InputError("a lesson needs an issue and at least one file")
    paths = defaultdict(list)
    for file in dict.fromkeys(file.removeprefix("./") for file in files):
        if file not in snapshot.files:
            raise InputError(unknown("file", file, snapshot.files))
        paths[snapshot.files[file].repo].append(snapshot.files[file].path)
    name = f"note-{hashlib.sha256(issue.encode()).hexdigest()[:10]}"
    return [Lesson(repo, name, int(time.time()), issue, tuple(each), note) for repo, each in paths.items()]
