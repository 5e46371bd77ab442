"""A bundle's result as one table, a verdict and the next command."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.segment_table import segment_table
from searchbench.reports.terminal import line, table
from searchbench.reports.timing import index_seconds, seconds_by_task
from searchbench.reports.wording import UNKNOWN, count, figure
from searchbench.scoring.catalogue import lower_is_better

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
_MOST_ROWS = 20
_COLUMN_NAMES = {"gold_hop": "hop (chance)", "tokens": "mean tokens", "cost_usd": "mean USD"}


def scoreboard(bundle: Bundle) -> Iterator[RenderableType]:
    summary, comparisons = bundle.summary, bundle.summary["comparisons"]
    tasks = count(summary["tasks"]["scored"], "task")
    yield line(f"{tasks} of {bundle.manifest.task_set}, scorer {summary['scorer']}", "bold")
    yield line()
    if len(comparisons) == 1:
        yield from segment_table(bundle, comparisons[0])
    yield _by_measure(bundle) if len(summary["systems"]) <= _MOST_COLUMNS else _by_system(bundle)
    yield line()
    yield from (line(note, "dim") for note in notes(bundle))
    yield from _verdicts(comparisons)
    yield line(f"Next: {wording.command('replay', bundle.path)}")


def _verdicts(comparisons: list[dict[str, Any]]) -> Iterator[RenderableType]:
    if len(comparisons) > _MOST_ROWS:
        tally = Counter(comparison["verdict"] for comparison in comparisons).most_common()
        yield line(f"{len(comparisons)} comparisons: {', '.join(f'{n} {verdict}' for verdict, n in tally)}.")
        return
    for comparison in comparisons:
        metric, reading = comparison["metric"], comparison["reading"]
        yield line(wording.verdict(comparison), _VERDICT_STYLES[comparison["verdict"]])
        if len(comparisons) == 1:
            yield line(f"{reading['finding']} {reading['advice']}")
        else:
            change = wording.change(metric, comparison["differences"][metric])
            tokens = wording.token_change(comparison["token_ratio"])
            yield line(f"  {reading['finding']} {metric} {change}, tokens {tokens}")


def measures(bundle: Bundle) -> list[Measure]:
    """The headline rows that this bundle has figures for."""
    scorer, systems = bundle.scorer, bundle.summary["systems"].values()

    def mean(metric: str) -> Measure:
        return metric, metric, partial(_mean, metric)

    def completed(label: str, kind: str, metric: str) -> Measure:
        return label, None, lambda system: figure(metric, system["on_completed"][kind].get(metric))

    def total(label: str, metric: str) -> Measure:
        return label, metric, lambda system: figure(metric, system["totals"].get(metric))

    measure = scorer.rules.token_measure
    other = "billed" if measure == "evidence" else "evidence"
    ranking = ("acc@5", "resolved") if len(scorer.metrics) > 12 else scorer.metrics
    extra = [
        m
        for m in (scorer.primary, *ranking, *dict(scorer.custom))
        if m not in ("exact", "gold_hop", "tokens")
    ]
    rows: list[Measure] = [
        ("completed", None, lambda system: f"{system['completed']} of {system['runs']}"),
        ("called the tool under test", None, _adoption),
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


def _mean(metric: str, system: System) -> str:
    return figure(metric, system["metrics"].get(metric))


def _adoption(system: System) -> str:
    return "{called} of {runs}".format(**system["adoption"]) if system["adoption"] else UNKNOWN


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
    if seconds := seconds_by_task(bundle):
        medians = [
            f"{median(seconds[name].values()):.2f}" if name in seconds else UNKNOWN for name in systems
        ]
        rows.append(["search seconds, median", *medians])
    return table(headers, rows, "l" + "r" * (len(headers) - 1))


def _by_system(bundle: Bundle) -> RenderableType:
    """A row a system, in their order; of very many, the best by the primary metric."""
    primary, systems = bundle.scorer.primary, bundle.summary["systems"]
    sign = 1 if lower_is_better(primary) else -1

    def rank(name: str) -> float:
        value = systems[name]["metrics"].get(primary)
        return math.inf if value is None else sign * value

    names = sorted(systems, key=rank)[:_MOST_ROWS] if len(systems) > _MOST_ROWS else list(systems)
    columns = {"completed": [f"{systems[n]['completed']} of {systems[n]['runs']}" for n in names]}
    for metric in dict.fromkeys((primary, "exact", "acc@5", "gold_hop", "tokens", "cost_usd")):
        cell = _hop if metric == "gold_hop" else partial(_mean, metric)
        columns[_COLUMN_NAMES.get(metric, metric)] = [cell(systems[name]) for name in names]
    columns = {header: cells for header, cells in columns.items() if set(cells) != {UNKNOWN}}
    corner = f"best {len(names)} of {len(systems)}" if len(names) < len(systems) else ""
    return table([corner, *columns], zip(names, *columns.values(), strict=True), "l" + "r" * len(columns))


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
    if (indexing := index_seconds(bundle)) >= 1:
        yield f"Indexing took {indexing:,.0f} s in all, apart from search time."


def _broken_attempts(bundle: Bundle) -> Iterator[str]:
    def attempt(row: dict[str, Any]) -> tuple[str, str, int]:
        return row["instance_id"], row["system"], row["repeat"]

    timings = bundle.timings
    kept = {attempt(row): row["attempt"] for row in timings if row["event"] == "run"}
    lost = [row for row in timings if row["event"] == "spend" and kept.get(attempt(row)) != row["attempt"]]
    if lost:
        tokens, cost = (sum(row[name] for row in lost) for name in ("tokens", "cost_usd"))
        yield f"Broken attempts spent a further {tokens:,} billed tokens (${cost:.2f}), in no score."
