"""Which part of a ladder helped."""

from collections.abc import Iterator
from typing import Any

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.scoring.comparison import difference

_SIDE_METRICS = ("acc@5", "opened_gold", "showed_changed_line")


def ladder_findings(bundle: Bundle) -> list[str]:
    sentences = [_finding(bundle, name, comparison) for name, comparison in _by_change(bundle).items()]
    if len(helped := gains(bundle)) > 1:
        sentences.append(f"The largest gain came from {next(iter(helped))}.")
    return sentences


def gains(bundle: Bundle) -> dict[str, dict[str, Any]]:
    """The changes that helped, each with its difference on the primary metric, largest first."""
    helped = [
        (name, each["differences"][each["metric"]])
        for name, each in _by_change(bundle).items()
        if each["better"] and each["verdict"] != "invalid"
    ]
    return dict(sorted(helped, key=lambda pair: -abs(pair[1]["mean"])))


def _by_change(bundle: Bundle) -> dict[str, dict[str, Any]]:
    return dict(zip(bundle.manifest.details["changes"], bundle.summary["comparisons"], strict=True))


def _finding(bundle: Bundle, name: str, comparison: dict[str, Any]) -> str:
    if comparison["verdict"] == "invalid":
        return f"{name} cannot be judged: {comparison['reason']}."
    if _same_traces(bundle, comparison["incumbent"], comparison["challenger"]):
        change = bundle.manifest.details["changes"][name]
        return f"Warning: {name} altered no trace, so these tasks do not test it ({change})."
    metric, ratio = comparison["metric"], comparison["token_ratio"]
    effect = (
        "helped" if comparison["better"] else "hurt" if comparison["worse"] else "made no clear difference"
    )
    sentence = f"{name} {effect}: {metric} {wording.change(metric, comparison['differences'][metric])}"
    sentence += f", corrected {wording.p_value(comparison['p'])}."
    if ratio and ratio["interval"] and not ratio["interval"][0] <= 1 <= ratio["interval"][1]:
        sentence += f" It {'saved' if ratio['ratio'] < 1 else 'cost'} tokens: {wording.token_change(ratio)}."
    if guards := comparison["failed_guards"]:
        sentence += f" But {' and '.join(guards)}."
    if side := list(_side_effects(bundle, comparison)):
        sentence += f" Uncorrected, it also {' and '.join(side)}."
    return sentence


def _side_effects(bundle: Bundle, comparison: dict[str, Any]) -> Iterator[str]:
    """Lookahead and stopping seldom move the first file, so their worth shows in what was opened."""
    before, after = (
        [row for row in bundle.runs if row["system"] == comparison[side]]
        for side in ("incumbent", "challenger")
    )
    for metric in _SIDE_METRICS:
        change = difference(before, after, metric) if metric != comparison["metric"] else None
        if change and change["p"] < bundle.scorer.rules.promotion.alpha:
            verb = "raised" if change["mean"] > 0 else "lowered"
            yield f"{verb} {metric} by {wording.change(metric, change)}"


def _same_traces(bundle: Bundle, one: str, other: str) -> bool:
    def content(task: str, system: str, repeat: int) -> object:
        trace = bundle.trace(task, system, repeat)
        return trace and (trace.status, trace.events)

    runs = ((task, repeat) for task in bundle.tasks for repeat in range(bundle.manifest.repeats))
    return all(content(task, one, repeat) == content(task, other, repeat) for task, repeat in runs)
