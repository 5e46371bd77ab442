"""Signals from history: commits that read like the issue, and how often a file changes."""

import numpy as np

from searchbench.core.graph import Floats
from searchbench.index.history import History, citation_terms
from searchbench.policy.ranker.signals.case import Case, Reason, relative

_RECENT_COMMITS = 300


def add_history_signals(case: Case, history: History) -> None:
    messages = case.match(history.messages)
    gains, share = messages.saturated(b=0.5), history.widths**-0.5
    age = np.arange(len(history))
    for view in ("title", "prose", "whole"):
        likeness = relative(messages.total(case.weights[view] * messages.rarity, gains))
        votes = likeness**4 * share
        case.add(f"commits.{view}", history.by_file(votes), _citing(history, votes))
        usual = history.by_file(likeness**2 * share) / (history.churn + 5)
        case.add(f"commits.share-{view}", usual, _citing(history, votes))
    recent = votes * np.exp(-age / _RECENT_COMMITS)
    case.add("commits.recent", history.by_file(recent), _citing(history, recent))
    cited = history.messages.match(dict.fromkeys(citation_terms(case.issue.raw).tolist(), 1.0))
    cites = cited.total(1 / np.maximum(cited.frequency, 1)) * share
    case.add("cited-commit", history.by_file(cites), _citing(history, cites, ", which the issue cites"))
    case.add("churn", history.by_file(share))
    case.add("churn.recent", history.by_file(share * np.exp(-age / _RECENT_COMMITS)), "it has changed lately")
    fixes = history.is_fix / history.widths / (1 + age / (5 * _RECENT_COMMITS))
    case.add("churn.fixes", history.by_file(fixes), "it is often fixed")


def _citing(history: History, votes: Floats, remark: str = "") -> Reason:
    def explain(file: int) -> str:
        commits = history.commits[history.files == file]
        return f'it changed in "{history.subject(commits[votes[commits].argmax()])}"{remark}'

    return explain
