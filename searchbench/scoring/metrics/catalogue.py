"""Every built-in metric by its name."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from searchbench.scoring.metrics import closeness, committed, spend
from searchbench.scoring.ranking import Ranking
from searchbench.scoring.run import Run


class Metric(Protocol):
    def __call__(self, run: Run, /) -> float | None:
        """The run's score. Raise Unknown to give a reason for null."""


@dataclass(frozen=True)
class MetricSpec:
    compute: Metric
    definition: str
    lower_is_better: bool = False


_HIGHER_IS_BETTER: tuple[Metric, ...] = (
    *(closeness.exact, closeness.proximity, closeness.near, closeness.composite, closeness.confidence),
    *(closeness.v1_composite, closeness.v1_exact, spend.opened_gold, spend.showed_changed_line),
    *(closeness.resolved, committed.any_correct, committed.all_correct),
)
_LOWER_IS_BETTER: tuple[Metric, ...] = (
    *(closeness.gold_hop, closeness.chance_hop, closeness.v1_gold_hop),
    *(closeness.answer_length, closeness.committed_length, committed.all_incorrect, committed.fpr),
    *(spend.tokens, spend.evidence_tokens, spend.billed_tokens, spend.search_tokens),
    *(spend.cost_usd, spend.model_calls, spend.steps),
    *(spend.tokens_to_first_near_anchor, spend.tokens_after_first_near_anchor),
    *(spend.tokens_to_first_exact_anchor, spend.tokens_after_first_exact_anchor),
    *(spend.first_listed_step, spend.first_shown_step, spend.first_opened_step),
)
_Measure = Callable[[Ranking, int], float]
_AT_K: dict[str, _Measure] = {
    "acc": Ranking.accuracy,
    "hit": Ranking.hit,
    "p": Ranking.precision,
    "recall": Ranking.recall,
    "ndcg": Ranking.ndcg,
    "mrr": Ranking.reciprocal_rank,
    "map": Ranking.average_precision,
}
_TO_CUTOFF = ("mrr", "map")
_BY_FUNCTION = (
    " The items are the outermost functions and methods. Null if the fix changes none, and 0 for an answer"
    " that names none."
)
_ON_COMMITTED: dict[str, _Measure] = {
    "precision": Ranking.precision,
    "recall": Ranking.recall,
    "f1": Ranking.f1,
}
_PLAIN = {
    function.__name__: MetricSpec(function, inspect.getdoc(function) or "", function in _LOWER_IS_BETTER)  # type: ignore[attr-defined]
    for function in (*_HIGHER_IS_BETTER, *_LOWER_IS_BETTER)
}

METRICS = (*_PLAIN, *_ON_COMMITTED, *_TO_CUTOFF, *(f"{name}@5" for name in _AT_K))
"""One name of each kind. Any k may follow `@`, and `function_` may precede those, `mrr` and `map`."""

_RATES = (
    *("exact", "v1_exact", "near", "acc", "hit", "p", "recall", "precision", "f1", "resolved"),
    *("opened_gold", "showed_changed_line", "any_correct", "all_correct", "all_incorrect"),
)
FIXED_FOR_FAILED_RUNS = (
    *("gold_hop", "proximity", "near", "composite", "v1_composite", "v1_exact"),
    *("opened_gold", "showed_changed_line"),
)
"""A failed run has these even where they cannot be measured, for want of a graph, steps or billed tokens."""


@cache
def find_metric(name: str) -> MetricSpec | None:
    if name in _PLAIN:
        return _PLAIN[name]
    if name in _ON_COMMITTED:
        on_set = _ON_COMMITTED[name]
        definition = f"{inspect.getdoc(on_set)} k is the number of committed files. 0 for no answer."
        return MetricSpec(lambda run: on_set(run.file_ranking, len(run.answer.committed_files)), definition)
    by_function = name.startswith("function_")
    base, at, k = name.removeprefix("function_").partition("@")
    if base not in _AT_K or not (re.fullmatch(r"[1-9][0-9]{0,8}", k) if at else base in _TO_CUTOFF):
        return None
    measure, depth = _AT_K[base], int(k or 0)

    def compute(run: Run) -> float:
        ranking = run.function_ranking if by_function else run.file_ranking
        return measure(ranking, depth or run.target.rules.rank_cutoff)

    note = "" if at else " k is the scorer's `rank_cutoff`."
    return MetricSpec(compute, f"{inspect.getdoc(measure)}{note}{_BY_FUNCTION if by_function else ''}")


def is_rate(metric: str) -> bool:
    return metric.removeprefix("function_").partition("@")[0] in _RATES


def lower_is_better(name: str) -> bool:
    entry = find_metric(name)
    return entry is not None and entry.lower_is_better
