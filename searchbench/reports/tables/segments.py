"""A comparison on each kind of task."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from searchbench.bundles.bundle import Bundle
from searchbench.reports.tables.table import TextTable
from searchbench.reports.timing import segment_time_ratios
from searchbench.reports.wording import change, figure, shortened, times, token_change

Segment = dict[str, Any]

_LONGEST_NARROW_NAME = 26
_PREFIXES = {"issue": "issue: ", "dispersion": "gold: ", "tool": "tool ", "tag": "tag: "}
_SIDES = ("incumbent", "challenger")


def largest_segments(comparison: dict[str, Any], per_split: int, fewest_tasks: int) -> list[Segment]:
    splits = (list(split) for _, split in groupby(comparison["segments"], key=lambda segment: segment["by"]))
    return [each for split in splits for each in split[:per_split] if each["tasks"] >= fewest_tasks]


def segment_table(
    bundle: Bundle, comparison: dict[str, Any], shown: Sequence[Segment], *, narrow: bool = False
) -> TextTable:
    """`narrow` fits a terminal: names are cut, ratios have no interval, and a star marks small segments."""
    metric, seconds = comparison["metric"], segment_time_ratios(bundle, comparison)
    columns = {
        "segment": [_name(each, narrow) for each in shown],
        "tasks": [_size(each, narrow) for each in shown],
        metric: [" to ".join(figure(metric, each[side]) for side in _SIDES) for each in shown],
        "difference [95%]": [change(metric, each["difference"]) for each in shown],
        "tokens": [_ratio(each["token_ratio"], narrow) for each in shown],
        "cost": [_ratio(each["cost_ratio"], narrow) for each in shown],
        "time": [times(seconds.get((each["by"], each["name"]))) for each in shown],
    }
    total = len(comparison["segments"])
    title = "Segments" if len(shown) == total else f"Segments, {len(shown)} of the {total:,} in summary.json"
    return TextTable.of_columns(title, columns)


def _name(segment: Segment, narrow: bool) -> str:
    name = _PREFIXES.get(segment["by"], "") + str(segment["name"])
    return shortened(name, _LONGEST_NARROW_NAME) if narrow else name


def _size(segment: Segment, narrow: bool) -> str:
    if narrow:
        return f"{segment['tasks']:,}{'*' if segment['small'] else ' '}"
    return f"{'(small) ' if segment['small'] else ''}{segment['tasks']:,}"


def _ratio(ratio: dict[str, Any] | None, narrow: bool) -> str:
    return times(ratio["ratio"]) if ratio and narrow else token_change(ratio)
