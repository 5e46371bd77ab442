"""Which systems lead, and which to show where a bundle has more than there is room for."""

from functools import lru_cache

from searchbench.bundles.bundle import Bundle
from searchbench.experiments.tuning.selection import ranked_outcomes
from searchbench.scoring.metrics.catalogue import lower_is_better


@lru_cache(maxsize=1)
def ranked_systems(bundle: Bundle) -> list[str]:
    """Best first on the primary metric, then cheapest first. A sweep has a ranking of its own."""
    if bundle.manifest.kind == "sweep":
        return [outcome.setting for outcome in ranked_outcomes(bundle)]
    metric = bundle.scorer.primary
    sign = 1 if lower_is_better(metric) else -1

    def standing(name: str) -> tuple[bool, float, float]:
        means = bundle.summary["systems"][name]["metrics"]
        return means.get(metric) is None, sign * (means.get(metric) or 0), means.get("tokens") or 0

    return sorted(bundle.summary["systems"], key=standing)


def shown_systems(bundle: Bundle, most: int) -> list[str]:
    """The first, which is the baseline, and the best of the rest, in the bundle's order."""
    names = list(bundle.summary["systems"])
    kept = list(dict.fromkeys([*names[:1], *ranked_systems(bundle)]))[:most]
    return [name for name in names if name in kept]
