"""Several anchors as one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from searchbench.index.index import Index
from searchbench.policy.parts import Anchor, Candidate


@dataclass(frozen=True)
class Blend:
    """A file's score is the weighted sum of its best score from each anchor, over that anchor's best.

    Where an anchor is calibrated, scores stay in its units, so a stopping rule reads them as before.
    """

    weighted: Sequence[tuple[Anchor, float]]

    def propose(self, query: str, index: Index) -> list[Candidate]:
        votes: dict[str, list[Candidate]] = defaultdict(list)
        proposals = [
            (found, weight) for anchor, weight in self.weighted if (found := anchor.propose(query, index))
        ]
        unit = max((candidate.probability or 0 for found, _ in proposals for candidate in found), default=0)
        if unit and len(proposals) == 1:
            return list(proposals[0][0])
        for found, weight in proposals:
            proposed = sorted(found, key=lambda candidate: candidate.score)
            scale = weight * (unit or 1) / (abs(proposed[-1].score) or 1)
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
                    remembered=any(c.remembered for c in ranked),
                )
            )
        return blended
