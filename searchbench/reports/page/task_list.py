"""What the page lists of every task, and of each system's misses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from searchbench.bundles.bundle import Bundle
from searchbench.core.task import Task
from searchbench.reports.replay import outcome
from searchbench.reports.wording import figure
from searchbench.scoring.results import Row

MOST_LISTED_RESULTS = 40_000
_TITLE_LENGTH = 120
_ERRORS_A_KIND = 3


def listed_tasks(bundle: Bundle, systems: Sequence[str]) -> list[dict[str, object]]:
    """List each task that was run, with a result or None for each of `systems`."""
    rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in bundle.runs:
        rows[row["instance_id"]][row["system"]].append(row)
    metric = bundle.scorer.primary
    return [
        _task(bundle.tasks[name]) | {"results": [_result(rows[name][system], metric) for system in systems]}
        for name in list(rows)[: MOST_LISTED_RESULTS // max(len(systems), 1)]
    ]


def _task(task: Task) -> dict[str, object]:
    title = task.problem_statement.strip().partition("\n")[0]
    title = title if len(title) <= _TITLE_LENGTH else f"{title[:_TITLE_LENGTH]}…"
    return {"id": task.instance_id, "title": title, "repo": task.repo, "tags": task.tags}


def _result(repeats: Sequence[Row], metric: str) -> dict[str, object] | None:
    """Average the repeats, as a decision does."""

    def mean(name: str) -> float | None:
        known = [value for row in repeats if (value := row["metrics"].get(name)) is not None]
        return fmean(known) if known else None

    if not repeats:
        return None
    return {
        "score": (score := mean(metric)),
        "figure": figure(metric, score),
        "hop": mean("gold_hop"),
        "tokens": mean("tokens"),
        "outcomes": Counter(map(outcome, repeats)),
        "answer": next((row["files"][0] for row in repeats if row["files"]), None),
    }


def misses(bundle: Bundle, system: str, rows: Sequence[Row]) -> dict[str, object]:
    errors: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        if row["error"]:
            errors[outcome(row)][row["error"]] += 1
    kinds = Counter(outcome(row) for row in rows if row["diagnosis"] or row["status"] != "completed")
    return {
        "runs": len(rows),
        "kinds": [
            {"outcome": kind, "runs": runs, "errors": errors[kind].most_common(_ERRORS_A_KIND)}
            for kind, runs in kinds.most_common()
        ],
        "decoys": bundle.summary["systems"][system]["decoys"],
    }
