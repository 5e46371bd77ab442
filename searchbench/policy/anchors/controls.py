"""Anchors that know nothing of the bug. A score that they can win measures nothing."""

import random
from dataclasses import dataclass

from searchbench.index.index import Index
from searchbench.policy.anchors.ranking import best_positions
from searchbench.policy.parts import Candidate


@dataclass(frozen=True)
class RandomAnchor:
    """Source files at random. The issue only seeds the draw, so that tasks differ and runs repeat."""

    seed: int = 0
    top: int = 20

    def propose(self, query: str, index: Index) -> list[Candidate]:
        sources = [file for file, kept in zip(index.files, index.graph.is_source, strict=True) if kept]
        drawn = random.Random(f"{self.seed} {query}").sample(sources, min(self.top, len(sources)))
        return [Candidate(file, 1 / rank, "drawn at random") for rank, file in enumerate(drawn, 1)]


@dataclass(frozen=True)
class HubAnchor:
    """The best-connected source files."""

    top: int = 20

    def propose(self, query: str, index: Index) -> list[Candidate]:
        degrees = (index.graph.degrees * index.graph.is_source).astype(float)
        return [
            Candidate(index.files[number], degrees[number], f"linked to {degrees[number]:.0f} files")
            for number in best_positions(degrees, self.top)
        ]
