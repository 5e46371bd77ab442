"""Every signal weighed at once: the chance that the fix changes each file, and why."""

from pathlib import Path

import numpy as np

from searchbench.core.graph import Floats
from searchbench.index.index import Index
from searchbench.policy.parts import Candidate
from searchbench.policy.ranker.places import likely_places
from searchbench.policy.ranker.signals.gather import Gathered, gather
from searchbench.policy.ranker.weights import read_weights

_REASONS = 3
_CLARITY = {"frame": 6, "named": 3, "quoted": 3, "cited-commit": 3, "definition": 2, "name": 2, "commits": 2}
"""By family of signals, how much more a reason tells a reader than its weight says."""
_FILES_READ = 8
_WORTH_READING = 0.01


class RankerAnchor:
    """`weights` is a file that `tune --fit` wrote. A candidate's score is its probability."""

    def __init__(self, weights: Path | None = None, top: int = 20) -> None:
        self._weights = read_weights(weights)
        self._top = top

    def propose(self, query: str, index: Index) -> list[Candidate]:
        gathered = gather(query, index)
        if not gathered.shortlist:
            return []
        model = self._weights.files if gathered.has_history else self._weights.files_without_history
        chances, contributions = model.probabilities(gathered.table), model.contributions(gathered.table)
        candidates = []
        for rank, row in enumerate(np.argsort(-chances, kind="stable")[: self._top].tolist()):
            chance, reason = float(chances[row]), _reason(gathered, contributions, row)
            file = Candidate(index.files[gathered.shortlist[row]], chance, reason, probability=chance)
            if rank < _FILES_READ and chance >= _WORTH_READING:
                file = likely_places(file, gathered, self._weights.windows, 1)[0]
            candidates.append(file)
        return candidates


def _reason(gathered: Gathered, contributions: dict[str, Floats], row: int) -> str:
    """The signals that lift the file most, one of each family."""
    families = {signal: signal.partition(".")[0] for signal in contributions}
    lift = {
        signal: values[row] * _CLARITY.get(families[signal], 1) for signal, values in contributions.items()
    }
    reasons: dict[str, str] = {}
    for signal in sorted(lift, key=lambda signal: -lift[signal]):
        if families[signal] not in reasons and lift[signal] > 0:
            reason = gathered.case.reason(signal, gathered.shortlist[row])
            if reason and reason not in reasons.values():
                reasons[families[signal]] = reason
        if len(reasons) == _REASONS:
            break
    return "; ".join(reasons.values()) or "little else matches the issue"
