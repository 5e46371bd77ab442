"""Decides whether a challenger should replace the incumbent."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from searchbench.scoring.comparison import Value, by_task, difference, token_ratio
from searchbench.scoring.metrics.catalogue import lower_is_better
from searchbench.scoring.results import Decision, Difference, Evidence, Row, Verdict
from searchbench.scoring.rows import DIGITS
from searchbench.scoring.rules import PromotionRule
from searchbench.scoring.scorer import Scorer
from searchbench.scoring.statistics import holm, tasks_to_detect

_ALSO_COMPARED = ("exact", "acc@5", "gold_hop", "composite")
_FEWEST_DECISIVE_TASKS = 6


def decide_all(
    pairs: Sequence[tuple[str, str]], rows: Mapping[str, Sequence[Row]], scorer: Scorer
) -> Iterator[Decision]:
    """Decide each pair of incumbent and challenger, with p corrected for the number of pairs."""
    metrics = dict.fromkeys([scorer.primary, *(name for name in _ALSO_COMPARED if name in scorer.metrics)])
    measured = [{name: difference(rows[old], rows[new], name) for name in metrics} for old, new in pairs]
    corrected = holm([change["p"] if (change := each[scorer.primary]) else 1.0 for each in measured])
    for (old, new), differences, p in zip(pairs, measured, corrected, strict=True):
        ratio = token_ratio(rows[old], rows[new])
        evidence = Evidence(
            incumbent=old,
            challenger=new,
            metric=scorer.primary,
            differences=differences,
            token_ratio=ratio,
            p=p,
        )
        yield _decide(evidence, rows[old], rows[new], scorer.rules.promotion)


def _decide(
    evidence: Evidence, incumbent: Sequence[Row], challenger: Sequence[Row], rule: PromotionRule
) -> Decision:
    metric, ratio = evidence["metric"], evidence["token_ratio"]
    change = evidence["differences"][metric]
    sign = -1 if lower_is_better(metric) else 1
    gain = sign * change["mean"] if change else 0
    better, worse = (side * gain > 0 and evidence["p"] < rule.alpha for side in (1, -1))
    bounds = change["interval"] if change and change["tasks"] >= rule.min_tasks else None
    no_worse = bool(bounds and min(sign * bound for bound in bounds) > -rule.margin)
    cheaper = bool(ratio and ratio["interval"] and ratio["interval"][1] < rule.cheaper_ratio)
    guards = _failed_guards(incumbent, challenger, rule)
    if cheaper and not better:
        guards += _dropped_evidence(incumbent, challenger, rule)
    needed = None
    verdict: Verdict
    if broken := sum(row["status"] == "infrastructure" for row in (*incumbent, *challenger)):
        verdict, reason = "invalid", f"{broken} run{'s' * (broken > 1)} failed for want of infrastructure"
    elif unequal := _unequal_reach(incumbent, challenger):
        verdict, reason = "invalid", f"only one of the systems could reach {', '.join(unequal)}"
    elif change is None:
        verdict, reason = "hold", f"no task has {metric} for both systems"
    elif worse:
        verdict, reason = "reject", f"worse on {metric}"
    elif better or (no_worse and cheaper):
        merit = f"better on {metric}" if better else f"no worse on {metric}, and cheaper"
        verdict, reason = ("hold", f"{merit}, but {' and '.join(guards)}") if guards else ("promote", merit)
    else:
        needed = _tasks_needed(gain, change, cheaper, rule)
        verdict, reason = "hold", _why_unsettled(metric, change, needed)
    return {
        **evidence, "better": better, "worse": worse, "no_worse": no_worse, "cheaper": cheaper,
        "failed_guards": guards, "verdict": verdict, "reason": reason, "tasks_needed": needed,
    }  # fmt: skip


def _unequal_reach(incumbent: Sequence[Row], challenger: Sequence[Row]) -> list[str]:
    """The repositories that, on some task, one system could search and the other could not."""
    before, after = (
        {row["instance_id"]: set(row["out_of_reach"]) for row in rows if row["status"] == "completed"}
        for rows in (incumbent, challenger)
    )
    return sorted({repo for task in before.keys() & after.keys() for repo in before[task] ^ after[task]})


def _drop(incumbent: Sequence[Row], challenger: Sequence[Row], holds: Value) -> float:
    """By how much the share of runs for which something holds has fallen."""
    before, after = by_task(incumbent, holds), by_task(challenger, holds)
    return round(fmean(before.values()) - fmean(after.values()), DIGITS) if before and after else 0.0


def _dropped_evidence(incumbent: Sequence[Row], challenger: Sequence[Row], rule: PromotionRule) -> list[str]:
    """Check that a saving does not come from recording less."""
    checks: dict[str, Value] = {
        "runs with known tokens": lambda row: (
            row["metrics"].get("tokens") is not None if row["status"] == "completed" else None
        ),
        "answers backed by evidence": lambda row: row["saw_answer"],
    }
    drops = {name: _drop(incumbent, challenger, holds) for name, holds in checks.items()}
    return [f"{name} fell by {d * 100:.0f} points" for name, d in drops.items() if d > rule.completion_drop]


def _failed_guards(incumbent: Sequence[Row], challenger: Sequence[Row], rule: PromotionRule) -> list[str]:
    failed = []
    drop = _drop(incumbent, challenger, lambda row: row["status"] == "completed")
    if drop > rule.completion_drop:
        failed.append(f"completion fell by {drop * 100:.0f} points")
    if rule.max_mean_tokens is not None:
        spent = by_task(challenger, lambda row: row["metrics"].get("tokens"))
        if not spent or fmean(spent.values()) > rule.max_mean_tokens:
            failed.append(f"mean tokens are not shown to be within {rule.max_mean_tokens:,}")
    return failed


def _tasks_needed(gain: float, change: Difference, cheaper: bool, rule: PromotionRule) -> int | None:
    """The fewest tasks on which the figures seen so far would give a verdict."""
    routes = []
    if not math.isclose(gain, 0, abs_tol=1e-9):
        share_differing = (change["wins"] + change["losses"]) / change["tasks"]
        fewest = math.ceil(_FEWEST_DECISIVE_TASKS / share_differing)
        routes.append(max(tasks_to_detect(abs(gain), change["deviation"]), fewest))
    if gain + rule.margin > 0 and (cheaper or not routes):
        routes.append(max(tasks_to_detect(gain + rule.margin, change["deviation"]), rule.min_tasks))
    needed = min(routes, default=None)
    is_settled_tie = needed is not None and needed <= change["tasks"] and not gain and not cheaper
    return None if needed is None or is_settled_tie else max(needed, change["tasks"] + 1)


def _why_unsettled(metric: str, change: Difference, needed: int | None) -> str:
    tally = f"{change['wins']} won and {change['losses']} lost of {change['tasks']} tasks on {metric}"
    if needed is None:
        return f"{tally}, and no saving shown; more tasks would not tell them apart"
    return f"{tally} settles nothing; about {needed:,} tasks would"
