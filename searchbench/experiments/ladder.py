"""A ladder: a base and named changes, as one plan whose systems are the rungs."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from searchbench.bundles.bundle import open_bundle
from searchbench.bundles.writer import numbered_bundles
from searchbench.core.errors import InputError
from searchbench.experiments.changes import (
    ROLES,
    Change,
    changed_system,
    flag_value,
    leaves,
    policy_table,
    split_flag,
)
from searchbench.inputs.settings import Table
from searchbench.rounds.plan import PLAN_KEYS, Plan, Settings, make_plan
from searchbench.systems.policy_system import PolicySystem
from searchbench.systems.system import SystemSpec

MODES = ("cumulative", "leave-one-out")

Changes = dict[str, list[Change]]


def plan_ladder(settings: Settings) -> Plan:
    """With nothing but tasks, the ladder climbs from `bm25` to `default` part by part."""
    settings.file.allow(*PLAN_KEYS, "base", "to", "mode", "changes")
    mode = settings.holder("mode").choice("mode", MODES, MODES[0])
    listed = [*_from_file(settings.file), *_from_flags(settings.flags.get("changes") or ())]
    defaults = {"base": "bm25", **({} if listed else {"to": "default"})}
    settings = replace(settings, file=settings.file.child({**defaults, **settings.file.values}))
    base_name, base = settings.system("base")
    changes: Changes = {}
    for name, change in [*(_towards(base, settings) if settings.has("to") else ()), *listed]:
        changes[_unused(name, [base_name, *changes])] = change

    def rung(names: list[str]) -> SystemSpec:
        return changed_system(base, [change for name in names for change in changes[name]])

    names = list(changes)
    if mode == "cumulative":
        systems = {base_name: base} | {name: rung(names[:at]) for at, name in enumerate(names, 1)}
        comparisons = list(pairwise(systems))
    else:
        without = {f"without-{name}": rung([other for other in names if other != name]) for name in names}
        systems, comparisons = {**without, "all": rung(names)}, [(name, "all") for name in without]
    described = {name: "; ".join(map(str, change)) for name, change in changes.items()}
    details = {"mode": mode, "base": base_name, "changes": described}
    return replace(make_plan("ladder", settings, systems, comparisons), details=details)


def _unused(name: str, taken: list[str]) -> str:
    numbered = (f"{name}-{number}" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)


def _from_file(file: Table) -> list[tuple[str, list[Change]]]:
    tables, found = file.table("changes"), []
    for name in tables.values:
        keys = leaves(tables.table(name).values, lambda table: "use" in table)
        if not (changes := [Change(key, value, file) for key, value in keys]):
            raise file.error(name, f"the change {name} sets nothing")
        found.append((name, changes))
    return found


def _from_flags(texts: tuple[str, ...]) -> list[tuple[str, list[Change]]]:
    pairs = [split_flag("--change", text) for text in texts]
    return [(key, [Change(key, flag_value(value), Table({}))]) for key, value in pairs]


def _towards(base: SystemSpec, settings: Settings) -> list[tuple[str, list[Change]]]:
    """A change for each part that differs. The frontier goes with lookahead, other limits with stopping."""
    name, goal = settings.system("to")
    if not isinstance(base, PolicySystem) or not isinstance(goal, PolicySystem):
        raise settings.holder("to").error("to", "`to` needs two policies. For other systems, list changes.")
    before, after = policy_table(base.policy), policy_table(goal.policy)
    groups: Changes = {role: [] for role in ROLES}
    for key, value in after.items():
        if value != before[key]:
            role = key if key in ROLES else "lookahead" if key == "frontier" else "stopping"
            groups[role].append(Change(key, value, Table({})))
    if not any(groups.values()):
        raise settings.holder("to").error(
            "to", f"{name} does not differ from the base. List changes instead."
        )
    return [(role, changes) for role, changes in groups.items() if changes]


def earlier_bundles(plan: Plan) -> list[Path]:
    """The finished, numbered bundles in artifacts/ that ran one of the plan's systems, newest first."""
    wanted, ids = plan.manifest().to_json()["systems"].values(), {task.instance_id for task in plan.tasks}
    found = []
    for path in reversed(numbered_bundles()):
        try:
            bundle = open_bundle(path)
            if any(each in wanted for each in bundle.manifest.systems.values()) and ids & bundle.tasks.keys():
                found.append(path)
        except InputError:
            continue
    return found
