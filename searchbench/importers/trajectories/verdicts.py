"""Which tasks a SWE-bench evaluation found resolved."""

from pathlib import Path

from searchbench.core.errors import InputError
from searchbench.importers.trajectories.values import at
from searchbench.inputs.lenient_json import read_json

_RESOLVED = ("resolved_ids", "resolved")
_ATTEMPTED = ("submitted_ids", "unresolved_ids", "error_ids", "empty_patch_ids", "unresolved")


class Verdicts:
    """From the harness's final report, a task's own report.json, or a leaderboard entry's results.json."""

    def __init__(self, paths: list[Path]) -> None:
        self.by_id: dict[str, bool] = {}
        self._otherwise: bool | None = None
        for path in paths:
            self._add(read_json(path), path)

    def resolved(self, instance_id: str) -> bool | None:
        """None for a task that no report judged."""
        return self.by_id.get(instance_id, self._otherwise)

    def _add(self, report: object, path: Path) -> None:
        lists = {key: ids for key in (*_ATTEMPTED, *_RESOLVED) if isinstance(ids := at(report, key), list)}
        rows = report if isinstance(report, dict) else {}
        each = {name: value for name, row in rows.items() if isinstance(value := at(row, "resolved"), bool)}
        if lists.keys().isdisjoint(_RESOLVED) and not each:
            raise InputError(
                f"{path}:1: not a SWE-bench report: expected a list named resolved_ids, "
                'or {"<instance id>": {"resolved": true}}'
            )
        self.by_id |= each | {str(name): key in _RESOLVED for key, ids in lists.items() for name in ids}
        if lists and lists.keys().isdisjoint(_ATTEMPTED):
            self._otherwise = False  # Such a report lists only the successes.
