"""The sentences that open the page and the Markdown summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from searchbench.bundles.bundle import Bundle
from searchbench.core.listing import capped
from searchbench.experiments.tuning.selection import ranked_outcomes
from searchbench.reports.findings.ladder import gains, ladder_findings
from searchbench.reports.findings.notes import notes
from searchbench.reports.findings.sweep import sweep_findings
from searchbench.reports.standings import ranked_systems
from searchbench.reports.wording import count, figure, p_value
from searchbench.scoring.comparison import by_task
from searchbench.scoring.metrics.catalogue import is_rate
from searchbench.scoring.statistics import mean_interval

_RULINGS = {
    "promote": "{challenger} should replace {incumbent}",
    "reject": "{challenger} should not replace {incumbent}",
    "hold": "{challenger} is not shown to be the better choice",
    "invalid": "Nothing can be decided between {challenger} and {incumbent}",
}
_MOST_WARNINGS_FIRST = 2
_MOST_NOTES = 20


@dataclass(frozen=True)
class Findings:
    """`verdict` is None unless the bundle makes exactly one comparison."""

    subject: str
    verdict: str | None
    headline: str
    details: list[str]
    limits: list[str]
    notes: list[str]


def findings(bundle: Bundle) -> Findings:
    summary, manifest = bundle.summary, bundle.manifest
    repeats = f", {manifest.repeats} repeats" if manifest.repeats > 1 else ""
    tasks = count(summary["tasks"]["scored"], "task")
    subject = f"{tasks} of {manifest.task_set}{repeats}, scorer {summary['scorer']}"
    decision = summary["decision"] if len(summary["comparisons"]) == 1 else None
    undecided = _climbed if manifest.kind == "ladder" else _undecided
    headline, *details = _decided(bundle, decision) if decision else undecided(bundle)
    if manifest.kind == "ladder":
        details += ladder_findings(bundle)
    elif manifest.kind == "sweep":
        details += sweep_findings(bundle, ranked_outcomes(bundle))
    limits = [*_limits(bundle), *manifest.warnings[:_MOST_WARNINGS_FIRST]]
    remarks = capped([note for note in notes(bundle) if note not in limits], _MOST_NOTES)
    verdict = decision["verdict"] if decision else None
    return Findings(subject, verdict, headline, details, limits, remarks)


def _mean(bundle: Bundle, system: str) -> str:
    metric = bundle.scorer.primary
    return figure(metric, bundle.summary["systems"][system]["metrics"].get(metric))


def _interval(bounds: list[str]) -> str:
    return f" (95% interval {bounds[0]} to {bounds[1]})" if bounds else ""


def _gain(metric: str, change: dict[str, Any]) -> str:
    interval = _interval([figure(metric, bound, "+") for bound in change["interval"] or ()])
    return figure(metric, change["mean"], "+") + (" points" if is_rate(metric) else "") + interval


def _climbed(bundle: Bundle) -> Iterator[str]:
    metric, changes = bundle.scorer.primary, count(len(bundle.summary["comparisons"]), "change")
    if helped := gains(bundle):
        best, change = next(iter(helped.items()))
        yield f"Of {changes}, {best} helped most: {metric} {_gain(metric, change)}."
    else:
        yield f"Of {changes}, none is shown to improve {metric}."


def _decided(bundle: Bundle, decision: dict[str, Any]) -> Iterator[str]:
    metric, ratio = decision["metric"], decision["token_ratio"]
    ruling = _RULINGS[decision["verdict"]].format_map(decision)
    if change := decision["differences"][metric]:
        after, before = (_mean(bundle, decision[side]) for side in ("challenger", "incumbent"))
        whose = "" if "{incumbent}" in _RULINGS[decision["verdict"]] else f" for {decision['incumbent']}"
        ruling += f": {metric} is {after} against {before}{whose}, a change of {_gain(metric, change)}"
    yield f"{ruling}."
    yield "{finding} {advice}".format_map(decision["reading"])
    yield f"Why: {decision['reason']} ({p_value(decision['p'])})."
    if ratio:
        interval = _interval([f"{bound:.2f}" for bound in ratio["interval"] or ()])
        yield (
            f"It spent {ratio['ratio']:.2f} times the tokens{interval} "
            f"on {count(ratio['tasks'], 'task')} that both completed."
        )


def _undecided(bundle: Bundle) -> Iterator[str]:
    metric, systems = bundle.scorer.primary, ranked_systems(bundle)
    rows = [row for row in bundle.runs if row["system"] == systems[0]]
    scores = by_task(rows, lambda row: row["metrics"].get(metric))
    if not scores:
        yield f"{count(len(bundle.runs), 'run')} to look through, with no {metric} to judge by."
        return
    bounds = mean_interval(np.array(list(scores.values()))) or ()
    # When every task scores the same, resampling gives an interval of no width, which would claim too much.
    bounds = bounds if len(set(bounds)) > 1 else ()
    score = f"{metric} {_mean(bundle, systems[0])}{_interval([figure(metric, bound) for bound in bounds])}"
    yield f"{systems[0]} {_place(bundle, systems)} {score} on {count(len(scores), 'task')}."
    if verdicts := Counter(each["verdict"] for each in bundle.summary["comparisons"]):
        tally = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())
        yield f"Of {verdicts.total()} comparisons, corrected for their number: {tally}."


def _place(bundle: Bundle, ranked: Sequence[str]) -> str:
    if len(ranked) == 1:
        return "scores"
    if bundle.manifest.kind == "sweep":
        return f"is chosen from {len(ranked)} settings, with"
    is_tied = _mean(bundle, ranked[0]) == _mean(bundle, ranked[1])
    return f"{'shares the lead of' if is_tied else 'leads'} {len(ranked)} systems, with"


def _limits(bundle: Bundle) -> Iterator[str]:
    systems, scored = bundle.summary["systems"], bundle.summary["tasks"]["scored"]
    if not any(task.gold_files for task in bundle.tasks.values()):
        yield "No gold: the runs can be replayed, but not judged."
        return
    if scored < (fewest := bundle.scorer.rules.promotion.min_tasks):
        yield f"Few tasks: with {scored}, only a large difference can show. A pilot takes about {fewest}."
    shares = {name: each["completed"] / each["runs"] for name, each in systems.items() if each["runs"]}
    if len(set(shares.values())) > 1:
        ends = (pick(shares, key=shares.__getitem__) for pick in (min, max))
        tally = " and ".join(f"{n} {systems[n]['completed']} of {systems[n]['runs']}" for n in ends)
        yield f"Unequal completion: {tally}. Failed runs count as misses, so the gap is not all search."
    if len({each["runs"] for each in systems.values()}) > 1:
        yield "Unequal runs: the systems' means are not over the same runs. Only differences are paired."
    if len(systems) > 2 or bundle.manifest.kind == "sweep":
        yield f"Selection: the best of {len(systems)} looks better here than it will on fresh tasks."
    if len(repos := {task.repo for task in bundle.tasks.values()}) == 1 and all(repos):
        yield f"One repository: nothing here speaks for code other than {min(repos)}."
    if bundle.manifest.graph_builder is None:
        yield "No graph: a near miss and a far one look the same."
    if unmetered := sum(each["metrics"].get("tokens") is None for each in systems.values()):
        whose = f" for {unmetered} of {len(systems)} systems" if unmetered < len(systems) else ""
        yield f"Cost: tokens are unknown{whose}."
    if all(each["metrics"].get("resolved") is None for each in systems.values()):
        yield "Repair: this measures finding the files, not fixing the bug."
