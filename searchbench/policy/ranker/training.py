"""Fitting a model to examples, by the likelihood of the right items in each list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from searchbench.core.errors import import_extra
from searchbench.core.graph import Floats, Mask
from searchbench.policy.ranker.model import TRAIT, SoftmaxModel, Table, features

_ANY_RIGHT = 0.5
"""The share of the loss that is content with any one right item. The rest wants them all."""
_STEPS = 60
_DIGITS = 3


@dataclass(frozen=True, eq=False)
class Example:
    table: Table
    is_right: Mask
    weight: float = 1.0


def train(examples: Sequence[Example], units: int = 4, members: int = 8, pull: float = 4.0) -> SoftmaxModel:
    """The mean of `members` networks of `units` hidden units, each from its own seed. `pull` is towards 0."""
    lists = _Lists(examples)
    zero = np.zeros((len(lists.signals) + 2, 1 + units))
    fitted = []
    for seed in range(members):
        start = np.random.RandomState(seed).normal(0, 0.15, zero.shape)
        start[:, 0] = start[-2] = 0
        fitted.append(lists.descend(start, zero, pull))
    direct = np.mean([member[:, :1] for member in fitted], axis=0)
    joined = np.hstack([direct, *(member[:, 1:] for member in fitted)])
    joined[-1] /= members
    return lists.model_of(joined)


def refine(examples: Sequence[Example], model: SoftmaxModel, pull: float) -> SoftmaxModel:
    """`model`, moved as far as the examples outweigh `pull`."""
    if not any(example.is_right.any() for example in examples):
        return model
    lists = _Lists(examples)
    start = lists.parameters_of(model)
    return lists.model_of(lists.descend(start, start, pull))


class _Lists:
    """Examples as one matrix, centred so that descent is quick.

    Parameters have a row for each signal, then the bias and the output; column 0 holds the direct weights.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        examples = [example for example in examples if example.is_right.any()]
        self.signals = sorted(examples[0].table)
        self._matrix = np.vstack([features(each.table, self.signals).astype(np.float32) for each in examples])
        self._centre = self._matrix.mean(axis=0, dtype=float)
        self._matrix -= self._centre
        sizes = [len(example.is_right) for example in examples]
        self._starts, self._list = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
        self._right = np.flatnonzero(np.concatenate([example.is_right for example in examples]))
        self._counts = np.array([example.weight for example in examples])

    def parameters_of(self, model: SoftmaxModel) -> Floats:
        unknown = [0.0] * (1 + len(model.bias))
        rows = [model.signals.get(signal, unknown) for signal in self.signals]
        parameters = np.array([*rows, (0, *model.bias), (0, *model.output)], dtype=float)
        parameters[-2] += self._centre @ parameters[:-2]
        return parameters

    def model_of(self, parameters: Floats) -> SoftmaxModel:
        weights, bias, output = parameters[:-2], parameters[-2], parameters[-1]
        rows = [*weights, (bias - self._centre @ weights)[1:], output[1:]]
        *signals, biases, outputs = (tuple((row.round(_DIGITS) + 0.0).tolist()) for row in rows)
        return SoftmaxModel(dict(zip(self.signals, signals, strict=True)), biases, outputs)

    def descend(self, start: Floats, origin: Floats, pull: float) -> Floats:
        stiffness = np.full(start.shape, float(pull))
        stiffness[:, 0] *= 2
        stiffness[-2] /= 10

        def penalised(flat: Floats) -> tuple[float, Floats]:
            moved = flat.reshape(start.shape) - origin
            loss, slope = self._loss(flat.reshape(start.shape))
            return loss + float((stiffness * moved**2).sum()) / 2, (slope + stiffness * moved).ravel()

        # Directly, evidence never counts against an item.
        lowest = np.full(start.shape, -np.inf)
        lowest[:-2, 0] = [-np.inf if signal.startswith(TRAIT) else 0 for signal in self.signals]
        bounds = [(low, None) for low in lowest.ravel()]
        minimize = import_extra("scipy.optimize", "train").minimize
        found = minimize(penalised, start.ravel(), jac=True, bounds=bounds, options={"maxiter": _STEPS})
        return np.asarray(found.x).reshape(start.shape)

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        narrow = parameters.astype(np.float32)
        sums, output = narrow[:-2].T @ self._matrix.T, narrow[-1, 1:]
        hidden = np.tanh(sums[1:] + narrow[-2, 1:, None])
        loss, by_score = self._surprise((sums[0] + output @ hidden).astype(float))
        by_sum = np.vstack([by_score, by_score * output[:, None] * (1 - hidden**2)])
        slope = np.vstack([(by_sum @ self._matrix).T, by_sum.sum(axis=1), [0, *hidden @ by_score]])
        return loss, slope

    def _surprise(self, scores: Floats) -> tuple[float, NDArray[np.float32]]:
        odds = np.exp(scores - np.maximum.reduceat(scores, self._starts)[self._list]) + 1e-300
        chance = odds / np.add.reduceat(odds, self._starts)[self._list]
        owner, own = self._list[self._right], chance[self._right]
        any_right, even = np.bincount(owner, own)[owner], 1 / np.bincount(owner)[owner]
        surprise = -even * (_ANY_RIGHT * np.log(any_right) + (1 - _ANY_RIGHT) * np.log(own))
        chance[self._right] -= _ANY_RIGHT * own / any_right + (1 - _ANY_RIGHT) * even
        return float(self._counts[owner] @ surprise), (self._counts[self._list] * chance).astype(np.float32)
