"""A finished bundle under another scorer or corrected gold, as a new bundle. It needs no repository."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import orjson

from searchbench.bundles.bundle import SUMS, Bundle, link_name
from searchbench.bundles.integrity import file_hashes, sums_text
from searchbench.bundles.writer import BundleWriter
from searchbench.core.errors import InputError, raise_problems
from searchbench.core.folders import Place
from searchbench.core.task import Task
from searchbench.core.trace import Step, Trace
from searchbench.reports.publish import publish
from searchbench.rounds.continuation import parent_link
from searchbench.scoring.scorer import load_scorer
from searchbench.tasks.loading import load_tasks, select_tasks, task_set_label

_LEFT_OUT = "[This copy of the bundle leaves out tool output.]"


def rescore_bundle(
    source: Bundle,
    *,
    scorer: Place | None = None,
    tasks: Place | None = None,
    graph: bool = True,
    outputs: bool = True,
    only: Place | None = None,
    limit: int | None = None,
    out: Place | None = None,
) -> Bundle:
    """`tasks` corrects the gold of the tasks that it lists. With no `scorer`, the bundle's own is kept.

    With `outputs` false, the new bundle leaves out what the tools printed. No score depends on it.
    """
    bundle = source.path
    if source.read(SUMS) != sums_text(file_hashes(source.path)):
        raise InputError(f"{bundle} has changed since it was made. See: searchbench verify {bundle}")
    if not scorer and source.scorer.custom:
        raise InputError(f"{bundle} was scored with your own metrics. Name their scorer with --scorer.")
    chosen_scorer = load_scorer(str(scorer)) if scorer else source.scorer
    chosen = select_tasks(list(source.tasks.values()), Path(only) if only else None, limit)
    origin: dict[str, object] = {**parent_link(source), "scorer": source.scorer.name}
    if tasks:
        corrected = _with_corrected_gold(chosen, tasks)
        changed = [new.instance_id for old, new in zip(chosen, corrected, strict=True) if new != old]
        chosen, origin = corrected, {**origin, "gold": task_set_label(tasks), "corrected": changed}
    manifest = replace(
        source.manifest,
        scorer=chosen_scorer.describe(),
        graph_builder=source.manifest.graph_builder if graph else None,
        details={**source.manifest.details, "rescored_from": origin},
    )
    with BundleWriter(Path(out) if out else None) as writer:
        ids = [task.instance_id for task in chosen]
        _copy_runs(source, writer, ids, bool(manifest.graph_builder), outputs)
        writer.describe(manifest, chosen)
        return publish(writer, chosen_scorer)


def _with_corrected_gold(tasks: Sequence[Task], file: Place) -> list[Task]:
    corrections = {task.instance_id: task for task in load_tasks(file)}
    pairs = [(task, corrections.get(task.instance_id)) for task in tasks]
    if not any(new for _, new in pairs):
        raise InputError(f"{file}: has none of the bundle's tasks, such as {tasks[0].instance_id}")
    raise_problems(
        [
            f"{file}: {old.instance_id} is at another commit than the one that the bundle searched"
            for old, new in pairs
            if new and _commits(old) and not _commits(new) <= _commits(old)
        ]
    )
    return [_corrected(old, new) if new else old for old, new in pairs]


def _commits(task: Task) -> set[str]:
    return {source.base_commit[:7] for source in task.sources if source.base_commit}


def _corrected(old: Task, new: Task) -> Task:
    """Changed lines that the correction does not restate are kept, for the files that are still gold."""
    kept = {file: lines for file, lines in old.gold_hunks.items() if file in new.gold_files}
    return replace(
        old,
        gold_files=new.gold_files,
        gold_hunks=kept | new.gold_hunks,
        added_files=new.added_files or old.added_files,
        grades=new.grades,
        any_of=new.any_of,
    )


def _copy_runs(
    source: Bundle, writer: BundleWriter, ids: Sequence[str], with_graphs: bool, with_outputs: bool
) -> None:
    for instance_id in ids:
        for trace in source.traces(instance_id):
            writer.add_trace(trace if with_outputs else _without_outputs(trace))
        if with_graphs and (spans := source.graph(instance_id)[1]) is not None:
            name = orjson.loads(source.read(link_name(instance_id)))["graph"]
            writer.add_graph(instance_id, source.read(f"graphs/{name}"), spans)
    kept = {*ids, None}
    for row in source.timings:
        if row.get("instance_id") in kept:
            writer.add_timing(row)


def _without_outputs(trace: Trace) -> Trace:
    events = (replace(e, output=_LEFT_OUT) if isinstance(e, Step) and e.output else e for e in trace.events)
    return replace(trace, events=tuple(events))
