"""A bundle's figures as tables of plain text, for the page and the Markdown summary."""

from dataclasses import dataclass

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.scoreboard import measures
from searchbench.rounds.tuning.selection import ranked_outcomes

_MOST_COLUMNS = 3


@dataclass(frozen=True)
class Table:
    """`align` has an l or an r for each column. A cell that starts with a space belongs to the row above."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    align: str


def tables(bundle: Bundle) -> list[Table]:
    return [table for table in (_settings(bundle), _comparisons(bundle), _scores(bundle)) if table.rows]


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
    return Table("Comparisons", headers, rows if len(rows) > 1 else [], "lllrrrl")
