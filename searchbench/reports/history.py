"""A metric across many bundles."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from searchbench.bundles.bundle import SUMS, Bundle
from searchbench.core.errors import InputError, unknown
from searchbench.reports.wording import figure
from searchbench.scoring.metrics.catalogue import lower_is_better


def find_bundles(places: Sequence[Path]) -> list[Path]:
    """List bundles in the order given. A folder gives its finished bundles, by name, 2 before 10."""
    paths: list[Path] = []
    for place in places:
        inside = sorted((sums.parent for sums in place.glob(f"*/{SUMS}")), key=_natural_order)
        paths += inside or [place]
    return paths


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def means(bundle: Bundle, metric: str) -> dict[str, float | None]:
    return {name: system["metrics"].get(metric) for name, system in bundle.summary["systems"].items()}


def series(bundles: Sequence[Bundle], metric: str) -> dict[str, list[float | None]]:
    """Give each system a value for each bundle."""
    scored = {
        name
        for bundle in bundles
        for system in bundle.summary["systems"].values()
        for name in system["metrics"]
    }
    if metric not in scored:
        raise InputError(f"no bundle has it: {unknown('metric', metric, scored)}")
    columns = [means(bundle, metric) for bundle in bundles]
    return {name: [column.get(name) for column in columns] for column in columns for name in column}


def losses(before: Bundle, after: Bundle, metric: str, tolerance: float) -> Iterator[str]:
    """Describe each system that got worse. Refuse bundles that cannot be compared, so no gate passes."""
    if before.summary["tasks"]["digest"] != after.summary["tasks"]["digest"]:
        raise InputError(f"{before.path} and {after.path} have different tasks")
    old, new = means(before, metric), means(after, metric)
    shared = {name: value for name, value in old.items() if name in new and value is not None}
    if not shared:
        raise InputError(f"{before.path} and {after.path} share no system that has {metric}")
    sign = -1 if lower_is_better(metric) else 1
    for name, was in shared.items():
        if (now := new[name]) is None or sign * (was - now) > tolerance + 1e-9:
            yield f"{name}: {metric} went from {figure(metric, was)} to {figure(metric, now)}"
