"""Later reports of a finished bundle, which go outside it."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from searchbench.bundles.bundle import SUMS, Bundle, open_bundle
from searchbench.bundles.integrity import sums_text
from searchbench.core.errors import InputError, unknown
from searchbench.core.folders import write_atomically
from searchbench.reports.charts.gallery import charts
from searchbench.reports.page.document import MARK, report_page
from searchbench.reports.wording import command
from searchbench.tasks.loading import select_tasks

_HEAD_BYTES = 400


def open_unchanged(path: Path) -> Bundle:
    """A report repeats the stored scores, so it refuses those that are not the ones that were sealed."""
    bundle = open_bundle(path)
    sums = bundle.read(SUMS)
    for name in ("manifest.json", "runs.jsonl", "summary.json"):
        if sums_text({name: hashlib.sha256(bundle.read(name)).hexdigest()}) not in sums:
            raise InputError(
                f"{path / name}: changed since the bundle was finished. Run: {command('verify', path)}"
            )
    return bundle


def write_page(
    bundle: Bundle, out: Path | None = None, systems: Sequence[str] = (), only: Path | None = None
) -> Path:
    """By default beside the bundle. `only` is a file of the ids to replay."""
    for system in systems:
        if system not in bundle.manifest.systems:
            raise InputError(f"{bundle.path}: {unknown('system', system, bundle.manifest.systems)}")
    folder = bundle.path.resolve() if bundle.path.name in ("", "..") else bundle.path
    out = out or folder.with_name(f"{folder.name}-report.html")
    _refuse_to_damage(out, MARK)
    tasks = [task.instance_id for task in select_tasks(list(bundle.tasks.values()), only, None)]
    write_atomically(out, report_page(bundle, systems, tasks if only else None))
    return out


def write_charts(bundle: Bundle, folder: Path) -> list[Path]:
    documents = {folder / f"{name}.svg": chart.document() for name, chart in charts(bundle).items()}
    for path in documents:
        _refuse_to_damage(path, b'<svg class="chart"')
    for path, document in documents.items():
        write_atomically(path, document.encode())
    return list(documents)


def _refuse_to_damage(path: Path, mark: bytes) -> None:
    """Only an earlier report, which has `mark` near its start, is ever replaced."""
    for parent in path.resolve().parents:
        if (holder := Bundle(parent)).has("manifest.json") and holder.is_complete:
            raise InputError(
                f"{path} is inside a finished bundle, which is never rewritten. Write elsewhere."
            )
    if path.is_file():
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        if not head or mark in head:
            return
    if path.exists():
        raise InputError(f"{path} exists and is not a SearchBench report. Remove it, or write elsewhere.")
