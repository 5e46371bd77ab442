"""A bundle's result as one table, a verdict and the next command."""

from collections import Counter
from collections.abc import Iterator

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.findings import notes
from searchbench.reports.tables.comparisons import largest_segments, segment_table
from searchbench.reports.tables.scores import MOST_NARROW_ROWS, score_table
from searchbench.reports.terminal import drawn, line
from searchbench.scoring.results import Comparison, Segment

_VERDICT_STYLES = {
    "promote": "bold green",
    "reject": "bold red",
    "invalid": "bold red",
    "hold": "bold yellow",
}
_FEWEST_SEGMENT_TASKS = 10
_MOST_PER_SPLIT = 4


def scoreboard(bundle: Bundle) -> Iterator[RenderableType]:
    summary, comparisons = bundle.summary, bundle.summary["comparisons"]
    tasks = wording.count(summary["tasks"]["scored"], "task")
    yield line(f"{tasks} of {bundle.manifest.task_set}, scorer {summary['scorer']}", "bold")
    yield line()
    if len(comparisons) == 1:
        yield from _segments(bundle, comparisons[0])
    yield drawn(score_table(bundle, narrow=True))
    yield line()
    yield from (line(note, "dim") for note in notes(bundle))
    yield from _verdicts(comparisons)
    yield line(f"Next: {wording.command('replay', bundle.path)}")


def _segments(bundle: Bundle, comparison: Comparison) -> Iterator[RenderableType]:
    if shown := largest_segments(comparison, _MOST_PER_SPLIT, _FEWEST_SEGMENT_TASKS):
        yield drawn(segment_table(bundle, comparison, shown, narrow=True))
        if footnote := " ".join(_footnotes(bundle, comparison, shown)):
            yield line(footnote, "dim")
        yield line()


def _footnotes(bundle: Bundle, comparison: Comparison, shown: list[Segment]) -> Iterator[str]:
    if any(segment["small"] for segment in shown):
        yield f"* Under {bundle.scorer.rules.promotion.min_tasks} tasks: a hint only."
    if hidden := len(comparison["segments"]) - len(shown):
        yield f"{hidden} more in summary.json."
    burden = comparison["burden"]
    if burden and burden["heavy_tasks"] and burden["saving_correlation"] is not None:
        yield f"Correlation of search length with tokens saved: r = {burden['saving_correlation']:+.2f}."


def _verdicts(comparisons: list[Comparison]) -> Iterator[RenderableType]:
    if len(comparisons) > MOST_NARROW_ROWS:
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
