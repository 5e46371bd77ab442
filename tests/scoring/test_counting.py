"""What a trace's sightings and usage count for, whoever recorded them."""

import math
import random

import pytest
from scoring.test_metrics import TASK, answer, row

from searchbench.core.task import Task
from searchbench.core.trace import Sighting, Step, Totals, Trace, Usage, tokens_by_file
from searchbench.scoring.counting import normalised

SEEDS = range(25)


def ranges(rng, most):
    return tuple(
        (first := rng.randint(1, 40), first + rng.randint(0, 6)) for _ in range(rng.randint(1, most))
    )


def lines_in(spans):
    return {line for first, last in spans for line in range(first, last + 1)}


def seen(number, tokens, *sightings):
    return Step(number, "tool", evidence_tokens=tokens, sightings=sightings)


def counted(*events):
    return normalised(Trace("t", "s", 0, events))


@pytest.mark.parametrize(
    ("lines", "level"),
    [
        (((1, 9),), "shown"),
        (((1, 10),), "opened"),
        (((6, 10), (1, 5)), "opened"),
        (((1, 9), (11, 19)), "shown"),
    ],
)
def test_ten_lines_in_a_row_open_a_file(lines, level):
    (step,) = counted(seen(1, 5, Sighting("a.py", "shown", lines))).steps
    assert step.sightings == (Sighting("a.py", level, lines),)


def test_lines_of_other_steps_and_files_do_not_add_up():
    first = seen(1, 5, Sighting("a.py", "shown", ((1, 5),)), Sighting("b.py", "shown", ((6, 10),)))
    second = seen(2, 5, Sighting("a.py", "shown", ((6, 10),)))
    assert counted(first, second).steps == [first, second]


def test_the_rule_agrees_with_counting_line_by_line():
    rng, outcomes = random.Random(1), set()
    for _ in range(300):
        parts = [ranges(rng, 4) for _ in range(rng.randint(1, 3))]
        shown = set().union(*map(lines_in, parts))
        is_open = any(set(range(line, line + 10)) <= shown for line in shown)
        trace = counted(seen(1, 5, *(Sighting("a.py", "shown", part) for part in parts)))
        assert {each.level for each in trace.steps[0].sightings} == {"opened" if is_open else "shown"}
        assert normalised(trace) == trace
        outcomes.add(is_open)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "usage",
    [
        Usage(-5, 0, 10),
        Usage(100, 0, -1),
        Usage(100, -1, 10),
        Usage(100, 101, 10),
        Usage(math.nan, 0, 10),
        Usage(10**15, 0, 10),
        Usage("100", 0, 10),
        Usage(True, 0, 10),
    ],
)
@pytest.mark.parametrize("in_totals", [False, True])
def test_impossible_tokens_are_unknown(usage, in_totals):
    bad = Totals(2, usage) if in_totals else Step(2, "tool", usage=usage)
    trace = counted(Step(1, "tool", evidence_tokens=7, usage=Usage(100, 0, 10, 0.5)), bad, answer("h0.py"))
    found = row(*trace.events)["metrics"]
    assert (found["billed_tokens"], found["cost_usd"], found["evidence_tokens"]) == (None, None, 7)


@pytest.mark.parametrize("cost", [-0.5, math.inf, math.nan])
def test_an_impossible_cost_leaves_the_tokens_known(cost):
    steps = (Step(1, "tool", usage=Usage(100, 0, 10, 2.0)), Step(2, "tool", usage=Usage(100, 100, 10, cost)))
    found = row(*counted(*steps, answer("h0.py")).events)["metrics"]
    assert (found["billed_tokens"], found["cost_usd"]) == (220, None)


def test_a_model_that_reports_zero_for_every_call_is_not_free():
    free, paid = Step(1, "tool", usage=Usage(0, 0, 0)), Step(2, "tool", usage=Usage(9, 0, 1))
    assert row(*counted(free, answer("h0.py")).events)["metrics"]["billed_tokens"] is None
    assert row(*counted(free, paid, answer("h0.py")).events)["metrics"]["billed_tokens"] == 10


def test_a_log_with_no_tool_output_has_no_evidence_tokens():
    found = row(seen(1, 0, Sighting("h0.py", "opened")), Totals(lacks_output=True), answer("h0.py"))
    null = set(found["null_reasons"]["the log omits the tools' output"])
    assert {"tokens", "composite", "tokens_to_first_exact_anchor", "line_recall"} <= null
    assert found["metrics"]["opened_gold"] == 1


