"""Rounds and single systems, from plan to finished bundle."""

from dataclasses import replace
from pathlib import Path

from searchbench.bundles.bundle import Bundle
from searchbench.bundles.writer import BundleWriter, numbered_bundles
from searchbench.core.errors import InputError
from searchbench.core.folders import Place
from searchbench.inputs.settings import Table
from searchbench.mining.pinning import span_repositories
from searchbench.reports.publish import publish
from searchbench.rounds.plan import Plan, Settings, plan_round, plan_run
from searchbench.rounds.reuse import refuse_if_changed
from searchbench.rounds.runner import Execution, run_plan
from searchbench.snapshots.repositories import Repositories


def execute(plan: Plan, execution: Execution, out: Path | None = None, resume: bool = False) -> Bundle:
    plan = replace(plan, tasks=span_repositories(plan.tasks, execution.repositories))
    if resume:
        out = out or _last_unfinished()
        if (finished := Bundle(out)).is_complete:
            refuse_if_changed(finished, plan.manifest(), plan.tasks)
            return finished
    with BundleWriter(out, resume=resume) as writer:
        run_plan(plan, writer, execution)
        return publish(writer, plan.scorer)


def _last_unfinished() -> Path:
    unfinished = [path for path in numbered_bundles() if not Bundle(path).is_complete]
    if not unfinished:
        raise InputError("no unfinished bundle in artifacts/ to resume. Name one with --out.")
    return unfinished[-1]


def run_round(
    tasks: Place,
    incumbent: Place,
    challenger: Place,
    *,
    scorer: Place | None = None,
    repos: Place | None = None,
    out: Place | None = None,
    workers: int | None = None,
) -> Bundle:
    """Run two systems on the same tasks and decide between them. Arguments mean what the flags mean."""
    flags = {"tasks": tasks, "incumbent": incumbent, "challenger": challenger, "scorer": scorer}
    return _execute(plan_round(Settings(Table({}), flags)), repos, out, workers)


def run_system(
    tasks: Place,
    system: Place,
    *,
    scorer: Place | None = None,
    repos: Place | None = None,
    out: Place | None = None,
    workers: int | None = None,
) -> Bundle:
    """Run one system and score it. Arguments mean what the flags mean."""
    flags = {"tasks": tasks, "system": system, "scorer": scorer}
    return _execute(plan_run(Settings(Table({}), flags)), repos, out, workers)


def _execute(plan: Plan, repos: Place | None, out: Place | None, workers: int | None) -> Bundle:
    repositories = Repositories.from_file(Path(repos) if repos else None)
    return execute(plan, Execution(repositories, workers), Path(out) if out else None)
