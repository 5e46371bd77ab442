"""A sweep's settings."""

from collections.abc import Sequence

from searchbench.experiments.tuning.selection import Outcome
from searchbench.reports.tables.table import TextTable
from searchbench.reports.wording import UNKNOWN, figure


def settings_table(outcomes: Sequence[Outcome], metric: str) -> TextTable:
    """`outcomes` has the winner first."""
    rows = [
        [
            each.setting,
            figure(metric, each.train),
            figure(metric, each.validation),
            UNKNOWN if each.gap is None else f"{each.gap:.0%}",
            figure("tokens", each.tokens),
            "rejected" if each.rejected else "" if place else "chosen",
            str(each),
        ]
        for place, each in enumerate(outcomes)
    ]
    headers = ["setting", "train", "validation", "gap", "mean tokens", "", "values"]
    return TextTable("Settings", headers, rows, "lrrrrll")
