"""Memory as a policy's anchor."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from searchbench.index.index import Index
from searchbench.policy.memory.recall import Recalled, RecallWeights, recall
from searchbench.policy.memory.store import read_lessons
from searchbench.policy.parts import Candidate


@dataclass(frozen=True)
class MemoryAnchor(RecallWeights):
    """The files that fixed similar issues. Each lesson shares its score among its files."""

    store: Path = field(kw_only=True)

    def recalled(self, query: str, index: Index) -> list[Recalled]:
        return recall(read_lessons(self.store), query, index, self)

    def propose(self, query: str, index: Index) -> list[Candidate]:
        scores: dict[str, float] = defaultdict(float)
        reasons: dict[str, str] = {}
        for lesson, files, score, signals in self.recalled(query, index):
            for file in filter(index.facts.__contains__, files):
                scores[file] += score / len(files)
                reasons.setdefault(
                    file, f"remembered from {lesson.id} (similarity {signals['similarity']:.2f})"
                )
        return [
            Candidate(file, score, reasons[file], remembered=True)
            for file, score in scores.items()
            if score > 0
        ]
