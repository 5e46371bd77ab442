"""What the page lists of every task, and of each system's misses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from searchbench.bundles.bundle import Bundle
from searchbench.core.task import Task
from searchbench.reports.kinds.report import Report
from searchbench.reports.replay import is_judged, is_lost, is_miss, outcome
from searchbench.reports.wording import figure, shortened
from searchbench.scoring.results import Row
from searchbench.scoring.summary import decoys_of

MOST_LISTED_RESULTS = 40_000
_TITLE_LENGTH = 120
_ERRORS_A_KIND = 3


def listed_tasks(report: Report, systems: Sequence[str]) -> list[dict[str, object]]:
    """List each task that was run, with a result or None for each of `systems`."""
    bundle = report.bundle
    rows: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in bundle.runs:
        rows[row["instance_id"]][row["system"]].append(row)
    listed: list[dict[str, object]] = []
    for name in list(rows)[: MOST_LISTED_RESULTS // max(len(systems), 1)]:
        task = bundle.tasks[name]
        results = [
            _result(report, task, rows[name][system]) if rows[name][system] else None for system in systems
        ]
        listed.append(
            {"id": name, "title": _title(task), "repo": task.repo, "tags": task.tags, "results": results}
        )
    return listed


def _title(task: Task) -> str:
    """Take the first line, and the next too if the first only leads up to it."""
    first, _, rest = task.problem_statement.strip().partition("\n")
    second = rest.strip().partition("\n")[0] if first.rstrip().endswith(":") else ""
    return shortened(f"{first.rstrip()} {second}".rstrip(), _TITLE_LENGTH)


def _result(report: Report, task: Task, repeats: Sequence[Row]) -> dict[str, object]:
    """Average the repeats, as a decision does."""

    def mean(name: str) -> float | None:
        known = [value for row in repeats if (value := row["metrics"].get(name)) is not None]
        return fmean(known) if known else None

    metric, system = report.bundle.scorer.primary, report.bundle.summary["systems"][repeats[0]["system"]]
    shown = {
        "tokens": mean("tokens"),
        "answer": next((row["files"][0] for row in repeats if row["files"]), None),
    }
    if not report.shows_hits:
        uses = [use for row in repeats if (use := row.get("token_use"))]
        wasted = (
            fmean(sum(each["tokens"] for each in use["waste"].values()) for use in uses) if uses else None
        )
        return shown | {
            "outcomes": {} if task.gold_files else {"not judged": 1},
            "decoys": [],
            "toGold": mean("tokens_to_first_exact_anchor"),
            "wasted": wasted,
        }
    misled_by = {file for row in repeats for file in decoys_of(row, task)}
    return shown | {
        "score": (score := mean(metric)),
        "figure": figure(metric, score),
        "hop": mean("gold_hop"),
        "outcomes": Counter(map(outcome, repeats)),
        "missed": any(map(is_miss, repeats)),
        "decoys": [each["path"] for each in system["decoys"].get(task.repo, ()) if each["path"] in misled_by],
    }


def miss_tallies(bundle: Bundle, system: str, rows: Sequence[Row]) -> dict[str, object]:
    """Tally a system's misses and failures by kind, and its decoys by repository."""
    errors: dict[str, Counter[str]] = defaultdict(Counter)
    decoys: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        task = bundle.tasks[row["instance_id"]]
        decoys[task.repo].update(decoys_of(row, task))
        if row["error"]:
            errors[outcome(row)][row["error"]] += 1
    return {
        "runs": len(rows),
        "misses": sum(map(is_miss, rows)),
        "unjudged": len(rows) - sum(map(is_judged, rows)),
        "kinds": [
            {
                "outcome": kind,
                "runs": runs,
                "errors": errors[kind].most_common(_ERRORS_A_KIND),
                "otherErrors": len(errors[kind]) - _ERRORS_A_KIND,
            }
            for kind, runs in Counter(map(outcome, filter(is_lost, rows))).most_common()
        ],
        "decoys": bundle.summary["systems"][system]["decoys"],
        "decoysInAll": {repo: len(files) for repo, files in decoys.items()},
    }
