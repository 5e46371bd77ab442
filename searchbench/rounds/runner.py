"""Runs a plan, and writes its traces and graphs to a bundle."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from searchbench.bundles.bundle import Bundle, link_name
from searchbench.bundles.writer import BundleWriter
from searchbench.core.errors import InputError
from searchbench.core.task import DEFAULT_TIMEOUT, Task
from searchbench.rounds.cluster import run_on_cluster
from searchbench.rounds.job import Job
from searchbench.rounds.ledger import Ledger, SpendLimit
from searchbench.rounds.plan import Plan
from searchbench.rounds.pool import run_locally
from searchbench.rounds.reuse import copy_finished_runs, refuse_if_changed
from searchbench.rounds.sources import pin_sources
from searchbench.scoring.gold import select_gold
from searchbench.scoring.rules import GoldRule
from searchbench.snapshots.repositories import Repositories


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Execution:
    """Where and how a plan runs. None of it changes a score. `progress` gets tasks done and in all."""

    repositories: Repositories = field(default_factory=Repositories)
    workers: int | None = None
    scheduler: str | None = None
    reuse: Sequence[Bundle] = ()
    limit: SpendLimit = field(default_factory=SpendLimit)
    progress: Callable[[int, int], None] = _ignore
    warn: Callable[[str], None] = _ignore


def run_plan(
    plan: Plan, writer: BundleWriter, execution: Execution, after_task: Callable[[Task], None] | None = None
) -> None:
    """Do every run that the bundle lacks.

    With `after_task` the tasks form a chain for a system that learns: they run one at a time, in order,
    and it is called once each task's runs are written.
    """
    manifest, started = plan.manifest(), writer.bundle
    earlier = list(started.tasks.values()) if started.has("tasks.jsonl") else []
    plan = replace(plan, tasks=pin_sources(plan.tasks, execution.repositories, writer.path, earlier))
    if started.has("manifest.json"):
        refuse_if_changed(started, manifest, plan.tasks)
    writer.describe(manifest, plan.tasks)
    for donor in execution.reuse:
        copied = copy_finished_runs(donor, writer, manifest, plan.tasks)
        execution.warn(f"{copied} runs reused from {donor.path}")
    written = writer.bundle
    with_gold = (
        n for n, task in enumerate(plan.tasks) if select_gold(task, plan.scorer.rules.gold, None).grades
    )
    every = (_job(plan, number, written, execution) for number in with_gold)
    jobs = [job for job in every if job.runs or not written.has(link_name(job.task.instance_id))]
    if stop := _run_jobs(jobs, writer, execution, after_task):
        execution.warn(stop)
        writer.describe(replace(manifest, warnings=[stop, *manifest.warnings]), plan.tasks)


def add_graphs(tasks: Sequence[Task], writer: BundleWriter, execution: Execution) -> None:
    """Index each task's snapshot for traces that were made elsewhere. One that is missing is a warning."""
    jobs = [Job(task, [], GoldRule(), execution.repositories, DEFAULT_TIMEOUT) for task in tasks]
    _run_jobs(jobs, writer, execution, None)


def _job(plan: Plan, number: int, written: Bundle, execution: Execution) -> Job:
    task, names = plan.tasks[number], list(plan.systems)
    runs = []
    for repeat in range(plan.repeats):
        # Systems take turns to go first, so that none always meets a cold cache or a rate limit.
        first = (number + repeat) % len(names)
        for name in names[first:] + names[:first]:
            trace = written.trace(task.instance_id, name, repeat)
            if trace is None or trace.status == "infrastructure":
                runs.append((name, repeat, plan.systems[name]))
    return Job(task, runs, plan.scorer.rules.gold, execution.repositories, plan.timeout)


def _run_jobs(
    jobs: Sequence[Job], writer: BundleWriter, execution: Execution, after_task: Callable[[Task], None] | None
) -> str | None:
    """Do the jobs. If an outage stops them early, return a sentence that says so."""
    done: list[Job] = []

    def on_done(job: Job) -> None:
        if after_task:
            after_task(job.task)
        done.append(job)
        execution.progress(len(done), len(jobs))

    execution.progress(0, len(jobs))
    ledger = Ledger(writer, execution.limit, execution.warn)
    if execution.scheduler is None:
        run_locally(jobs, execution.workers or os.cpu_count() or 1, ledger, on_done, after_task is not None)
    elif after_task:
        raise InputError("an ordered chain of tasks runs on one machine. Leave out --scheduler.")
    else:
        run_on_cluster(jobs, execution.scheduler, ledger, on_done)
    if not ledger.down or len(done) == len(jobs):
        return None
    return f"Stopped after {len(done):,} of {len(jobs):,} tasks, as {ledger.down} could not run on any."
