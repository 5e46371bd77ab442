"""Cuts a recorded search short: finds where a stopping rule fires, and the answer at that point."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from searchbench.core.roles import role_of
from searchbench.core.trace import Step, Usage, total_usage
from searchbench.policy.parts import Candidate, Progress, Stopping
from searchbench.scoring.run import Run


@dataclass(frozen=True)
class Moment:
    """A search after one of its turns. `billed` is None where usage is not known by step."""

    step: int
    progress: Progress
    billed: int | None
    first_file: str | None
    first_file_with_hindsight: str | None


def moments(run: Run) -> list[Moment]:
    """List the search's state after each turn. Gold only marks its end; no rule or answer sees it."""
    turns = run.trace.turns
    is_billed = not run.trace.totals.incomplete and _usage(run.trace.steps).tokens is not None
    found, opened, opens = [], list[Candidate](), Counter[str]()
    evidence = billed = 0
    best: dict[str, tuple[bool, float, int, int]] = {}
    for at, steps in enumerate(turns[: len(run.search_turns)]):
        evidence += sum(step.evidence_tokens for step in steps)
        billed += _usage(steps).tokens or 0
        for node in (node for step in steps for node in _opened(step)):
            opened.append(node)
            opens[node.path] += 1
            rank = _rank(run, node, opens[node.path], len(opened), is_scored=bool(steps[0].frontier))
            best[node.path] = max(rank, best.get(node.path, rank))
        # A step records the frontier that it chose from, which is the one that the step before it left.
        leads = turns[at + 1][0].frontier if at + 1 < len(turns) else ()
        frontier = tuple(Candidate(reason="", **asdict(lead)) for lead in leads)
        first = max(best, key=best.__getitem__, default=None)
        progress = Progress(at + 1, evidence, tuple(opened), frontier)
        later = next((file for file in run.answer.files if file in best), first)
        found.append(Moment(steps[0].step, progress, billed if is_billed else None, first, later))
    return found


def _usage(steps: Sequence[Step]) -> Usage:
    return total_usage(step.usage for step in steps)


def _opened(step: Step) -> Iterator[Candidate]:
    """Yield each opened file, with its score in the frontier, or 0 if none was recorded."""
    for seen in step.sightings:
        if seen.level == "opened":
            lead = next((lead for lead in step.frontier if lead.path == seen.path), None)
            node = Candidate(reason="", **asdict(lead)) if lead else Candidate(seen.path, 0.0, "")
            yield replace(node, reason=step.reason, lines=seen.lines[0] if seen.lines else None)


def _rank(run: Run, node: Candidate, opens: int, order: int, is_scored: bool) -> tuple[bool, float, int, int]:
    """Rank an opened file: by a policy's score, else code first, then most often opened, then latest."""
    if is_scored:
        return True, node.score, 0, -order
    graph = run.target.graph
    is_code = role_of(run.target.task.path_of(node.path)) == "code"
    return is_code and (graph is None or node.path in graph.position), 0.0, opens, order


def cut_by(rule: Stopping, run: Run, search: list[Moment]) -> Moment | None:
    """Find where the rule fires. None means that the search ends first, with its recorded answer."""
    choices = search[:-1] if run.trace.completed else search
    return next((moment for moment in choices if rule.reason_to_stop(moment.progress)), None)


def earliest_cut(run: Run, search: list[Moment]) -> Moment:
    """Find the earliest cut that loses nothing: when a hit opens gold, or after a miss's first step."""
    gold = run.gold.grades
    if run.first_file not in gold:
        return search[0]
    anchor = run.first_turn("opened", gold.__contains__)
    return search[-1 if anchor is None else anchor]
