"""A bundle's figures as tables of plain text, for the page and the Markdown summary."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.scoreboard import measures
from searchbench.reports.timing import segment_time_ratios
from searchbench.rounds.tuning.selection import ranked_outcomes

_MOST_COLUMNS = 3
_MOST_PER_SPLIT = 20
_SIDES = ("incumbent", "challenger")


@dataclass(frozen=True)
class Table:
    """`align` has an l or an r for each column. A cell that starts with a space belongs to the row above."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    align: str


def tables(bundle: Bundle, *, brief: bool = False) -> list[Table]:
    """`brief` leaves out small segments, and all of a sweep but its settings."""
    settings, comparisons = _settings(bundle), bundle.summary["comparisons"]
    if brief and settings.rows:
        return [settings]
    paired = _segments(bundle, comparisons[0], brief) if len(comparisons) == 1 else _comparisons(bundle)
    return [table for table in (settings, paired, _scores(bundle)) if table.rows]


def _segments(bundle: Bundle, comparison: dict[str, Any], brief: bool) -> Table:
    metric, times = comparison["metric"], segment_time_ratios(bundle, comparison)
    splits = [list(split) for _, split in groupby(comparison["segments"], key=lambda segment: segment["by"])]
    shown = [each for split in splits for each in split[:_MOST_PER_SPLIT] if not (brief and each["small"])]
    columns = {
        "segment": [f"{each['by']}: {each['name']}" for each in shown],
        "tasks": [f"{'(small) ' if each['small'] else ''}{each['tasks']:,}" for each in shown],
        metric: [" to ".join(wording.figure(metric, each[side]) for side in _SIDES) for each in shown],
        "difference [95%]": [wording.change(metric, each["difference"]) for each in shown],
        "token ratio": [wording.token_change(each["token_ratio"]) for each in shown],
        "cost ratio": [wording.token_change(each["cost_ratio"]) for each in shown],
        "time ratio": [wording.times(times.get((each["by"], each["name"]))) for each in shown],
    }
    columns = {header: cells for header, cells in columns.items() if set(cells) != {wording.UNKNOWN}}
    total = len(comparison["segments"])
    title = "Segments" if len(shown) == total else f"Segments, {len(shown)} of the {total:,} in summary.json"
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(title, list(columns), rows, "l" + "r" * (len(columns) - 1))


def _scores(bundle: Bundle) -> Table:
    systems, comparisons = bundle.summary["systems"], bundle.summary["comparisons"]
    if len(systems) > _MOST_COLUMNS:
        kept = [(label, cell) for label, _, cell in measures(bundle) if not label.startswith(" ")]
        rows = [[name, *(cell(system) for _, cell in kept)] for name, system in systems.items()]
        return Table("Scores", ["system", *(label for label, _ in kept)], rows, "l" + "r" * len(kept))
    only = comparisons if len(comparisons) == 1 else []
    rows = [
        [label, *map(cell, systems.values()), *(wording.difference(metric, each) for each in only)]
        for label, metric, cell in measures(bundle)
    ]
    headers = ["measure", *systems, *("difference [95%]" for _ in only)]
    return Table("Scores", headers, rows, "l" + "r" * (len(headers) - 1))


def _settings(bundle: Bundle) -> Table:
    metric = bundle.scorer.primary
    rows = [
        [
            each.setting,
            *(wording.figure(metric, score) for score in (each.train, each.validation)),
            wording.figure("tokens", each.tokens),
            "rejected" if each.rejected else "" if place else "chosen",
            str(each),
        ]
        for place, each in enumerate(ranked_outcomes(bundle) if bundle.manifest.kind == "sweep" else ())
    ]
    return Table("Settings", ["setting", "train", "validation", "mean tokens", "", "values"], rows, "lrrrll")


def _comparisons(bundle: Bundle) -> Table:
    metric, comparisons = bundle.scorer.primary, bundle.summary["comparisons"]
    rows = [
        [
            *(each[key] for key in ("challenger", "incumbent", "verdict")),
            *(wording.difference(name, each) for name in (metric, "tokens")),
            wording.p_value(each["p"]),
            each["reading"]["finding"],
        ]
        for each in comparisons
    ]
    headers = [
        "challenger",
        "against",
        "verdict",
        f"{metric} [95%]",
        "tokens [95%]",
        "corrected p",
        "reading",
    ]
    return Table("Comparisons", headers, rows, "lllrrrl")
