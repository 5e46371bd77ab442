"""Which setting of a sweep won, and why others were rejected."""

from collections import Counter
from collections.abc import Sequence

from searchbench.bundles.bundle import Bundle
from searchbench.experiments.tuning.selection import Outcome
from searchbench.experiments.tuning.sweep import BASE
from searchbench.reports.wording import count, figure


def sweep_findings(bundle: Bundle, outcomes: Sequence[Outcome]) -> list[str]:
    metric, winner = bundle.scorer.primary, outcomes[0]
    base = next(each for each in outcomes if each.setting == BASE)
    reasons = Counter(each.rejected for each in outcomes if each.rejected)
    sentences = [f"{count(number, 'setting')} rejected: {reason}." for reason, number in reasons.items()]
    if reasons and base.gap is not None and base.gap > bundle.manifest.details["max_gap"]:
        sentences.append(
            f"The base itself differs by {base.gap:.0%}, so the splits differ in difficulty or are small. "
            "Add tasks, split another way, or raise --max-gap."
        )
    if winner is base:
        return [*sentences, "No setting that passed is better than the base, which is kept."]
    scores = f"{figure(metric, winner.validation)} against the base's {figure(metric, base.validation)}"
    if (winner.validation, winner.train) == (base.validation, base.train):
        scores += ", with fewer tokens"
    elif winner.validation == base.validation:
        scores += ", and better on train"
    return [*sentences, f"Chose {winner.setting} ({winner}): on validation, {metric} {scores}."]
