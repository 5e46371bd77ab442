"""A softmax over weighted signals, with one small hidden layer. It ranks files, and the windows of a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from searchbench.core.graph import Floats

Table = Mapping[str, Floats]
"""By signal, a value for each of the items that compete."""

TRAIT = "is."
"""Signals with this prefix describe an item and ignore the issue."""

_LAST_RANK = 80


def features(table: Table, signals: Sequence[str]) -> Floats:
    """A row for each item. A value counts by its rank and its share of the best, not by its size."""
    size = len(next(iter(table.values())))
    values = np.array([table.get(signal, np.zeros(size)) for signal in signals], float).reshape(
        len(signals), size
    )
    # Rounded, so that sums which differ only in their order of addition tie.
    best = values.max(axis=1, keepdims=True)
    shares = (values / np.where(best, best, 1)).round(9)
    order = np.argsort(shares, axis=1)
    rising = np.diff(np.take_along_axis(shares, order, 1), prepend=-np.inf) > 0
    lower = np.empty_like(order)
    np.put_along_axis(lower, order, np.maximum.accumulate(rising * np.arange(size), axis=1), 1)
    ranked = (shares / 2 + np.log(_LAST_RANK / np.minimum(size - lower, _LAST_RANK)) / 3) * (shares > 0)
    is_trait = np.array([signal.startswith(TRAIT) for signal in signals], bool)[:, None]
    return np.ascontiguousarray(np.where(is_trait, values - values.mean(axis=1, keepdims=True), ranked).T)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


@dataclass(frozen=True)
class SoftmaxModel:
    """A signal's first weight adds to the score; the others feed the hidden units, which have a `bias` and an
    `output` weight each. A signal that is not listed counts for nothing.
    """

    signals: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    bias: tuple[float, ...] = ()
    output: tuple[float, ...] = ()

    @cached_property
    def _weights(self) -> Floats:
        return np.array(list(self.signals.values())).reshape(len(self.signals), 1 + len(self.bias))

    def _scores(self, sums: Floats) -> Floats:
        return np.asarray(sums[..., 0] + np.tanh(sums[..., 1:] + self.bias) @ np.array(self.output))

    def probabilities(self, table: Table) -> Floats:
        return softmax(self._scores(features(table, list(self.signals)) @ self._weights))

    def contributions(self, table: Table, rows: Sequence[int]) -> dict[str, Floats]:
        """By signal, what the score of each of these items would lose without it."""
        matrix = features(table, list(self.signals))[list(rows)]
        sums = matrix @ self._weights
        without = sums - matrix.T[:, :, None] * self._weights[:, None, :]
        return dict(zip(self.signals, self._scores(sums) - self._scores(without), strict=True))
