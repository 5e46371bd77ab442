"""What a row says beside its scores, so that decisions and segments need only the rows."""

from typing import Any

from searchbench.core.trace import Trace
from searchbench.scoring.run import Run, Target
from searchbench.tasks.traits import NAMING_TAGS, dispersion, naming_tags


def row_context(run: Run) -> dict[str, Any]:
    trace, target = run.trace, run.target
    reach = trace.notes("reach")
    everywhere = {source.repo for source in target.task.sources}
    return {
        "issue": _issue_kind(target),
        "dispersion": dispersion(target.task, target.gold.grades),
        "burden": _burden(run) if trace.steps else None,
        "saw_answer": _saw_answer(run),
        "called_tool": _called_tool(trace),
        "out_of_reach": sorted(everywhere - set(reach[-1].get("repos", ()))) if reach else [],
    }


def _issue_kind(target: Target) -> str | None:
    """`named` if the issue names a gold file, its directory or a definition that the fix changed."""
    task, gold = target.task, target.gold.grades
    if not task.problem_statement or not gold:
        return None
    changed = (
        definition.name
        for file in gold
        for definition in (target.spans or {}).get(file, ())
        if any(a <= definition.end and definition.start <= b for a, b in task.gold_hunks.get(file, ()))
    )
    is_tagged = any(tag in NAMING_TAGS for tag in task.tags)
    is_named = is_tagged or naming_tags(task.problem_statement, list(map(task.path_of, gold)), changed)
    return "named" if is_named else "behavioural"


def _burden(run: Run) -> dict[str, int]:
    """Until the search ends, a tool call that opens a file is a read and any other is a search."""
    turns = {turn.number for turn in run.search_turns}
    calls = [step for step in run.trace.steps if step.step in turns and step.tool]
    reads = sum(any(seen.level == "opened" for seen in call.sightings) for call in calls)
    return {
        "searches": len(calls) - reads,
        "reads": reads,
        "turns": len(turns),
        "evidence_tokens": sum(call.evidence_tokens for call in calls),
    }


def _saw_answer(run: Run) -> bool | None:
    if run.first_file is None:
        return None
    return any(seen.path == run.first_file for step in run.trace.steps for seen in step.sightings)


def _called_tool(trace: Trace) -> bool | None:
    under_test = {name for note in trace.notes("tools") for name in note.get("under_test", ())}
    return any(step.tool in under_test for step in trace.steps) if under_test else None
