"""The tables that the page and the Markdown summary show of a bundle."""

from searchbench.bundles.bundle import Bundle
from searchbench.experiments.tuning.selection import ranked_outcomes
from searchbench.reports import wording
from searchbench.reports.tables.scores import score_table
from searchbench.reports.tables.segments import largest_segments, segment_table
from searchbench.reports.tables.settings import settings_table
from searchbench.reports.tables.table import TextTable

_MOST_PER_SPLIT = 20


def overview_tables(bundle: Bundle, *, brief: bool = False) -> list[TextTable]:
    """`brief` leaves out small segments, and all of a sweep but its settings."""
    is_sweep, comparisons = bundle.manifest.kind == "sweep", bundle.summary["comparisons"]
    tables = [settings_table(ranked_outcomes(bundle), bundle.scorer.primary)] if is_sweep else []
    if brief and is_sweep:
        return tables
    if len(comparisons) == 1:
        fewest = bundle.scorer.rules.promotion.min_tasks if brief else 0
        shown = largest_segments(comparisons[0], _MOST_PER_SPLIT, fewest)
        tables.append(segment_table(bundle, comparisons[0], shown))
    else:
        tables.append(_comparisons(bundle))
    return [table for table in (*tables, score_table(bundle)) if table.rows]


def _comparisons(bundle: Bundle) -> TextTable:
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
    return TextTable("Comparisons", headers, rows, "lllrrrl")
