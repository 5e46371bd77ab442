"""Trajectories, from reading them to a finished bundle."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, combinations
from pathlib import Path
from typing import Any

from searchbench.api.bundles import publish
from searchbench.bundles.bundle import Bundle
from searchbench.bundles.manifest import Manifest
from searchbench.bundles.writer import BundleWriter
from searchbench.core.errors import InfrastructureError, InputError, unknown
from searchbench.core.folders import portable_path, without_absolute_paths
from searchbench.core.task import Task
from searchbench.core.trace import Answer, Event, Note, Trace
from searchbench.importers.trajectories.events import trace_events
from searchbench.importers.trajectories.inputs import open_inputs, require_existing
from searchbench.importers.trajectories.matching import TaskMatcher, Verdicts, own_id
from searchbench.importers.trajectories.reading import MISSHAPEN, Recording, read_recordings
from searchbench.index.linker import builder_version
from searchbench.reports.wording import count
from searchbench.rounds.runner import Execution, add_graphs
from searchbench.scoring.scorer import load_scorer
from searchbench.snapshots.opening import open_sources
from searchbench.snapshots.repositories import Repositories
from searchbench.snapshots.snapshot import Snapshot
from searchbench.tasks.loading import load_tasks, select_tasks, task_set_label

Place = str | Path

# An agent's own word for how a run ended, and the status if that left it with no answer.
_ENDINGS = (
    (
        re.compile(r"limit|max.?(?:imum )?(?:turns|iter|budget)|exit_cost|exit_context|ContextWindow", re.I),
        "budget",
    ),
    (re.compile(r"time.?out|execution_time", re.I), "timeout"),
    (re.compile(r"error|exception|exit_format|exit_api", re.I), "model-error"),
)


def import_trajectories(
    trajectories: Sequence[Place],
    tasks: Place | None = None,
    *,
    instance_id: str | None = None,
    system: str | None = None,
    root: str | None = None,
    reports: Sequence[Place] = (),
    scorer: Place | None = None,
    graph: bool = True,
    only: Place | None = None,
    limit: int | None = None,
    out: Place | None = None,
    execution: Execution | None = None,
) -> Bundle:
    """Write a bundle of the runs in files, folders and archives. Arguments mean what the flags mean."""
    execution = execution or Execution(Repositories())
    require_existing(paths := list(map(Path, trajectories)))
    chosen_scorer, every_task = load_scorer(str(scorer or "default")), load_tasks(tasks) if tasks else []
    if not tasks and (only or limit):
        raise InputError("--only and --limit choose among tasks, so they need --tasks")
    if root and not re.match(r"/|[A-Za-z]:[/\\]", root):
        raise InputError(f"--root {root}: expected an absolute path, as the agent saw it")
    chosen = select_tasks(every_task, Path(only) if only else None, limit)
    job = _Import(execution, Verdicts(list(map(Path, reports))), graph, system, root)
    recordings = read_recordings(open_inputs(paths, job.problem), job.problem)
    runs = _with_tasks(recordings, _task_finder(every_task, instance_id), every_task, chosen)
    # No folder is made for input that holds no run.
    if (first := next(runs, None)) is None:
        among = " of the chosen tasks" if only or limit else ""
        raise InputError(f"{', '.join(map(str, paths))}: no trajectory{among} could be read")
    with BundleWriter(Path(out) if out else None) as writer:
        for recording, task in chain([first], runs):
            job.add(recording, task, writer)
        if not job.tasks:
            raise InputError(f"{', '.join(map(str, paths))}: no trajectory could be read")
        held = [job.tasks[name] for name in sorted(job.tasks)]
        if indexed := [task for task in held if graph and task.sources and task.gold_files]:
            add_graphs(indexed, writer, execution)
        manifest = Manifest(
            kind="import",
            task_set=task_set_label(tasks) if tasks else "",
            systems=dict(sorted(job.systems.items())),
            scorer=chosen_scorer.describe(),
            comparisons=job.comparisons(),
            repeats=max(job.runs.values()),
            graph_builder=builder_version() if indexed else None,
            warnings=list(job.warnings(bool(tasks))),
            details={"trajectories": list(map(portable_path, paths)), "problems": job.problems},
        )
        writer.describe(manifest, held)
        return publish(writer, chosen_scorer)


def _task_finder(tasks: Sequence[Task], instance_id: str | None) -> Callable[[Recording], Task]:
    """A run that matches no task gets one with no gold, so that it is still shown."""
    if instance_id:
        known = {task.instance_id: task for task in tasks or [Task(instance_id)]}
        if instance_id not in known:
            raise InputError(f"--instance-id: {unknown('task', instance_id, known)}")
        return lambda _: known[instance_id]
    matcher = TaskMatcher(tasks)
    return lambda recording: matcher.match(recording) or Task(own_id(recording))


def _with_tasks(
    recordings: Iterator[Recording], find: Callable[[Recording], Task], every: list[Task], chosen: list[Task]
) -> Iterator[tuple[Recording, Task]]:
    wanted = {task.instance_id for task in chosen}
    for recording in recordings:
        if (task := find(recording)).instance_id in wanted or len(chosen) == len(every):
            yield recording, task


@dataclass
class _Import:
    """What is kept while runs stream past: their names, never their content."""

    execution: Execution
    verdicts: Verdicts
    graph: bool
    system: str | None
    root: str | None
    tasks: dict[str, Task] = field(default_factory=dict)
    systems: dict[str, dict[str, Any]] = field(default_factory=dict)
    runs: Counter[tuple[str, str]] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    estimated: int = 0

    def problem(self, message: str) -> None:
        message = message.encode(errors="replace").decode()
        self.execution.warn(message)
        self.problems.append(without_absolute_paths(message))

    def add(self, recording: Recording, task: Task, writer: BundleWriter) -> None:
        trajectory = recording.trajectory
        model = trajectory.model.rpartition("/")[2]
        system = self.system or "+".join(filter(None, (trajectory.agent, model)))
        key = (task.instance_id, system)
        try:
            with self._snapshot(task) as snapshot:
                events = trace_events(trajectory, snapshot, self.root, tuple(s.repo for s in task.sources))
            trace = self._finished(Trace(*key, self.runs[key], tuple(events)), recording)
            writer.add_trace(trace)
        except MISSHAPEN as error:
            self.problem(f"{recording.where}: not a valid {recording.format} trajectory: {error}")
            return
        self.runs[key] += 1
        self.tasks[task.instance_id] = task
        self.systems.setdefault(system, {"agent": trajectory.agent, "model": model or None})
        self.estimated += trace.totals.estimated

    @contextmanager
    def _snapshot(self, task: Task) -> Iterator[Snapshot | None]:
        snapshot = None
        # Making the graph meets the same failure later, and says what to do about it.
        with suppress(InfrastructureError):
            snapshot = open_sources(task.sources, self.execution.repositories) if self.graph else None
        if snapshot is None:
            yield None
        else:
            with closing(snapshot):
                yield snapshot

    def _finished(self, trace: Trace, recording: Recording) -> Trace:
        """A run that found files and then ran out while repairing them has still completed its search."""
        ending = recording.trajectory.ending
        file = portable_path(Path(recording.name)).encode(errors="replace").decode()
        origin = {"format": recording.format, "file": file, "line": recording.line, "ending": ending}
        events: list[Event] = [Note("import", {key: value for key, value in origin.items() if value})]
        if (resolved := self.verdicts.resolved(trace.instance_id)) is None:
            events += trace.events
        else:
            events += [e for e in trace.events if not (isinstance(e, Note) and e.kind == "verifier")]
            events.append(Note("verifier", {"resolved": resolved}))
        if trace.answer:
            return replace(trace, events=tuple(events))
        if status := next((status for pattern, status in _ENDINGS if pattern.search(ending)), None):
            return replace(trace, events=tuple(events), status=status, error=ending)
        return replace(trace, events=(*events, Answer((), reason="it named no file and edited none")))

    def comparisons(self) -> list[tuple[str, str]]:
        """Each pair of systems that ran a task with gold in common."""
        judged = [name for name, task in self.tasks.items() if task.gold_files]
        pairs = combinations(sorted(self.systems), 2)
        return [(a, b) for a, b in pairs if any(self.runs[name, a] and self.runs[name, b] for name in judged)]

    def warnings(self, has_tasks: bool) -> Iterator[str]:
        if self.problems:
            yield f"{count(len(self.problems), 'problem')} with the input; manifest.json lists them."
        strays = sorted(name for name, task in self.tasks.items() if not (task.gold_files or task.sources))
        if strays and has_tasks:
            names = ", ".join(strays[:3]) + (", ..." if len(strays) > 3 else "")
            yield f"No task matches {names}: shown but not judged. Name the task with --instance-id."
        elif strays:
            yield "With no --tasks, runs are shown but not judged."
        if self.estimated:
            yield f"Usage by step is estimated in {count(self.estimated, 'run')}, which recorded only totals."
        reported = [name for name in self.tasks if name in self.verdicts.by_id]
        if self.verdicts.by_id and not reported:
            yield "The report names none of these tasks."
        elif reported and self.runs.total() > len(self.tasks):
            yield "The report has one verdict a task, and every run of the task was given it."
