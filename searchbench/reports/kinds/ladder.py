"""Reports which change of a ladder helped."""

from collections.abc import Iterator

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports import wording
from searchbench.reports.findings import gain
from searchbench.reports.kinds.report import ScoredReport
from searchbench.reports.terminal import line
from searchbench.scoring.comparison import difference
from searchbench.scoring.results import SIDES, Comparison, Difference

_SIDE_METRICS = ("acc@5", "opened_gold", "showed_changed_line")


class LadderReport(ScoredReport):
    step_noun = "rung"

    def opening(self) -> Iterator[str]:
        metric = self.bundle.scorer.primary
        changes = wording.count(len(self.bundle.summary["comparisons"]), "change")
        if self.decision:
            yield from super().opening()
        elif helped := _gains(self.bundle):
            best, change = next(iter(helped.items()))
            yield f"Of {changes}, {best} helped most: {metric} {gain(metric, change)}."
        else:
            yield f"Of {changes}, none is shown to improve {metric}."
        yield from ladder_findings(self.bundle)

    def terminal(self) -> Iterator[RenderableType]:
        yield from super().terminal()
        yield from (line(), line("Which change helped", "bold"), *map(line, ladder_findings(self.bundle)))


def ladder_findings(bundle: Bundle) -> list[str]:
    sentences = [_finding(bundle, name, comparison) for name, comparison in _by_change(bundle).items()]
    if len(helped := _gains(bundle)) > 1:
        sentences.append(f"The largest gain came from {next(iter(helped))}.")
    return sentences


def _gains(bundle: Bundle) -> dict[str, Difference]:
    """The changes that helped, each with its difference on the primary metric, largest first."""
    helped = [
        (name, change)
        for name, each in _by_change(bundle).items()
        if each["better"] and each["verdict"] != "invalid" and (change := each["differences"][each["metric"]])
    ]
    return dict(sorted(helped, key=lambda pair: -abs(pair[1]["mean"])))


def _by_change(bundle: Bundle) -> dict[str, Comparison]:
    return dict(zip(bundle.manifest.details["changes"], bundle.summary["comparisons"], strict=True))


def _finding(bundle: Bundle, name: str, comparison: Comparison) -> str:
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


def _side_effects(bundle: Bundle, comparison: Comparison) -> Iterator[str]:
    """List other metrics that moved. Lookahead and stopping seldom change the first file."""
    before, after = ([row for row in bundle.runs if row["system"] == comparison[side]] for side in SIDES)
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
