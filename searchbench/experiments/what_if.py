"""Applies stopping rules to a bundle's recorded traces, with no model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from searchbench.bundles.bundle import Bundle
from searchbench.core.errors import InputError
from searchbench.experiments.changes import flag_value
from searchbench.experiments.cuts import Moment, cut_by, earliest_cut, moments
from searchbench.inputs.plugins import Part, Registry
from searchbench.inputs.settings import Table
from searchbench.policy.spec import STOPPING_RULES, find_policy
from searchbench.policy.stopping import FirstToStop
from searchbench.scoring.run import Run
from searchbench.scoring.summary import rounded

Rules = dict[str, Sequence[Part]]
"""By label. Of several parts, the first to fire stops the search."""

USUAL_RULES = (
    *(f"fixed-steps,steps={steps}" for steps in (2, 5, 10, 20)),
    *(f"token-budget,tokens={tokens}" for tokens in (2000, 5000, 10_000, 20_000)),
)


def read_rules(written: Sequence[str], policies: Sequence[str] = ()) -> Rules:
    """Read rules written as `name,argument=value`, and those of policies. With neither, the usual ones."""
    rules: Rules = {text: [_part(text)] for text in written or (() if policies else USUAL_RULES)}
    return rules | {f"policy {name}": find_policy(name, Table({})).stopping for name in policies}


def _part(text: str) -> Part:
    use, *settings = (piece.strip() for piece in text.split(","))
    arguments = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--stop {text}: expected NAME,ARGUMENT=VALUE, as in token-budget,tokens=4000")
        arguments[name.strip()] = flag_value(value.strip())
    return Registry("stopping", STOPPING_RULES).read({**arguments, "use": use}, Table({}))


class Saving(TypedDict):
    tokens: int
    share: float


Savings = dict[str, Saving | None]
"""Under `evidence` and `billed`. None where that kind of token is not known for every run."""


class LostHit(TypedDict):
    """A run that was an exact hit, with the step where the rule cut it and its answer there."""

    instance_id: str
    repeat: int
    step: int
    first_file: str | None


class RuleResult(TypedDict):
    runs_cut: int
    saved: Savings
    hits: int
    hits_lost: int
    hits_gained: int
    hits_lost_with_hindsight: int
    lost: list[LostHit]


class SystemResult(TypedDict):
    runs: int
    runs_without_steps: int
    hits: int
    has_frontier: bool
    search_tokens: dict[str, int | None] | None
    most_saved: dict[str, Savings]
    """Under `on_hits` and `on_misses`: the most that a rule could save without losing a hit."""
    rules: dict[str, RuleResult]


class WhatIf(TypedDict):
    systems: dict[str, SystemResult]


@dataclass
class _Tokens:
    """A sum over runs. `billed` is None once any run's is unknown, as a partial sum would mislead."""

    evidence: int = 0
    billed: int | None = 0

    def add(self, end: Moment, start: Moment | None = None) -> None:
        self.evidence += end.progress.tokens - (start.progress.tokens if start else 0)
        if self.billed is not None:
            before = (start.billed or 0) if start else 0
            self.billed = None if end.billed is None else self.billed + end.billed - before

    def beside(self, whole: "_Tokens") -> Savings:
        pairs = {"evidence": (self.evidence, whole.evidence), "billed": (self.billed, whole.billed)}
        return {
            measure: Saving(tokens=part, share=rounded(part / total)) if total and part is not None else None
            for measure, (part, total) in pairs.items()
        }


@dataclass
class _Outcome:
    runs_cut: int = 0
    saved: _Tokens = field(default_factory=_Tokens)
    lost: list[LostHit] = field(default_factory=list)
    hits_gained: int = 0
    hits_lost_with_hindsight: int = 0

    def add(self, run: Run, cut: Moment, end: Moment) -> None:
        gold, trace = run.gold.grades, run.trace
        was_hit = run.first_file in gold
        self.runs_cut += 1
        self.saved.add(end, cut)
        self.hits_gained += not was_hit and cut.first_file in gold
        self.hits_lost_with_hindsight += was_hit and cut.first_file_with_hindsight not in gold
        if was_hit and cut.first_file not in gold:
            run_id, repeat = trace.instance_id, trace.repeat
            self.lost.append(
                LostHit(instance_id=run_id, repeat=repeat, step=cut.step, first_file=cut.first_file)
            )


class _System:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.runs = self.hits = self.without_steps = 0
        self.spent, self.on_hits, self.on_misses = _Tokens(), _Tokens(), _Tokens()
        self.outcomes = {label: _Outcome() for label in rules}
        self.has_frontier = False

    def add(self, run: Run) -> None:
        search = moments(run) if run.trace.steps else []
        if not search:
            self.without_steps += 1
            return
        is_hit = run.first_file in run.gold.grades
        self.runs += 1
        self.hits += is_hit
        self.has_frontier |= any(step.frontier for step in run.trace.steps)
        self.spent.add(search[-1])
        (self.on_hits if is_hit else self.on_misses).add(search[-1], earliest_cut(run, search))
        for label, parts in self.rules.items():
            try:
                # Built afresh, as a rule may keep state.
                cut = cut_by(FirstToStop([part.build() for part in parts]), run, search)
            except Exception as error:
                raise InputError(f"{label} failed on {run.trace.instance_id}: {error!r}") from error
            if cut:
                self.outcomes[label].add(run, cut, search[-1])

    def result(self) -> SystemResult:
        return {
            "runs": self.runs,
            "runs_without_steps": self.without_steps,
            "hits": self.hits,
            "has_frontier": self.has_frontier,
            "search_tokens": vars(self.spent) if self.runs else None,
            "most_saved": {
                "on_hits": self.on_hits.beside(self.spent),
                "on_misses": self.on_misses.beside(self.spent),
            },
            "rules": {
                label: {
                    "runs_cut": outcome.runs_cut,
                    "saved": outcome.saved.beside(self.spent),
                    "hits": self.hits - len(outcome.lost) + outcome.hits_gained,
                    "hits_lost": len(outcome.lost),
                    "hits_gained": outcome.hits_gained,
                    "hits_lost_with_hindsight": outcome.hits_lost_with_hindsight,
                    "lost": outcome.lost,
                }
                for label, outcome in self.outcomes.items()
            },
        }


def try_rules(bundle: Bundle, rules: Rules, names: Sequence[str]) -> WhatIf:
    """For each system and rule, count the search tokens saved against the exact hits lost."""
    systems = {name: _System(rules) for name in names}
    for name, task in bundle.tasks.items():
        target = bundle.target(task)
        for trace in bundle.traces(name) if target.gold.grades else ():
            if trace.system in systems:
                systems[trace.system].add(Run(target, trace))
    if not any(each.runs for each in systems.values()):
        raise InputError(f"{bundle.path}: no run has both steps and gold, so there is nothing to cut")
    return {"systems": {name: each.result() for name, each in systems.items()}}
