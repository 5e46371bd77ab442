"""Tables of comparisons: several of them side by side, or one on each kind of task."""

from collections.abc import Sequence
from itertools import groupby

from searchbench.bundles.bundle import Bundle
from searchbench.reports.tables import TextTable
from searchbench.reports.tables.scores import seconds_by_task
from searchbench.reports.wording import change, difference, figure, p_value, shortened, times, token_change
from searchbench.scoring.results import SIDES, Comparison, Ratio, Segment
from searchbench.scoring.segments import segment_members

_LONGEST_NARROW_NAME = 26
_PREFIXES = {"issue": "issue: ", "dispersion": "gold: ", "tool": "tool ", "tag": "tag: "}


def comparison_table(comparisons: Sequence[Comparison], metric: str) -> TextTable:
    columns = {
        "challenger": [each["challenger"] for each in comparisons],
        "against": [each["incumbent"] for each in comparisons],
        "verdict": [each["verdict"] for each in comparisons],
        **{f"{name} [95%]": [difference(name, each) for each in comparisons] for name in (metric, "tokens")},
        "corrected p": [p_value(each["p"]) for each in comparisons],
        "reading": [each["reading"]["finding"] for each in comparisons],
    }
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return TextTable("Comparisons", list(columns), rows, "lll".ljust(len(columns) - 1, "r") + "l")


def largest_segments(comparison: Comparison, per_split: int, fewest_tasks: int) -> list[Segment]:
    splits = (list(split) for _, split in groupby(comparison["segments"], key=lambda segment: segment["by"]))
    return [each for split in splits for each in split[:per_split] if each["tasks"] >= fewest_tasks]


def segment_table(
    bundle: Bundle, comparison: Comparison, shown: Sequence[Segment], *, narrow: bool = False
) -> TextTable:
    """Build the table. `narrow` cuts names, drops the intervals of ratios and stars small segments."""
    metric, seconds = comparison["metric"], _time_ratios(bundle, comparison)
    columns = {
        "segment": [_name(each, narrow) for each in shown],
        "tasks": [_size(each, narrow) for each in shown],
        metric: [" to ".join(figure(metric, each[side]) for side in SIDES) for each in shown],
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


def _ratio(ratio: Ratio | None, narrow: bool) -> str:
    return times(ratio["ratio"]) if ratio and narrow else token_change(ratio)


def _time_ratios(bundle: Bundle, comparison: Comparison) -> dict[tuple[str, str], float]:
    """The challenger's search time over the incumbent's, by a segment's `by` and `name`."""
    seconds = seconds_by_task(bundle)
    names = comparison["incumbent"], comparison["challenger"]
    before, after = (seconds.get(name, {}) for name in names)
    incumbent, challenger = ([row for row in bundle.runs if row["system"] == name] for name in names)
    ratios = {}
    for key, ids in segment_members(bundle.tasks, incumbent, challenger, bundle.scorer.rules.burden).items():
        timed = [task for task in ids if task in before and task in after]
        if total := sum(before[task] for task in timed):
            ratios[key] = sum(after[task] for task in timed) / total
    return ratios
