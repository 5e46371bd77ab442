"""Follows which lines of which files a model still has before it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from searchbench.core.task import Lines
from searchbench.core.trace import Step
from searchbench.sightings.lines import END, count_lines, merge_ranges
from searchbench.sightings.observer import shell_command
from searchbench.sightings.searches import programs_of

_CHANGE_FILES = {
    f"git {verb}"
    for verb in "checkout switch merge rebase pull stash reset restore cherry-pick revert".split()
}


class Context:
    """The agent and each subagent have their own lines. `lines` are those that the agent starts with.

    An edit, a compaction, or a git command that changes the files ends what was known.
    """

    def __init__(self, lines: Mapping[str, Iterable[Lines]] | None = None) -> None:
        self._held: dict[str | None, dict[str, tuple[Lines, ...]]] = defaultdict(dict)
        self._held[None] = {path: merge_ranges(ranges) for path, ranges in (lines or {}).items()}

    @property
    def lines(self) -> dict[str, tuple[Lines, ...]]:
        """What the agent itself holds."""
        return dict(self._held[None])

    def add(self, step: Step) -> dict[str, float]:
        """Take in a step. Returns, for each file that it opened, the share of its lines already held."""
        held = self._held[step.subagent]
        if step.compacted:
            held.clear()
        if _changes_files(step):
            for each in self._held.values():
                each.clear()
        repeated = {}
        for seen in step.sightings:
            shown = merge_ranges(lines for lines in seen.lines if lines[1] < END)
            if seen.edited:
                for each in self._held.values():
                    each.pop(seen.path, None)
            elif shown:
                before = held.get(seen.path, ())
                held[seen.path] = merge_ranges((*before, *shown))
                if seen.level == "opened":
                    repeated[seen.path] = 1 - (
                        count_lines(held[seen.path]) - count_lines(before)
                    ) / count_lines(shown)
        return repeated


def _changes_files(step: Step) -> bool:
    command = shell_command(step.input) or ""
    return "git" in command and any(called.program in _CHANGE_FILES for called in programs_of(command))
