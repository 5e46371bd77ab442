"""Anchors that rank the best files again, by how much their likeliest window resembles the issue."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from searchbench.core.graph import Floats
from searchbench.index.index import Index
from searchbench.index.terms import term_hashes
from searchbench.inputs.settings import Count, NotNegative
from searchbench.policy.parts import Candidate
from searchbench.policy.ranker.model import softmax
from searchbench.policy.ranker.onnx import load_model
from searchbench.policy.ranker.parts import RankerAnchor
from searchbench.policy.ranker.signals.issue import Issue
from searchbench.policy.ranker.signals.windows import WINDOW_LINES
from searchbench.policy.snippets import open_snippet

Likeness = Callable[[str, Sequence[str]], Floats]
"""For a query, a score for each text."""


class SecondOpinion:
    """Adds `strength` times the standardised likeness to the log probability of the top `files`."""

    def __init__(self, likeness: Likeness, files: int, strength: float, weights: Path | None) -> None:
        self._likeness = likeness
        self._files = files
        self._strength = strength
        self._ranker = RankerAnchor(weights)

    def propose(self, query: str, index: Index) -> list[Candidate]:
        candidates = self._ranker.propose(query, index)
        judged, rest = candidates[: self._files], candidates[self._files :]
        if len(judged) < 2:
            return candidates
        issue = Issue.parse(query)
        texts = [open_snippet(candidate, query, index, WINDOW_LINES).text for candidate in judged]
        likeness = self._likeness(f"{issue.title}\n{issue.prose}\n{issue.code}", texts)
        before = np.array([candidate.score for candidate in judged])
        shift = self._strength * (likeness - likeness.mean()) / (likeness.std() or 1)
        after = softmax(np.log(before) + shift) * before.sum()
        ranks = np.argsort(np.argsort(-likeness, kind="stable")) + 1
        return [*map(_revised, judged, after.tolist(), ranks.tolist()), *rest]


def _revised(candidate: Candidate, chance: float, rank: int) -> Candidate:
    place = candidate.place_probability and candidate.place_probability * chance / candidate.score
    reason = f"{candidate.reason}; number {rank} by likeness to the issue"
    return replace(candidate, score=chance, probability=chance, place_probability=place, reason=reason)


class OnnxAnchor(SecondOpinion):
    """An embedding or reranking model: `model` names it on the Hugging Face hub, unless `folder` holds it."""

    def __init__(
        self,
        model: str = "Xenova/all-MiniLM-L6-v2",
        folder: Path | None = None,
        model_file: str = "onnx/model.onnx",
        max_tokens: Count = 256,
        files: Count = 8,
        strength: NotNegative = 0.3,
        weights: Path | None = None,
    ) -> None:
        super().__init__(
            load_model(folder or model, model_file, max_tokens).likeness, files, strength, weights
        )


class HashedEmbeddingAnchor(SecondOpinion):
    """The control for `onnx`: vectors of hashed terms, which know nothing of meaning."""

    def __init__(
        self,
        dimensions: Count = 384,
        files: Count = 8,
        strength: NotNegative = 0.3,
        weights: Path | None = None,
    ) -> None:
        self._dimensions = dimensions
        super().__init__(self._cosines, files, strength, weights)

    def _cosines(self, query: str, texts: Sequence[str]) -> Floats:
        return np.array([self._vector(text) for text in texts]) @ self._vector(query)

    def _vector(self, text: str) -> Floats:
        terms, counts = np.unique(term_hashes(text), return_counts=True)
        signed = np.where(terms >> 31, -1, 1) * np.log1p(counts)
        vector = np.bincount(terms % self._dimensions, signed, self._dimensions)
        return vector / (np.linalg.norm(vector) or 1)
