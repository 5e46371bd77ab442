"""summary.json, derived from the rows alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import fsum
from statistics import fmean, median
from typing import Any

from searchbench.core.task import Task
from searchbench.scoring.decision import compare
from searchbench.scoring.metrics.catalogue import FIXED_FOR_FAILED_RUNS
from searchbench.scoring.reading import reading
from searchbench.scoring.rows import DIGITS, Row, rows_by_system
from searchbench.scoring.scorer import Scorer
from searchbench.scoring.segments import segmented

_TOTALLED = ("tokens", "evidence_tokens", "billed_tokens", "search_tokens", "model_calls", "cost_usd")
_DECOYS_PER_REPO = 10


def summarise(
    rows: Sequence[Row],
    tasks: Sequence[Task],
    systems: Sequence[str],
    pairs: Sequence[tuple[str, str]],
    scorer: Scorer,
) -> dict[str, Any]:
    """`decision` is the last comparison: in a round, the only one."""
    by_system = {name: _without_lone_penalties(own) for name, own in rows_by_system(rows, systems).items()}
    task_by_id = {task.instance_id: task for task in tasks}
    comparisons = compare(pairs, by_system, scorer)
    figures = {name: _system(own, task_by_id) for name, own in by_system.items()}
    for each in comparisons:
        each |= segmented(task_by_id, by_system[each["incumbent"]], by_system[each["challenger"]], scorer)
        each["reading"] = reading(each, figures, scorer.rules.promotion)
    summary: dict[str, Any] = rounded(
        {
            "systems": figures,
            "comparisons": comparisons,
            "decision": comparisons[-1] if comparisons else None,
        }
    )
    return summary


def _without_lone_penalties(rows: list[Row]) -> list[Row]:
    """Where no completed run has a metric, the fixed score of the failed ones would pass for its mean."""
    completed = [row["metrics"] for row in rows if row["status"] == "completed"]
    if not 0 < len(completed) < len(rows):
        return rows
    unmeasured = {
        name: None
        for name in FIXED_FOR_FAILED_RUNS
        if name in completed[0] and all(metrics[name] is None for metrics in completed)
    }
    return [{**row, "metrics": row["metrics"] | unmeasured} for row in rows]


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return round(value, DIGITS) + 0.0 if isinstance(value, float) else value


def _system(rows: Sequence[Row], tasks: dict[str, Task]) -> dict[str, Any]:
    completed = [row for row in rows if row["status"] == "completed"]
    names = list(rows[0]["metrics"]) if rows else []
    everything = _known(rows, names)
    of_completed = everything if len(completed) == len(rows) else _known(completed, names)
    calls = [row["called_tool"] for row in rows if row["called_tool"] is not None]
    return {
        "runs": len(rows),
        "completed": len(completed),
        "statuses": dict(sorted(Counter(row["status"] for row in rows).items())),
        "metrics": _task_means(rows, everything),
        "medians": _each(everything, median),
        "known": {name: len(values) for name, values in everything.items()},
        "totals": _each({name: everything[name] for name in _TOTALLED if name in names}, fsum),
        "on_completed": {"metrics": _each(of_completed, fmean), "medians": _each(of_completed, median)},
        "diagnoses": dict(Counter(row["diagnosis"] for row in rows if row["diagnosis"]).most_common()),
        "decoys": _decoys(rows, tasks),
        "adoption": {"runs": len(calls), "called": sum(calls)} if calls else None,
    }


def _known(rows: Sequence[Row], names: Sequence[str]) -> dict[str, list[float]]:
    return {name: [value for row in rows if (value := row["metrics"][name]) is not None] for name in names}


def _each(values: dict[str, list[float]], combine: Callable[[list[float]], float]) -> dict[str, float | None]:
    return {name: combine(known) if known else None for name, known in values.items()}


def _task_means(rows: Sequence[Row], values: dict[str, list[float]]) -> dict[str, float | None]:
    """Every task weighs the same, however many repeats it has."""
    repeats = defaultdict(list)
    for row in rows:
        repeats[row["instance_id"]].append(row)
    if len(repeats) == len(rows):
        return _each(values, fmean)
    means = [{"metrics": _each(_known(own, list(values)), fmean)} for own in repeats.values()]
    return _each(_known(means, list(values)), fmean)


def _decoys(rows: Sequence[Row], tasks: dict[str, Task]) -> dict[str, list[dict[str, Any]]]:
    """By repository: the files that were wrongly named first most often, then those that drew most tokens."""
    tallies: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for row in rows:
        task = tasks[row["instance_id"]]
        wrong = [file for file in row["files"][:1] if task.gold_files and file not in task.gold_files]
        for file in dict.fromkeys([*wrong, *row["decoys"]]):
            tallies[task.repo][file].update(
                runs=1, answers=int(file in wrong), tokens=row["decoys"].get(file, 0)
            )
    worst = {}
    for repo, files in sorted(tallies.items()):
        ranked = sorted(files.items(), key=lambda item: (-item[1]["answers"], -item[1]["tokens"], item[0]))
        worst[repo] = [{"path": file, **tally} for file, tally in ranked[:_DECOYS_PER_REPO]]
    return worst
