"""Wall time. It depends on the machine, so it is read from timings.jsonl and is in no score."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from searchbench.bundles.bundle import Bundle
from searchbench.scoring.segments import segment_members


def seconds_by_task(bundle: Bundle, kind: str = "search_seconds") -> dict[str, dict[str, float]]:
    """By system and task: the mean over repeats of each run's last attempt."""
    last = {
        (row["system"], row["instance_id"], row["repeat"]): row.get(kind)
        for row in bundle.timings
        if row["event"] == "run"
    }
    repeats: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (system, task, _), seconds in last.items():
        if seconds is not None:
            repeats[system][task].append(seconds)
    return {system: {task: fmean(each) for task, each in tasks.items()} for system, tasks in repeats.items()}


def index_seconds(bundle: Bundle) -> float:
    """All that was spent on indexes. Systems share them, so it is charged to none."""
    return float(sum(row.get("index_seconds", 0) for row in bundle.timings))


def segment_time_ratios(bundle: Bundle, comparison: dict[str, Any]) -> dict[tuple[str, str], float]:
    """The challenger's search time over the incumbent's, by a segment's `by` and `name`."""
    seconds = seconds_by_task(bundle)
    names = comparison["incumbent"], comparison["challenger"]
    before, after = (seconds.get(name, {}) for name in names)
    incumbent, challenger = ([row for row in bundle.runs if row["system"] == name] for name in names)
    ratios = {}
    for key, ids in segment_members(bundle.tasks, incumbent, challenger, bundle.scorer.rules.burden).items():
        timed = [task for task in ids if task in before and task in after]
        if total := sum(before[task] for task in timed):
            ratios[key] = sum(after[task] for task in timed) / total
    return ratios
