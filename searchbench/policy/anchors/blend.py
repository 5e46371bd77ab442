"""Several anchors as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from searchbench.index.index import Index
from searchbench.policy.parts import Anchor, Candidate


@dataclass(frozen=True)
class Blend:
    """A file's score is the weighted sum of its best score from each anchor, over that anchor's best."""

    weighted: Sequence[tuple[Anchor, float]]

    def propose(self, query: str, index: Index) -> list[Candidate]:
        votes: dict[str, list[Candidate]] = defaultdict(list)
        for anchor, weight in self.weighted:
            proposed = sorted(anchor.propose(query, index), key=lambda candidate: candidate.score)
            scale = weight / (abs(proposed[-1].score) or 1) if proposed else 0
            for file, best in {candidate.path: candidate for candidate in proposed}.items():
                votes[file].append(replace(best, score=best.score * scale))
        blended = []
        for file in sorted(votes):
            ranked = sorted(votes[file], key=lambda candidate: -candidate.score)
            reason = "; ".join(candidate.reason for candidate in ranked)
            blended.append(
                replace(
                    ranked[0],
                    score=sum(c.score for c in ranked),
                    reason=reason,
                    probability=None,
                    place_probability=None,
                )
            )
        return blended