def test_files_share_what_was_not_counted_for_another():
    sightings = Sighting("a", "shown", tokens=40), Sighting("b", "shown"), Sighting("c", "opened")
    assert tokens_by_file(seen(1, 100, *sightings, Sighting("d", "listed"))) == {
        "a": 40,
        "b": 30,
        "c": 30,
        "d": 0,
    }
    assert tokens_by_file(seen(1, 100, Sighting("a", "listed"), Sighting("b", "listed"))) == {
        "a": 50,
        "b": 50,
    }


def test_files_never_get_more_tokens_than_their_step_had():
    rng = random.Random(2)
    for _ in range(300):
        sightings = (
            Sighting(
                rng.choice("abc"), rng.choice(["listed", "shown"]), tokens=rng.choice([None, -9, 0, 30, 500])
            )
            for _ in range(rng.randint(1, 5))
        )
        shares = tokens_by_file(seen(1, total := rng.randint(0, 200), *sightings)).values()
        assert min(shares) >= 0 and sum(shares) <= total


def test_a_decoy_is_charged_its_search_hits_until_the_search_ends():
    hits = Sighting("h1.py", "shown", ((3, 3),), tokens=70), Sighting("h0.py", "shown", ((1, 1),), tokens=20)
    found = row(
        seen(1, 40, Sighting("h1.py", "listed", tokens=4), Sighting("h5.py", "listed", tokens=4)),
        seen(2, 100, *hits, Sighting("h2.py", "shown", ((8, 8),), tokens=6)),
        seen(3, 300, Sighting("h1.py", "opened")),
        seen(4, 60, Sighting("h0.py", "opened")),
        seen(5, 10, Sighting("h0.py", "opened", edited=True)),
        seen(6, 9000, Sighting("h1.py", "opened")),
        answer("h0.py"),
    )
    assert (found["decoys"], found["burden"]["evidence_tokens"]) == ({"h1.py": 374, "h2.py": 6}, 500)


def test_recall_within_a_budget():
    def recall(*steps, **task):
        found = row(*steps, answer("h1.py"), task=Task("t", gold_files=("h0.py", "h3.py"), **task))["metrics"]
        return found["recall_within@1000"], found["recall_within@4000"]

    first, later = seen(1, 1000, Sighting("h0.py", "listed")), seen(2, 1, Sighting("h3.py", "opened"))
    assert recall(first, later) == (0.5, 1)
    assert recall(first, later, any_of=True) == (1, 1)
    assert recall(seen(1, 1001, Sighting("h0.py", "listed"), Sighting("h3.py", "listed"))) == (0, 1)
    in_order = (Sighting("h0.py", "shown", tokens=900), Sighting("h3.py", "shown", tokens=3200))
    assert recall(seen(1, 4200, *in_order)) == (0.5, 0.5)
    assert recall(seen(1, 4201, *in_order)) == (0, 0.5)
    assert recall() == (None, None)


@pytest.mark.parametrize("seed", SEEDS)
def test_line_scores_agree_with_counting_line_by_line(seed):
    rng = random.Random(seed)
    hunks = {file: ranges(rng, 3) for file in ("h0.py", "h1.py")}
    sightings = [Sighting(f"h{rng.randint(0, 2)}.py", "shown", ranges(rng, 3)) for _ in range(5)]
    steps = (seen(number, 1, each) for number, each in enumerate(sightings, 1))
    found = row(*steps, answer("h0.py"), task=Task("t", gold_files=tuple(hunks), gold_hunks=hunks))["metrics"]
    changed = {(file, line) for file, spans in hunks.items() for line in lines_in(spans)}
    shown = {(each.path, line) for each in sightings for line in lines_in(each.lines)}
    assert found["line_recall"] == pytest.approx(len(changed & shown) / len(changed))
    assert found["line_precision"] == pytest.approx(len(changed & shown) / len(shown))


def test_line_scores_are_null_where_lines_are_not_recorded():
    def scores(*sightings, task=TASK):
        found = row(seen(1, 1, *sightings), answer("h0.py"), task=task)["metrics"]
        return found["line_precision"], found["line_recall"]

    gold = Sighting("h0.py", "opened", ((11, 14),))
    assert scores(gold, Sighting("h1.py", "listed")) == (0.25, 1)
    assert scores(gold, Sighting("h1.py", "opened")) == (None, 1)
    assert scores(Sighting("h0.py", "opened")) == (None, None)
    assert scores(Sighting("h0.py", "listed")) == (0, 0)
    assert scores(gold, task=Task("t", gold_files=("h0.py",))) == (None, None)
