"""A sweep as a plan. Its tasks are those of train and validation: transfer is not in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from searchbench.core.errors import InputError, unknown
from searchbench.experiments.changes import Change, with_changes
from searchbench.experiments.tuning.sharing import SweptPolicy
from searchbench.experiments.tuning.space import draw_settings, read_axes
from searchbench.experiments.tuning.splits import SPLITS, Splits, split_tasks
from searchbench.inputs.settings import Table
from searchbench.policy.spec import PolicySpec
from searchbench.rounds.plan import PLAN_KEYS, Plan, Settings, make_plan
from searchbench.scoring.gold import select_gold
from searchbench.systems.policy_system import PolicySystem
from searchbench.systems.system import SystemSpec

BASE = "base"
DEFAULT_MAX_GAP = 0.1

_WIDEST_GAP = 2.0
"""That of two opposite scores. It stands in for `inf`, which JSON cannot hold."""
_KEYS = ("base", "space", "trials", "seed", "fit", "metric", "max_gap", "split", "validation", "transfer")


@dataclass(frozen=True)
class Sweep:
    """`plan` has only the base; `with_settings` adds the rest, once any weights are fitted."""

    plan: Plan
    base: PolicySpec
    splits: Splits
    settings: list[list[Change]]
    fit: bool

    def with_settings(self, weights: Path | None = None) -> Plan:
        systems, values = dict(self.plan.systems), {BASE: dict[str, object]()}
        seen = {repr(self.base)}
        for changes in self.settings:
            policy = with_changes(self.base, changes)
            fitted = _fitted_changes(policy, weights) if weights else []
            policy = with_changes(policy, fitted)
            if repr(policy) not in seen:
                seen.add(repr(policy))
                name = f"setting-{len(systems):0{len(str(len(self.settings)))}}"
                systems[name] = SweptPolicy(policy)
                values[name] = {change.key: change.recorded for change in (*changes, *fitted[:1])}
        return replace(self.plan, systems=systems, details={**self.plan.details, "settings": values})

    def transfer_round(self, name: str, tuned: SystemSpec) -> Plan:
        first = self.plan.details["base"] if self.plan.details["base"] != name else BASE
        return replace(
            self.plan,
            kind="round",
            tasks=self.splits.transfer,
            systems={first: PolicySystem(self.base), name: tuned},
            comparisons=[(first, name)],
            details={},
        )


def read_sweep(settings: Settings) -> Sweep:
    settings.file.allow(*PLAN_KEYS, *_KEYS)
    settings = replace(settings, file=settings.file.child({"base": "default", **settings.file.values}))
    name, base = settings.system("base")
    if not isinstance(base, PolicySystem):
        raise settings.holder("base").error("base", f"{name} is not a policy, and only policies are tuned")
    fit, axes = settings.holder("fit").get("fit", bool, False), read_axes(settings)
    if not axes and not fit:
        raise InputError("nothing to tune. Pass --vary KEY=A,B or --fit, or a file with a [space] table.")
    trials = settings.holder("trials").positive("trials", int, None)
    drawn = draw_settings(axes, base.policy, trials, settings.holder("seed").get("seed", int, 0))
    if fit and not _all_have_ranker(base.policy, drawn):
        raise settings.holder("fit").error("fit", f"fit needs the anchor `ranker` in every setting of {name}")
    plan = make_plan("sweep", settings, {BASE: SweptPolicy(base.policy)}, [])
    metrics = (*plan.scorer.metrics, *dict(plan.scorer.custom))
    metric = settings.holder("metric").get("metric", str, plan.scorer.primary)
    if metric not in metrics:
        raise settings.holder("metric").error(
            "metric", f"scorer {plan.scorer.name}: {unknown('metric', metric, metrics)}"
        )
    splits = split_tasks(
        [t for t in plan.tasks if select_gold(t, plan.scorer.rules.gold, None).grades], settings
    )
    details = {
        "base": name,
        "split": splits.by,
        "splits": {split: [task.instance_id for task in getattr(splits, split)] for split in SPLITS},
        "max_gap": min(settings.holder("max_gap").positive("max_gap", float, DEFAULT_MAX_GAP), _WIDEST_GAP),
    }
    scorer = replace(plan.scorer, primary=metric)
    plan = replace(plan, tasks=[*splits.train, *splits.validation], scorer=scorer, details=details)
    return Sweep(plan, base.policy, splits, drawn, fit)


def _fitted_changes(policy: PolicySpec, weights: Path) -> list[Change]:
    keys = [
        "anchor.ranker.weights",
        *(["lookahead.weights"] if policy.lookahead.use == "likely-places" else []),
    ]
    return [Change(key, str(weights.resolve()), Table({})) for key in keys]


def _all_have_ranker(base: PolicySpec, settings: Sequence[list[Change]]) -> bool:
    policies = (with_changes(base, changes) for changes in settings)
    return all(any(part.use == "ranker" for part, _ in policy.anchors) for policy in policies)
