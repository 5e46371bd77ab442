"""Finds the task that a recorded run belongs to."""

import posixpath
import re
from collections.abc import Sequence

from searchbench.core.task import Task
from searchbench.importers.trajectories.reading import Recording

_SUFFIXES = re.compile(r"(?:\.(?:traj|trajectory|json|jsonl|ndjson|txt|log|gz|bz2|xz))+$")
_TRIAL = re.compile(r"__[A-Za-z0-9]{7}$")
_COMMON_NAMES = ("trajectory", "output", "base_state", "agent", "events", "logs")
_SHORTEST_ISSUE = 20
_SHORTEST_EMBEDDED_ID = 6


class TaskMatcher:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self._by_id = {task.instance_id.lower(): task for task in tasks} | {t.instance_id: t for t in tasks}
        issues = ((_squeezed(task.problem_statement), task) for task in tasks)
        self._issues = [(issue, task) for issue, task in issues if len(issue) >= _SHORTEST_ISSUE]

    def match(self, recording: Recording) -> Task | None:
        """Tries the id in the file, a file or folder named for an id, the issue, and an id in the name."""
        stated, names = recording.trajectory.instance_id, _names(recording)
        for name in (stated, *names, *(_TRIAL.sub("", name) for name in names)):
            if task := self._by_id.get(name) or self._by_id.get(name.lower()):
                return task
        return self._by_issue(recording.trajectory.prompt) or self._by_embedded_id(names[0].lower())

    def _by_issue(self, prompt: str) -> Task | None:
        """Returns the task with the longest issue that the prompt quotes, unless two tasks share it."""
        text = _squeezed(prompt)
        quoted = [(len(issue), task) for issue, task in self._issues if issue in text]
        longest = [task for length, task in quoted if length == max(length for length, _ in quoted)]
        return longest[0] if len(longest) == 1 else None

    def _by_embedded_id(self, name: str) -> Task | None:
        held = [
            known
            for known in self._by_id
            if len(known) >= _SHORTEST_EMBEDDED_ID
            and known in name
            and re.search(rf"(?<![a-z0-9]){re.escape(known)}(?![a-z0-9])", name)
        ]
        return self._by_id[max(held, key=len)] if held else None


def own_id(recording: Recording) -> str:
    """Returns a name for a run that has no task."""
    names = _names(recording)
    telling = next((name for name in names if name and name not in _COMMON_NAMES), names[0] or "run")
    return recording.trajectory.instance_id or (f"{telling}-{recording.line}" if recording.line else telling)


def _names(recording: Recording) -> list[str]:
    """Returns the file's name without its suffixes, then its folders, nearest first."""
    *folders, file = posixpath.normpath(recording.name).split("/")
    return [_SUFFIXES.sub("", file), *(folder for folder in reversed(folders) if folder.strip("."))]


def _squeezed(text: str) -> str:
    return " ".join(text.split())
