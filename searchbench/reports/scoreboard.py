"""A bundle's result as one table, a verdict and the next command."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.terminal import line, table
from searchbench.reports.wording import UNKNOWN, count, figure

System = dict[str, Any]
Measure = tuple[str, str | None, Callable[[System], str]]
"""A label, the metric whose paired difference stands beside it, and its cell for a system."""

_VERDICT_STYLES = {
    "promote": "bold green",
    "reject": "bold red",
    "invalid": "bold red",
    "hold": "bold yellow",
}
_MOST_COLUMNS = 3


def scoreboard(bundle: Bundle) -> Iterator[RenderableType]:
    summary = bundle.summary
    tasks = count(summary["tasks"]["scored"], "task")
    yield line(f"{tasks} of {bundle.manifest.task_set}, scorer {summary['scorer']}", "bold")
    yield line()
    yield _by_measure(bundle) if len(summary["systems"]) <= _MOST_COLUMNS else _by_system(bundle)
    yield line()
    yield from (line(note, "dim") for note in notes(bundle))
    for comparison in summary["comparisons"]:
        if len(summary["comparisons"]) > 1:
            metric = comparison["metric"]
            change = wording.change(metric, comparison["differences"][metric])
            yield line(f"{metric} {change}, tokens {wording.token_change(comparison['token_ratio'])}")
        yield line(wording.verdict(comparison), _VERDICT_STYLES[comparison["verdict"]])
    yield line(f"Next: {wording.command('replay', bundle.path)}")


def measures(bundle: Bundle) -> list[Measure]:
    """The headline rows that this bundle has figures for."""
    scorer, systems = bundle.scorer, bundle.summary["systems"].values()

    def mean(metric: str) -> Measure:
        return metric, metric, lambda system: figure(metric, system["metrics"].get(metric))

    def completed(label: str, kind: str, metric: str) -> Measure:
        return label, None, lambda system: figure(metric, system["on_completed"][kind].get(metric))

    def total(label: str, metric: str) -> Measure:
        return label, metric, lambda system: figure(metric, system["totals"].get(metric))

    measure = scorer.rules.token_measure
    other = "billed" if measure == "evidence" else "evidence"
    ranking = ("acc@5",) if len(scorer.metrics) > 12 else scorer.metrics
    extra = [
        m
        for m in (scorer.primary, *ranking, *dict(scorer.custom))
        if m not in ("exact", "gold_hop", "tokens")
    ]
    rows: list[Measure] = [
        ("completed", None, lambda system: f"{system['completed']} of {system['runs']}"),
        ("exact hits", "exact", _exact_hits),
        completed("  of completed runs", "metrics", "exact"),
        *map(mean, dict.fromkeys(m for m in extra if m not in ("chance_hop", "proximity", "composite"))),
        ("mean hop (chance)", "gold_hop", _hop),
        *map(mean, ("proximity", "composite", *(m for m in scorer.metrics if m.startswith("v1_")))),
        completed(f"{measure} tokens, median", "medians", "tokens"),
        completed("  mean", "metrics", "tokens"),
        total("  total", "tokens"),
        ("  to gold, median (runs)", None, _to_gold),
        total(f"{other} tokens, total", f"{other}_tokens"),
        total("cost in USD", "cost_usd"),
    ]
    return [row for row in rows if any(row[2](system) != UNKNOWN for system in systems)]


def _exact_hits(system: System) -> str:
    rate, runs = system["metrics"].get("exact"), system["known"].get("exact")
    return UNKNOWN if rate is None else f"{rate * runs:.0f} of {runs} ({figure('exact', rate)})"


def _hop(system: System) -> str:
    hop, chance = (system["metrics"].get(name) for name in ("gold_hop", "chance_hop"))
    return UNKNOWN if hop is None else f"{figure('gold_hop', hop)} ({figure('chance_hop', chance)})"


def _to_gold(system: System) -> str:
    metric = "tokens_to_first_exact_anchor"
    if (tokens := system["medians"].get(metric)) is None:
        return UNKNOWN
    return f"{figure(metric, tokens)} ({system['known'][metric] / system['runs']:.0%})"


def _by_measure(bundle: Bundle) -> RenderableType:
    systems, comparisons = bundle.summary["systems"], bundle.summary["comparisons"]
    headers = ["", *systems, *(["difference [95%]"] if len(comparisons) == 1 else [])]
    rows = []
    for label, metric, cell in measures(bundle):
        row = [label, *map(cell, systems.values())]
        if len(comparisons) == 1 and metric == "tokens":
            row.append(wording.token_change(comparisons[0]["token_ratio"]))
        elif len(comparisons) == 1 and metric in comparisons[0]["differences"]:
            row.append(wording.change(str(metric), comparisons[0]["differences"][metric]))
        rows.append(row)
    return table(headers, rows, "l" + "r" * (len(headers) - 1))


def _by_system(bundle: Bundle) -> RenderableType:
    kept = [row for row in measures(bundle) if not row[0].startswith((" ", "proximity", "composite"))]
    rows = [
        [name, *(cell(system) for _, _, cell in kept)] for name, system in bundle.summary["systems"].items()
    ]
    return table(["", *(label for label, _, _ in kept)], rows, "l" + "r" * len(kept))


def notes(bundle: Bundle) -> Iterator[str]:
    """What the table leaves unsaid."""
    account = bundle.summary["tasks"]
    yield from bundle.manifest.warnings
    for reason, number in Counter(account["skipped"].values()).items():
        yield f"{count(number, 'task')} skipped: {reason}."
    left_out = Counter(reason for files in account["gold_left_out"].values() for reason in files.values())
    if left_out:
        yield f"Gold files left out: {', '.join(f'{n} {reason}' for reason, n in left_out.most_common())}."
    if account["uses"] > 1:
        yield f"These tasks have now been used in {account['uses']} rounds; confirm the winner on fresh ones."
    failures = Counter(
        (r["system"], r["status"], r["error"]) for r in bundle.runs if r["status"] != "completed"
    )
    for (system, status, error), number in failures.most_common(5):
        yield f"{system}: {number} {status}{f': {error}' if error else ''}"
    yield from _broken_attempts(bundle)


def _broken_attempts(bundle: Bundle) -> Iterator[str]:
    def attempt(row: dict[str, Any]) -> tuple[str, str, int]:
        return row["instance_id"], row["system"], row["repeat"]

    timings = bundle.timings
    kept = {attempt(row): row["attempt"] for row in timings if row["event"] == "run"}
    lost = [row for row in timings if row["event"] == "spend" and kept.get(attempt(row)) != row["attempt"]]
    if lost:
        tokens, cost = (sum(row[name] for row in lost) for name in ("tokens", "cost_usd"))
        yield f"Broken attempts spent a further {tokens:,} billed tokens (${cost:.2f}), in no score."
