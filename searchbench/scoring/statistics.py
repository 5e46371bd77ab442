"""Seeded paired statistics: the same rows always give the same figures."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from searchbench.core.graph import Floats

_SEED = 20_000
_RESAMPLES = 4000
_FLIPS = 20_000
_MOST_EXACT = 14
_CELLS_AT_ONCE = 2_000_000


def _generator() -> np.random.RandomState:
    """The legacy generator, as numpy promises that its streams never change."""
    return np.random.RandomState(_SEED)


def _batches(total: int, width: int) -> Iterator[int]:
    size = max(_CELLS_AT_ONCE // width, 1)
    return (min(size, total - start) for start in range(0, total, size))


def sign_flip_p(differences: Floats) -> float:
    """Two-sided: how often random signs give a sum at least this far from 0. 1 with no difference."""
    nonzero = differences[differences != 0]
    observed = abs(nonzero.sum()) - 1e-9
    if len(nonzero) <= _MOST_EXACT:
        signs = np.array(list(product((-1, 1), repeat=len(nonzero))))
        return float(np.mean(np.abs(signs @ nonzero) >= observed))
    sizes, counts = np.unique(np.abs(nonzero), return_counts=True)
    generator, extreme = _generator(), 0
    for batch in _batches(_FLIPS, len(sizes)):
        positive = generator.binomial(counts, 0.5, (batch, len(sizes)))
        extreme += int(np.sum(np.abs((2 * positive - counts) @ sizes) >= observed))
    return (extreme + 1) / (_FLIPS + 1)


def _resampled_sums(rows: Floats) -> Floats:
    """Column sums of each bootstrap resample of the rows."""
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    generator, size = _generator(), len(rows)
    if len(distinct) * 10 < size:
        return generator.multinomial(size, counts / size, _RESAMPLES) @ distinct
    picks = (generator.randint(0, size, (batch, size), np.int32) for batch in _batches(_RESAMPLES, size))
    return np.concatenate([np.stack([column[pick].sum(1) for column in rows.T], 1) for pick in picks])


def _bounds(estimates: Floats) -> tuple[float, float]:
    low, high = np.percentile(estimates, [2.5, 97.5])
    return float(low), float(high)


def mean_interval(values: Floats) -> tuple[float, float] | None:
    """The 95% percentile bootstrap interval. None for fewer than two values."""
    return _bounds(_resampled_sums(values[:, None])[:, 0] / len(values)) if len(values) > 1 else None


def ratio_interval(numerators: Floats, denominators: Floats) -> tuple[float, float] | None:
    """The same for the ratio of two paired sums. None where a resample could divide by 0."""
    if len(numerators) < 2:
        return None
    sums = _resampled_sums(np.column_stack([numerators, denominators]))
    return _bounds(sums[:, 0] / sums[:, 1]) if sums[:, 1].all() else None


def holm(p_values: Sequence[float]) -> list[float]:
    """p-values corrected for having made several comparisons."""
    corrected, floor = [1.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, p_values[position] * (len(p_values) - rank)))
        corrected[position] = floor
    return corrected


def tasks_to_detect(gain: float, deviation: float) -> int:
    """Tasks needed to see `gain` at p < 0.05 four times in five, given the paired standard deviation."""
    return int(np.ceil(((1.96 + 0.84) * deviation / gain) ** 2))
