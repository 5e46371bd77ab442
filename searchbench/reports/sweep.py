"""A sweep's settings, best first, and its choice in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports.scoreboard import notes
from searchbench.reports.terminal import line, table
from searchbench.reports.wording import UNKNOWN, count, figure
from searchbench.rounds.tuning.selection import Outcome, ranked_outcomes
from searchbench.rounds.tuning.sweep import BASE

_SETTINGS_SHOWN = 10


def sweep_table(bundle: Bundle, outcomes: Sequence[Outcome]) -> Iterator[RenderableType]:
    details, metric = bundle.manifest.details, bundle.scorer.primary
    sizes = ", ".join(f"{len(tasks):,} {split}" for split, tasks in details["splits"].items())
    yield line(f"{count(len(outcomes) - 1, 'setting')} of {details['base']}, by {metric}", "bold")
    yield line(f"Tasks of {bundle.manifest.task_set}, split by {details['split']}: {sizes}")
    yield line()
    rows = [
        (
            each.setting,
            figure(metric, each.train),
            figure(metric, each.validation),
            UNKNOWN if each.gap is None else f"{each.gap:.0%}",
            figure("tokens", each.tokens),
            "rejected" if each.rejected else "" if place else "chosen",
            str(each),
        )
        for place, each in enumerate(outcomes)
        if place < _SETTINGS_SHOWN or each.setting == BASE
    ]
    yield table(("setting", "train", "validation", "gap", "mean tokens", "", "values"), rows, "lrrrrll")
    yield line()
    yield from (line(note, "dim") for note in notes(bundle))
    yield from map(line, sweep_findings(bundle, outcomes))


def sweep_findings(bundle: Bundle, outcomes: Sequence[Outcome] = ()) -> list[str]:
    outcomes = outcomes or ranked_outcomes(bundle)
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
