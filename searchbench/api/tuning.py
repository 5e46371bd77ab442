"""Tuning as one job: fit, sweep, choose, try the choice on transfer, and write its policy file."""

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import tomli_w

from searchbench.api.running import execute
from searchbench.bundles.bundle import Bundle
from searchbench.bundles.destinations import check_destination
from searchbench.core.errors import InfrastructureError, InputError
from searchbench.core.folders import write_atomically
from searchbench.experiments.changes import policy_table
from searchbench.experiments.tuning.selection import Outcome, ranked_outcomes
from searchbench.experiments.tuning.sweep import BASE, Sweep
from searchbench.policy.spec import PolicySpec
from searchbench.rounds.runner import Execution
from searchbench.systems.policy_system import PolicySystem


@dataclass(frozen=True)
class Tuned:
    """`outcomes` has the winner first. `transfer` is None where that is the base."""

    sweep: Bundle
    outcomes: list[Outcome]
    policy_file: Path
    transfer: Bundle | None


def tune(
    sweep: Sweep,
    execution: Execution,
    out: Path | None = None,
    save: Path | None = None,
    resume: bool = False,
) -> Tuned:
    save = _policy_file(save, resume)
    check_destination(save)
    if out and save.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{save} is inside the bundle, which is never rewritten. Choose another --save.")
    plan = sweep.with_settings()
    if not resume and out:
        _refuse_if_taken("--out", out, _transfer_folder(out))
    if sweep.fit:
        plan = sweep.with_settings(_fitted_weights(sweep, execution, _weights_file(save), resume))
    bundle = execute(plan, execution, out, resume)
    if broken := sum(row["status"] == "infrastructure" for row in bundle.runs):
        raise InfrastructureError(
            f"{broken:,} runs failed for want of infrastructure, so no setting is chosen. "
            f"Mend that, and repeat the command with --reuse {bundle.path} and a new --out."
        )
    outcomes = ranked_outcomes(bundle)
    winner = plan.systems[outcomes[0].setting]
    assert isinstance(winner, PolicySystem)
    transfer = None
    if outcomes[0].setting != BASE:
        last = sweep.transfer_round(save.stem, PolicySystem(winner.policy))
        transfer = execute(last, execution, _transfer_folder(bundle.path), resume)
    # Written last, so that --resume finds the same free name.
    changes = str(outcomes[0]) or "no change"
    _write_policy(save, winner.policy, f"{plan.details['base']}, tuned on {plan.task_set}: {changes}")
    return Tuned(bundle, outcomes, save, transfer)


def _transfer_folder(sweep: Path) -> Path:
    return Path(f"{sweep if sweep.name else sweep.resolve()}-transfer")


def _weights_file(policy: Path) -> Path:
    return policy.with_suffix(".weights.json")


def _policy_file(given: Path | None, resume: bool) -> Path:
    def needed(policy: Path) -> list[Path]:
        return [policy] if resume else [policy, _weights_file(policy)]

    if given:
        _refuse_if_taken("--save", *needed(given))
        return given
    names = (Path("tuned.toml" if number == 1 else f"tuned-{number}.toml") for number in count(1))
    return next(name for name in names if not any(path.exists() for path in needed(name)))


def _refuse_if_taken(flag: str, *paths: Path) -> None:
    for path in paths:
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise InputError(
                f"{path} exists and is kept. Choose another {flag}, or --resume a broken attempt."
            )


def _fitted_weights(sweep: Sweep, execution: Execution, file: Path, resume: bool) -> Path:
    from searchbench.experiments.fitting import fit_ranker

    if not (resume and file.exists()):
        execution.warn(f"Fitting the ranker on {len(sweep.splits.train):,} train tasks.")
        workers = execution.workers or os.cpu_count() or 1
        write_atomically(
            file, fit_ranker(sweep.splits.train, execution.repositories, workers=workers).to_json()
        )
    return file


def _write_policy(file: Path, policy: PolicySpec, description: str) -> None:
    """Whole, with no `extends`, so that it stays what was measured when its base changes."""
    table = policy_table(policy, lambda path: Path(os.path.relpath(path, file.resolve().parent)).as_posix())
    write_atomically(file, tomli_w.dumps({"description": description, **table}).encode())
