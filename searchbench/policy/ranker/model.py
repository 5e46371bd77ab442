"""A softmax over a weighted sum of signals. The same model ranks files, and the windows of one file."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from searchbench.core.graph import Floats

Table = Mapping[str, Floats]
"""By signal, a value for each of the items that compete."""

TRAIT = "is."
"""Signals with this prefix describe an item and ignore the issue. They may count for or against it."""

_RANK_SCALE = 3


def features(signal: str, values: Floats) -> Floats:
    """Two rows: each value over the best, and its log rank. Both ignore the size of the repository."""
    if signal.startswith(TRAIT):
        return values[None]
    rank = len(values) - np.searchsorted(np.sort(values), values)
    return np.array([values / (values.max() or 1), np.log(len(values) / rank) / _RANK_SCALE])


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())


@dataclass(frozen=True)
class Model:
    """By signal, a weight for each of its features. A signal that is not listed counts for nothing."""

    weights: Mapping[str, tuple[float, ...]]

    def contributions(self, table: Table) -> dict[str, Floats]:
        return {
            signal: np.array(self.weights[signal]) @ features(signal, values)
            for signal, values in table.items()
            if signal in self.weights
        }

    def probabilities(self, table: Table) -> Floats:
        nothing = np.zeros(len(next(iter(table.values()))))
        return softmax(sum(self.contributions(table).values(), nothing))
