"""Decides whether a challenger should replace the incumbent."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from searchbench.scoring.comparison import Value, by_task, difference, token_ratio
from searchbench.scoring.metrics.catalogue import lower_is_better
from searchbench.scoring.results import Decision, Difference, Evidence, Row, TokenRatio, Verdict
from searchbench.scoring.rows import DIGITS
from searchbench.scoring.rules import PromotionRule, Rules
from searchbench.scoring.scorer import Scorer
from searchbench.scoring.statistics import deviation_behind, holm, tasks_to_detect

_ALSO_COMPARED = ("exact", "acc@5", "gold_hop", "composite")
_FEWEST_DECISIVE_TASKS = 6
_LONGEST_ERROR = 400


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
        yield _decide(evidence, rows[old], rows[new], scorer.rules)


def _decide(
    evidence: Evidence, incumbent: Sequence[Row], challenger: Sequence[Row], rules: Rules
) -> Decision:
    metric, ratio, rule = evidence["metric"], evidence["token_ratio"], rules.promotion
    change = evidence["differences"][metric]
    sign = -1 if lower_is_better(metric) else 1
    gain = sign * change["mean"] if change else 0
    better, worse = (side * gain > 0 and evidence["p"] < rule.alpha for side in (1, -1))
    bounds = change["interval"] if change and change["tasks"] >= rule.min_tasks else None
    no_worse = bool(bounds and min(sign * bound for bound in bounds) > -rule.margin)
    cheaper = bool(ratio and ratio["interval"] and ratio["interval"][1] < rule.cheaper_ratio)
    is_current = rules.revision > 1
    guards = _failed_guards(incumbent, challenger, rule)
    if (cheaper and not better) or (is_current and better and _rewards_doing_less(metric)):
        guards += _dropped_evidence(incumbent, challenger, rule)
        guards += _found_nothing(incumbent, challenger, metric, rule) if is_current else []
    needed = None
    verdict: Verdict
    if failure := outage([*incumbent, *challenger]) or (failed_every_run(incumbent) if is_current else None):
        verdict, reason = "invalid", failure
    elif is_current and (failure := failed_every_run(challenger)):
        verdict, reason = "reject", failure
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
        for_saving = 0 if cheaper else _tasks_to_show_saving(ratio, rule) if is_current else None
        needed = _tasks_needed(gain, change, for_saving, rule)
        verdict, reason = "hold", _why_unsettled(metric, change, ratio, rule)
    return {
        **evidence, "better": better, "worse": worse, "no_worse": no_worse, "cheaper": cheaper,
        "failed_guards": guards, "verdict": verdict, "reason": reason, "tasks_needed": needed,
    }  # fmt: skip


def _commonest_error(rows: Sequence[Row]) -> str:
    error = Counter(row["error"] or row["status"] for row in rows).most_common(1)[0][0]
    error = " ".join(error.split()).rstrip(".")
    return error if len(error) <= _LONGEST_ERROR else f"{error[:_LONGEST_ERROR]} [cut]"


def outage(rows: Sequence[Row]) -> str | None:
    """Say which runs failed for a reason outside their system, with the provider's message."""
    if not (failed := [row for row in rows if row["status"] == "infrastructure"]):
        return None
    runs = f"{len(failed):,} run{'s' * (len(failed) > 1)}"
    systems = " and ".join(dict.fromkeys(row["system"] for row in failed))
    return f"{runs} of {systems} could not start or finish: {_commonest_error(failed)}"


def failed_every_run(rows: Sequence[Row]) -> str | None:
    """Say that one system completed no run, with its error. None if it completed any."""
    if not rows or any(row["status"] == "completed" for row in rows):
        return None
    return f"{rows[0]['system']} failed every run ({len(rows):,} of {len(rows):,}): {_commonest_error(rows)}"


def _rewards_doing_less(metric: str) -> bool:
    """Whether spending less or naming fewer files can improve a metric. No hop is improved that way."""
    return "composite" in metric or (lower_is_better(metric) and "hop" not in metric)


def _found_nothing(
    incumbent: Sequence[Row], challenger: Sequence[Row], metric: str, rule: PromotionRule
) -> list[str]:
    """Check that a saving does not come from giving up, which is no worse than an incumbent that misses."""
    names_gold = any(row["files"] and row["diagnosis"] in (None, "named-too-low") for row in challenger)
    if not names_gold:
        return ["it never named a gold file"]
    if not lower_is_better(metric) and not any(row["metrics"].get(metric) for row in challenger):
        return [f"it scored 0 on {metric} in every run"]
    drop = _drop(
        incumbent, challenger, lambda row: bool(row["files"]) if row["status"] == "completed" else None
    )
    return [f"runs that name a file fell by {drop * 100:.0f} points"] if drop > rule.completion_drop else []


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


def _tasks_to_show_saving(ratio: TokenRatio | None, rule: PromotionRule) -> int | None:
    """The tasks on which a saving that is large enough, but still unsure, would be sure."""
    if not (ratio and ratio["interval"] and ratio["ratio"] < rule.cheaper_ratio):
        return None
    deviation = deviation_behind(ratio["interval"][1] - ratio["ratio"], ratio["tasks"])
    return tasks_to_detect(rule.cheaper_ratio - ratio["ratio"], deviation)


def _tasks_needed(gain: float, change: Difference, for_saving: int | None, rule: PromotionRule) -> int | None:
    """The fewest tasks on which the figures so far would give a verdict. With no saving, a tie has none."""
    routes = []
    if not math.isclose(gain, 0, abs_tol=1e-9):
        share_differing = (change["wins"] + change["losses"]) / change["tasks"]
        fewest = math.ceil(_FEWEST_DECISIVE_TASKS / share_differing)
        routes.append(max(tasks_to_detect(abs(gain), change["deviation"]), fewest))
    if gain + rule.margin > 0 and (for_saving is not None or not routes):
        routes.append(
            max(tasks_to_detect(gain + rule.margin, change["deviation"]), rule.min_tasks, for_saving or 0)
        )
    needed = min(routes, default=None)
    is_settled_tie = needed is not None and needed <= change["tasks"] and not gain and for_saving is None
    return None if needed is None or is_settled_tie else max(needed, change["tasks"] + 1)


def _why_unsettled(metric: str, change: Difference, ratio: TokenRatio | None, rule: PromotionRule) -> str:
    tasks = f"{change['tasks']:,} task{'s' * (change['tasks'] > 1)}"
    reason = (
        f"no clear difference on {metric}, with {change['wins']} won and {change['losses']} lost of {tasks}"
    )
    if ratio and ratio["interval"]:
        low, high = ratio["interval"]
        if high < rule.cheaper_ratio:
            reason += "; it is cheaper, but not yet shown to be no worse"
        elif high < 1:
            reason += f"; it saves tokens, but not clearly the {1 - rule.cheaper_ratio:.0%} needed to win"
        elif low > 1:
            reason += "; it spends more tokens"
    return reason
