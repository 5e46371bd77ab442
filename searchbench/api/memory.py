"""Filling a memory store, and measuring what one is worth."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from searchbench.bundles.bundle import Bundle
from searchbench.bundles.writer import BundleWriter
from searchbench.core.task import Task
from searchbench.experiments.memory_passes import (
    FILLING,
    NONE,
    SEEDED,
    base_times,
    chain,
    pass_systems,
    seed_lessons,
    store_name,
    task_lessons,
)
from searchbench.policy.memory.store import add_lessons
from searchbench.policy.spec import PolicySpec
from searchbench.reports.publish import publish
from searchbench.reports.wording import count
from searchbench.rounds.plan import Settings, make_plan
from searchbench.rounds.reuse import refuse_if_changed
from searchbench.rounds.runner import Execution, run_plan
from searchbench.scoring.rules import GoldRule
from searchbench.snapshots.repositories import Repositories


def learn(store: Path, tasks: Sequence[Task], repositories: Repositories, rule: GoldRule) -> int:
    """Add what the tasks teach, and return the number of lessons."""
    lessons = list(task_lessons(tasks, base_times(tasks, repositories), rule))
    add_lessons(store, lessons)
    return len(lessons)


def run_passes(
    settings: Settings, policy: PolicySpec, seeds: int, execution: Execution, out: Path | None, resume: bool
) -> Bundle:
    """All three passes as one chain in order of base commit date, so that each snapshot is indexed once."""
    label, given = settings.tasks()
    times = base_times(given, execution.repositories)
    tasks = chain(given, times)
    pairs = [(NONE, FILLING), (NONE, SEEDED)]
    plan = make_plan("memory", settings, pass_systems(policy, Path()), pairs, (label, tasks))
    if repeated := len(given) - len(tasks):
        plan.warnings.append(f"{count(repeated, 'task')} left out for repeating an earlier task's issue.")
    seeded = list(seed_lessons(tasks, execution.repositories, seeds))
    with BundleWriter(out, resume=resume) as writer:
        details = {"seed_lessons": len(seeded)}
        plan = replace(plan, systems=pass_systems(policy, writer.path), details=details)
        if writer.bundle.has("manifest.json"):
            refuse_if_changed(writer.bundle, plan.manifest(), tasks)
        writer.describe(plan.manifest(), tasks)

        def remember(*done: Task) -> None:
            for name in (FILLING, SEEDED):
                add_lessons(writer.path / store_name(name), task_lessons(done, times, plan.scorer.rules.gold))

        add_lessons(writer.path / store_name(SEEDED), seeded)
        # A crash may have come between a task's runs and its lesson.
        written = writer.bundle
        remember(*(task for task in tasks if len(written.traces(task.instance_id)) == len(plan.systems)))
        run_plan(plan, writer, execution, after_task=remember)
        return publish(writer, plan.scorer)
