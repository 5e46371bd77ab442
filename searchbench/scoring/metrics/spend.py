"""Metrics of what a search spent, and when it got there."""

from collections.abc import Callable, Sequence

from searchbench.core.trace import Level
from searchbench.scoring.run import Run, Turn, Unknown


def evidence_tokens(run: Run) -> int:
    """Tokens of tool output, each counted once. Null for a trace with no steps."""
    return sum(step.evidence_tokens for step in run.trace.steps) if run.turns else 0


def billed_tokens(run: Run) -> int:
    """The provider's input (resent and cached too) and output tokens. Null with no model."""
    if run.trace.totals.incomplete:
        raise Unknown("some model calls reported no usage")
    if (total := run.trace.usage.tokens) is None:
        raise Unknown("no model usage")
    return total


def tokens(run: Run) -> int:
    """The whole run's tokens in the scorer's `token_measure`."""
    return evidence_tokens(run) if run.target.rules.token_measure == "evidence" else billed_tokens(run)


def cost_usd(run: Run) -> float:
    """What the model calls cost. Null with no prices."""
    if (cost := run.trace.usage.cost_usd) is None or run.trace.totals.incomplete:
        raise Unknown("no known price")
    return cost


def model_calls(run: Run) -> int:
    """Calls to a model. Null where the trace does not record them."""
    if run.trace.totals.model_calls is None:
        raise Unknown("the trace does not count model calls")
    return run.trace.totals.model_calls


def steps(run: Run) -> int:
    """Steps taken; a model's parallel tool calls are one. Null for a trace with only an answer."""
    return len(run.turns)


def _spent(run: Run, turns: Sequence[Turn]) -> int:
    tokens(run)
    if all(turn.tokens is None for turn in run.turns):
        raise Unknown("usage is not known by step")
    return sum(turn.tokens or 0 for turn in turns)


def search_tokens(run: Run) -> int:
    """Tokens up to the answer or the first edit of an existing file, and through the first exact anchor."""
    return _spent(run, run.search_turns)


def _split(run: Run, wanted: Callable[[str], bool], noun: str) -> tuple[int, int]:
    anchor = run.first_turn("opened", wanted)
    if anchor is None or anchor >= len(run.search_turns):
        raise Unknown(f"the search never opened {noun}")
    return _spent(run, run.search_turns[: anchor + 1]), _spent(run, run.search_turns[anchor + 1 :])


def tokens_to_first_near_anchor(run: Run) -> int:
    """Search tokens through the step that first opens a near file. Null if none does."""
    return _split(run, run.distances.is_near, "a near file")[0]


def tokens_after_first_near_anchor(run: Run) -> int:
    """Search tokens after the step that first opens a near file. Null if none does."""
    return _split(run, run.distances.is_near, "a near file")[1]


def tokens_to_first_exact_anchor(run: Run) -> int:
    """Search tokens through the step that first opens a gold file. Null if none does."""
    return _split(run, run.gold.grades.__contains__, "gold")[0]


def tokens_after_first_exact_anchor(run: Run) -> int:
    """Search tokens after the step that first opens a gold file. Null if none does."""
    return _split(run, run.gold.grades.__contains__, "gold")[1]


def _first_step(run: Run, level: Level) -> int:
    if (position := run.first_turn(level, run.gold.grades.__contains__)) is None:
        raise Unknown(f"gold was never {level}")
    return run.turns[position].number


def first_listed_step(run: Run) -> int:
    """The first step, from 1, whose output lists a gold file or a search hit in it, before it is opened."""
    step = _first_step(run, "listed")
    turn = next(turn for turn in run.turns if turn.number == step)
    if not any(seen.path in run.gold.grades and seen.level != "opened" for seen in turn.sightings):
        raise Unknown("gold was opened without being listed")
    return step


def first_shown_step(run: Run) -> int:
    """The first step, from 1, that shows any line of a gold file. Null if none does."""
    return _first_step(run, "shown")


def first_opened_step(run: Run) -> int:
    """The first step, from 1, that opens a gold file. Null if none does."""
    return _first_step(run, "opened")


def _gave_up_unseen(run: Run) -> bool:
    """A run that failed before any step still counts among those that never got there."""
    return bool(run.gold) and run.failed_in_search and not run.trace.steps


def opened_gold(run: Run) -> float:
    """1 if any step opens a gold file: the share that stands beside each first-anchor median."""
    if _gave_up_unseen(run):
        return 0.0
    return float(run.first_turn("opened", run.gold.grades.__contains__) is not None)


def showed_changed_line(run: Run) -> float:
    """1 if any step shows a line that the fix changed. Null if the task has no gold lines."""
    hunks = {file: run.target.task.gold_hunks.get(file, ()) for file in run.gold.grades}
    if not any(hunks.values()):
        raise Unknown("the task has no gold lines")
    if _gave_up_unseen(run):
        return 0.0
    return float(
        any(
            first <= changed[1] and changed[0] <= last
            for turn in run.turns
            for seen in turn.sightings
            for changed in hunks.get(seen.path, ())
            for first, last in seen.lines
        )
    )
