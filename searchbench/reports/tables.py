"""A bundle's figures as tables of plain text, for the page and the Markdown summary."""

from dataclasses import dataclass

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.scoreboard import measures

_MOST_COLUMNS = 3


@dataclass(frozen=True)
class Table:
    """`align` has an l or an r for each column. A cell that starts with a space belongs to the row above."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    align: str


def tables(bundle: Bundle) -> list[Table]:
    return [table for table in (_comparisons(bundle), _scores(bundle)) if table.rows]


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
