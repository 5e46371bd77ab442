"""Ranking and set measures, for files and functions alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Ranking:
    """`gains` are the grades of the ranked items, 0 for a miss; `ideal` are those of gold, best first.

    Every measure is 0 for an empty ranking.
    """

    gains: tuple[int, ...]
    ideal: tuple[int, ...]
    any_of: bool = False

    @classmethod
    def of(cls, ranked: Sequence[str], grades: Mapping[str, int], any_of: bool) -> "Ranking":
        ideal = sorted(grades.values(), reverse=True)
        return cls(tuple(grades.get(item, 0) for item in ranked), tuple(ideal), any_of)

    @property
    def _needed(self) -> int:
        return 1 if self.any_of else len(self.ideal)

    def _hit_ranks(self, k: int) -> list[int]:
        """Where any one gold item is a full answer, further ones earn nothing."""
        return [rank for rank, gain in enumerate(self.gains[:k], 1) if gain][: self._needed]

    def accuracy(self, k: int) -> float:
        """1 if the top k hold min(k, number of gold) gold items, so it can fall as k grows."""
        return float(len(self._hit_ranks(k)) >= min(k, self._needed))

    def hit(self, k: int) -> float:
        """1 if the top k hold any gold item."""
        return float(any(self.gains[:k]))

    def precision(self, k: int) -> float:
        """Gold items in the top k, over k."""
        return sum(gain > 0 for gain in self.gains[:k]) / k if k else 0.0

    def recall(self, k: int) -> float:
        """Gold items in the top k, over the number of gold items."""
        return len(self._hit_ranks(k)) / self._needed

    def f1(self, k: int) -> float:
        """The harmonic mean of precision and recall in the top k."""
        precision, recall = self.precision(k), self.recall(k)
        return 2 * precision * recall / (precision + recall) if precision else 0.0

    def reciprocal_rank(self, k: int) -> float:
        """1 over the rank of the first gold item, or 0 if none is in the top k."""
        return next((1 / rank for rank in self._hit_ranks(k)), 0.0)

    def average_precision(self, k: int) -> float:
        """The precision at each gold item in the top k, summed, over the number of gold items."""
        return sum(found / rank for found, rank in enumerate(self._hit_ranks(k), 1)) / self._needed

    def ndcg(self, k: int) -> float:
        """The sum of grade / log2(rank + 1) in the top k, over that of the best possible order."""
        earned = sum(self.gains[rank - 1] / math.log2(rank + 1) for rank in self._hit_ranks(k))
        best = self.ideal[: min(k, self._needed)]
        return earned / sum(gain / math.log2(rank + 1) for rank, gain in enumerate(best, 1))
