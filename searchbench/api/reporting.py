"""Later reports of a finished bundle, which go outside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from searchbench.bundles.bundle import Bundle, chosen_systems
from searchbench.bundles.destinations import check_destination
from searchbench.core.errors import InputError
from searchbench.core.folders import write_atomically
from searchbench.reports.charts.canvas import Chart
from searchbench.reports.page.document import MARK, report_page
from searchbench.tasks.loading import select_tasks

_HEAD_BYTES = 400


def write_page(
    bundle: Bundle, out: Path | None = None, systems: Sequence[str] = (), only: Path | None = None
) -> Path:
    """By default beside the bundle. `only` is a file of the ids to replay."""
    chosen_systems(bundle, *systems)
    folder = bundle.path.resolve() if bundle.path.name in ("", "..") else bundle.path
    out = out or folder.with_name(f"{folder.name}-report.html")
    _refuse_to_damage(out, MARK)
    tasks = [task.instance_id for task in select_tasks(list(bundle.tasks.values()), only, None)]
    write_atomically(out, report_page(bundle, systems, tasks if only else None))
    return out


def write_charts(drawn: Mapping[Path, Chart]) -> None:
    for path in drawn:
        _refuse_to_damage(path, b'<svg class="chart"')
    for path, chart in drawn.items():
        write_atomically(path, chart.document().encode())


def _refuse_to_damage(path: Path, mark: bytes) -> None:
    """Only an earlier report, which has `mark` near its start, is ever replaced."""
    check_destination(path)
    if path.is_file():
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        if not head or mark in head:
            return
    if path.exists():
        raise InputError(f"{path} exists and is not a SearchBench report. Remove it, or write elsewhere.")
