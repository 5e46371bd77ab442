"""A comparison's larger segments as a table for the terminal."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.terminal import line, table
from searchbench.reports.timing import segment_time_ratios
from searchbench.reports.wording import UNKNOWN, figure

_FEWEST_TASKS = 10
_MOST_PER_SPLIT = 4
_LONGEST_NAME = 26
_PREFIXES = {"issue": "issue: ", "dispersion": "gold: ", "tool": "tool ", "tag": "tag: "}


def segment_table(bundle: Bundle, comparison: dict[str, Any]) -> Iterator[RenderableType]:
    shown = [
        segment
        for _, split in groupby(comparison["segments"], key=lambda segment: segment["by"])
        for segment in list(split)[:_MOST_PER_SPLIT]
        if segment["tasks"] >= _FEWEST_TASKS
    ]
    if not shown:
        return
    metric, times = comparison["metric"], segment_time_ratios(bundle, comparison)
    columns = {
        "segment": [_label(each) for each in shown],
        "tasks": [f"{each['tasks']:,}{'*' if each['small'] else ' '}" for each in shown],
        metric: [" to ".join(figure(metric, each[s]) for s in ("incumbent", "challenger")) for each in shown],
        "difference [95%]": [wording.change(metric, each["difference"]) for each in shown],
        "tokens": [wording.times((each["token_ratio"] or {}).get("ratio")) for each in shown],
        "cost": [wording.times((each["cost_ratio"] or {}).get("ratio")) for each in shown],
        "time": [wording.times(times.get((each["by"], each["name"]))) for each in shown],
    }
    columns = {header: cells for header, cells in columns.items() if set(cells) != {UNKNOWN}}
    yield table(list(columns), zip(*columns.values(), strict=True), "l" + "r" * (len(columns) - 1))
    if footnote := " ".join(_footnotes(bundle, comparison, shown)):
        yield line(footnote, "dim")
    yield line()


def _label(segment: dict[str, Any]) -> str:
    name = _PREFIXES.get(segment["by"], "") + str(segment["name"])
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."


def _footnotes(bundle: Bundle, comparison: dict[str, Any], shown: list[dict[str, Any]]) -> Iterator[str]:
    if any(segment["small"] for segment in shown):
        yield f"* Under {bundle.scorer.rules.promotion.min_tasks} tasks: a hint only."
    if hidden := len(comparison["segments"]) - len(shown):
        yield f"{hidden} more in summary.json."
    burden = comparison["burden"]
    if burden and burden["heavy_tasks"] and burden["saving_correlation"] is not None:
        yield f"Burden against saving: r = {burden['saving_correlation']:+.2f}."
