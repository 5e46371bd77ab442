"""A sweep's best settings, and its choice."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.experiments.tuning.selection import Outcome
from searchbench.experiments.tuning.sweep import BASE
from searchbench.reports.findings.notes import notes
from searchbench.reports.findings.sweep import sweep_findings
from searchbench.reports.tables.settings import settings_table
from searchbench.reports.terminal import drawn, line
from searchbench.reports.wording import count

_SETTINGS_SHOWN = 10


def sweep_report(bundle: Bundle, outcomes: Sequence[Outcome]) -> Iterator[RenderableType]:
    details, metric = bundle.manifest.details, bundle.scorer.primary
    sizes = ", ".join(f"{len(tasks):,} {split}" for split, tasks in details["splits"].items())
    yield line(f"{count(len(outcomes) - 1, 'setting')} of {details['base']}, by {metric}", "bold")
    yield line(f"Tasks of {bundle.manifest.task_set}, split by {details['split']}: {sizes}")
    yield line()
    shown = [each for place, each in enumerate(outcomes) if place < _SETTINGS_SHOWN or each.setting == BASE]
    yield drawn(settings_table(shown, metric))
    yield line()
    yield from (line(note, "dim") for note in notes(bundle))
    yield from map(line, sweep_findings(bundle, outcomes))
