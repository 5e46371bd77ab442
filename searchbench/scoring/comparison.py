"""Two systems, task by task. Repeats are averaged within a task first."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from searchbench.core.graph import Floats
from searchbench.scoring.metrics.catalogue import lower_is_better
from searchbench.scoring.rows import Row
from searchbench.scoring.statistics import mean_interval, ratio_interval, sign_flip_p


def by_task(rows: Sequence[Row], value: Callable[[Row], float | None]) -> dict[str, float]:
    """Each task's mean over its repeats, where the value is known."""
    values = defaultdict(list)
    for row in rows:
        if (known := value(row)) is not None:
            values[row["instance_id"]].append(known)
    return {
        task: fmean(repeats) if len(repeats) > 1 else float(repeats[0]) for task, repeats in values.items()
    }


def spent(metric: str, row: Row) -> float | None:
    """A completed run's spend. That of a failed run is left out, as giving up early is no saving."""
    return row["metrics"].get(metric) if row["status"] == "completed" else None


def paired(
    incumbent: Sequence[Row], challenger: Sequence[Row], value: Callable[[Row], float | None]
) -> tuple[Floats, Floats]:
    before, after = by_task(incumbent, value), by_task(challenger, value)
    tasks = sorted(before.keys() & after.keys())
    return np.array([before[task] for task in tasks]), np.array([after[task] for task in tasks])


def difference(incumbent: Sequence[Row], challenger: Sequence[Row], metric: str) -> dict[str, Any] | None:
    """Challenger minus incumbent. `wins` and `losses` are the challenger's. None if no task has both."""
    before, after = paired(incumbent, challenger, lambda row: row["metrics"].get(metric))
    if not len(before):
        return None
    changes = np.round(after - before, 12)
    gains = -changes if lower_is_better(metric) else changes
    return {
        "tasks": len(changes),
        "mean": float(changes.mean()),
        "interval": mean_interval(changes),
        "deviation": float(changes.std()),
        "p": sign_flip_p(changes),
        "wins": int((gains > 0).sum()),
        "losses": int((gains < 0).sum()),
    }


def token_ratio(incumbent: Sequence[Row], challenger: Sequence[Row]) -> dict[str, Any] | None:
    """The challenger's tokens over the incumbent's, on tasks that both completed. None if unknown."""
    before, after = paired(incumbent, challenger, partial(spent, "tokens"))
    if not before.sum():
        return None
    ratio = float(after.sum() / before.sum())
    return {"tasks": len(before), "ratio": ratio, "interval": ratio_interval(after, before)}
