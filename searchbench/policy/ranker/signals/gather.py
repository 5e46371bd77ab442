"""All the signals for one issue, and the shortlist of files that they are worth weighing for."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from searchbench.index.history import History, history_of
from searchbench.index.index import Index, per_index
from searchbench.policy.anchors.ranking import best_positions
from searchbench.policy.ranker.signals.case import Case, relative
from searchbench.policy.ranker.signals.links import add_link_signals
from searchbench.policy.ranker.signals.mentions import add_mention_signals
from searchbench.policy.ranker.signals.past import add_history_signals
from searchbench.policy.ranker.signals.priors import add_priors
from searchbench.policy.ranker.signals.text import add_text_signals
from searchbench.policy.ranker.signals.windows import windows_of

SHORTLIST = 80
_SHORTLIST_VOTES = {
    "text.whole": 2.0,
    "text.title": 1.0,
    "definition.whole": 1.0,
    "definition.combined": 1.0,
    "name.whole": 0.5,
    "file-name.whole": 0.5,
    "commits.whole": 1.0,
    "commits.share-title": 0.5,
    "changes-with.tests": 0.5,
    "churn.fixes": 0.5,
    "named.path": 2.0,
    "frame.any": 1.0,
    "quoted.error": 0.5,
}


class Gathered:
    """`table` has each signal for the files of `shortlist`. `windows` takes a file's number."""

    def __init__(self, case: Case, shortlist: list[int], has_history: bool) -> None:
        self.case = case
        self.shortlist = shortlist
        self.has_history = has_history
        self.table = {name: values[shortlist] for name, values in case.files.items()}
        self.windows = cache(partial(windows_of, case))


def gather(query: str, index: Index) -> Gathered:
    """Remembered, so that policies that differ only in their parameters share the work."""
    return _gatherer(index)(query)


@per_index
def _gatherer(index: Index) -> Callable[[str], Gathered]:
    return lru_cache(maxsize=4)(lambda query: gather_with(query, index, history_of(index)))


def gather_with(query: str, index: Index, history: History) -> Gathered:
    case = Case(query, index)
    add_text_signals(case)
    add_mention_signals(case)
    add_history_signals(case, history)
    add_link_signals(case, history)
    add_priors(case)
    votes = np.sum([weight * relative(case.files[name]) for name, weight in _SHORTLIST_VOTES.items()], axis=0)
    votes *= 0.5 + 0.5 * index.graph.is_source
    return Gathered(case, best_positions(votes, SHORTLIST), len(history) > 0)
