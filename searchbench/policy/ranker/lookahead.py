"""Lookahead by the ranker: the other places in an opened file compete with the files not yet opened."""

from dataclasses import replace
from pathlib import Path

from searchbench.index.index import Index
from searchbench.policy.parts import Candidate, Progress
from searchbench.policy.ranker.places import likely_places
from searchbench.policy.ranker.signals.gather import gather
from searchbench.policy.ranker.weights import read_weights


class LikelyPlaces:
    """A further place scores `weight` times its chance, while a new file scores the chance of all of it."""

    def __init__(self, weight: float = 0.25, places: int = 30, weights: Path | None = None) -> None:
        self._weight = weight
        self._places = places
        self._model = read_weights(weights).windows

    def advance(self, query: str, index: Index, progress: Progress) -> list[Candidate]:
        *earlier, last = progress.opened
        nodes = list(progress.frontier)
        if all(node.path != last.path for node in earlier):
            for place in likely_places(last, gather(query, index), self._model, self._places):
                if place.node != last.node:
                    score = min(self._weight * (place.place_probability or 0), last.score)
                    nodes.append(replace(place, score=score, reason="another likely place in an opened file"))
        return sorted(nodes, key=lambda node: -node.score)
