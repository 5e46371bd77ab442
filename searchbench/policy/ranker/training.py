"""Fitting a model to examples, by the likelihood of the right items in each list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from searchbench.core.graph import Floats
from searchbench.policy.ranker.model import TRAIT, Model, Table, features

_PULL = 4.0
_ANY_RIGHT = 0.5
"""The share of the loss that is content with any one right item. The rest wants them all."""
_DIGITS = 3


@dataclass(frozen=True, eq=False)
class Example:
    table: Table
    is_right: NDArray[np.bool_]
    weight: float = 1.0


def train(examples: Sequence[Example], start: Model, pull: float = _PULL) -> Model:
    """Weights are pulled towards `start`. Evidence never counts against an item, so each is a reason."""
    examples = [example for example in examples if example.is_right.any()]
    if not examples:
        return start
    widths = {signal: len(features(signal, values)) for signal, values in examples[0].table.items()}
    matrix = np.hstack([np.vstack([features(s, each.table[s]) for s in widths]) for each in examples]).T
    sizes = [len(example.is_right) for example in examples]
    starts, lists = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    right = np.concatenate([example.is_right for example in examples]).astype(float)
    even = right / np.add.reduceat(right, starts)[lists]
    counts = np.array([example.weight for example in examples])[lists]
    origin = np.concatenate([start.weights.get(signal, [0.0] * width) for signal, width in widths.items()])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = matrix @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[lists]) + 1e-300
        chance = odds / np.add.reduceat(odds, starts)[lists]
        any_right = np.add.reduceat(chance * right, starts)[lists]
        surprise = -even * (_ANY_RIGHT * np.log(any_right) + (1 - _ANY_RIGHT) * np.log(chance))
        target = _ANY_RIGHT * chance * right / any_right + (1 - _ANY_RIGHT) * even
        moved = weights - origin
        return counts @ surprise + pull * moved @ moved / 2, (
            counts * (chance - target)
        ) @ matrix + pull * moved

    bounds = [(None if s.startswith(TRAIT) else 0, None) for s, width in widths.items() for _ in range(width)]
    best = minimize(loss, origin, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-11}).x
    rows = np.split(best.round(_DIGITS) + 0.0, np.cumsum(list(widths.values()))[:-1])
    return Model({signal: tuple(row.tolist()) for signal, row in zip(widths, rows, strict=True) if row.any()})
