"""The next round, which starts from the last one's winner."""

import hashlib
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from searchbench.bundles.bundle import SUMS, Bundle
from searchbench.core.errors import InputError
from searchbench.inputs.settings import Table
from searchbench.policy.spec import POLICY_KEYS
from searchbench.rounds.plan import Plan, Settings, plan_round
from searchbench.scoring.scorer import Scorer
from searchbench.systems.registry import read_system
from searchbench.systems.system import SystemSpec
from searchbench.tasks.loading import with_clones


def parent_link(bundle: Bundle) -> dict[str, str]:
    return {"name": bundle.path.resolve().name, "sha256": hashlib.sha256(bundle.read(SUMS)).hexdigest()}


def plan_continuation(parent: Bundle, settings: Settings) -> Plan:
    """The parent's tasks and scorer are used unless the settings name others."""
    decision = parent.summary["decision"]
    if decision is None or decision["verdict"] == "invalid":
        raise InputError(f"{parent.path} has no winner to continue from")
    winner = decision["challenger" if decision["verdict"] == "promote" else "incumbent"]
    inherited = None
    if not settings.has("tasks"):
        tasks = with_clones(list(parent.tasks.values()), parent.manifest.task_set)
        inherited = parent.manifest.task_set, settings.selected(tasks)
    plan = plan_round(settings, (winner, _winner(parent, winner, settings)), inherited)
    metric = decision["metric"]
    step = {
        "bundle": parent.path.resolve().name,
        "tasks": parent.summary["tasks"]["digest"],
        **{key: decision[key] for key in ("incumbent", "challenger", "metric", "verdict")},
        "scores": {name: system["metrics"][metric] for name, system in parent.summary["systems"].items()},
    }
    scorer = plan.scorer if settings.has("scorer") else _scorer(parent)
    return replace(plan, scorer=scorer, parent=parent_link(parent), lineage=[*parent.manifest.lineage, step])


def _winner(parent: Bundle, name: str, settings: Settings) -> SystemSpec:
    recorded = parent.manifest.systems[name]
    is_in_file = name in settings.file.table("systems").values
    if is_in_file or settings.has("incumbent"):
        named = replace(settings, flags=settings.flags | {"incumbent": name}) if is_in_file else settings
        _, spec = named.system("incumbent")
        if _without_paths(spec.describe()) != _without_paths(recorded):
            raise InputError(f"the incumbent is not {name} as it won in {parent.path}")
        return spec
    if not _is_plain_policy(recorded):
        raise InputError(
            f"{name}, the winner of {parent.path}, runs code or calls a server, which a bundle alone may not "
            "make SearchBench do. Name it with --incumbent."
        )
    try:
        return read_system(Table(recorded), Table({}))
    except InputError as error:
        raise InputError(
            f"{parent.path}: cannot rebuild {name}: {error}. If its files have moved, or the round ran in "
            "another folder, name it with --incumbent."
        ) from error


def _is_plain_policy(recorded: dict[str, Any]) -> bool:
    if not recorded.keys() <= set(POLICY_KEYS) - {"extends"}:
        return False
    parts = [*recorded.get("anchor", ()), recorded.get("lookahead"), *recorded.get("stopping", ())]
    return all(isinstance(part, dict) and ":" not in str(part.get("use")) for part in parts)


def _without_paths(value: object) -> object:
    """A part's files are the same wherever they lie, if its hash is."""
    if isinstance(value, dict):
        moved = _by_name_alone(value) if "sha256" in value and "use" in value else {}
        return {key: _without_paths(item) for key, item in (value | moved).items()}
    return [_without_paths(item) for item in value] if isinstance(value, list | tuple) else value


def _by_name_alone(part: dict[str, Any]) -> dict[str, str]:
    """The hash is of a plug-in's source, or of the files that a built-in part is given."""
    source, _, name = str(part["use"]).rpartition(":")
    if source:
        return {"use": name}
    texts = {key: PurePosixPath(value) for key, value in part.items() if isinstance(value, str)}
    return {key: path.name for key, path in texts.items() if path.suffix}


def _scorer(parent: Bundle) -> Scorer:
    if parent.scorer.custom:
        raise InputError(f"{parent.path} was scored with your own metrics. Name their scorer with --scorer.")
    return parent.scorer
