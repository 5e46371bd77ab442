"""BM25 of the whole issue against whole files."""

from dataclasses import dataclass

import numpy as np

from searchbench.index.index import Index
from searchbench.index.languages import language_of
from searchbench.policy.anchors.ranking import best_positions
from searchbench.policy.parts import Candidate


@dataclass(frozen=True)
class LexicalAnchor:
    """Ranks files in the parsed languages; `tests` keeps tests among them and `all_text` adds the rest."""

    tests: bool = False
    all_text: bool = False
    top: int = 20

    def propose(self, query: str, index: Index) -> list[Candidate]:
        among = np.array([self.all_text or language_of(file) is not None for file in index.files], dtype=bool)
        if not self.tests:
            among &= np.array([kind != "test" for kind in index.graph.classes], dtype=bool)
        scores = index.text.file_scores(query, among)
        return [
            Candidate(index.files[number], scores[number], f"BM25 rank {rank} for the issue's text")
            for rank, number in enumerate(best_positions(scores, self.top), 1)
        ]
