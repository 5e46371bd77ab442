"""Where the tokens went, on imported transcripts."""

import pytest
from transcripts import BILLED, Transcript

import searchbench

from support import cli, write_files, write_jsonl

CODE = "".join(f"value_{number:03} = compute(this, that)\n" for number in range(20))


@pytest.fixture
def log():
    write_files("code", {"a.py": CODE, "b.py": CODE, "large.py": CODE * 40})
    write_jsonl("tasks.jsonl", [{"instance_id": "t", "gold_files": ["b.py"]}])
    return Transcript("s", "code").says("Fix it")


def imported(log):
    """The run's `token_use`, and the evidence tokens of each step."""
    flags = ("--tasks", "tasks.jsonl", "--instance-id", "t", "--no-graph", "--out", "out")
    cli("import", log.save(), *flags)
    bundle = searchbench.open_bundle("out")
    return bundle.runs[0]["token_use"], [step.evidence_tokens for step in bundle.traces("t")[0].steps]


def test_phases_tools_and_files_add_up(log):
    use, tokens = imported(log.greps("value").reads("b.py").reads("a.py").edits("b.py").runs("pytest", "ok"))
    assert use["phases"] == {
        "before_anchor": {"calls": 2, "evidence": sum(tokens[:2]), "billed": 2 * BILLED},
        "after_anchor": {"calls": 1, "evidence": tokens[2], "billed": BILLED},
        "repair": {"calls": 2, "evidence": sum(tokens[3:]), "billed": 2 * BILLED},
    }
    assert use["by_tool"] == {
        "Read": sum(tokens[1:3]),
        "Grep": tokens[0],
        "Edit": tokens[3],
        "Bash": tokens[4],
    }
    assert tokens[2] <= use["by_file"]["a.py"] < tokens[2] + tokens[0]
    assert (use["reading"], use["waste"], use["worst_step"]) == (sum(tokens[:3]), {}, None)


def test_only_the_lines_read_before_are_wasted(log):
    use, tokens = imported(log.reads("a.py", 1, 5).reads("a.py"))
    assert use["waste"] == {"reread": {"calls": 1, "tokens": round(tokens[1] / 4)}}
    assert use["worst_step"] == 2


def as_subagent(log):
    log.subagent = "a1"
    return log


@pytest.mark.parametrize(
    "between",
    [
        lambda log: log.edits("a.py"),
        lambda log: log.runs("git checkout other"),
        Transcript.compacts,
        as_subagent,
    ],
)
def test_reading_again_is_no_waste_once_the_lines_changed_or_left_the_context(log, between):
    assert imported(between(log.reads("a.py")).reads("a.py"))[0]["waste"] == {}


def test_empty_and_repeated_searches(log):
    log.greps("nothing_like_it").runs("rg -n absent .").runs("pytest | grep FAILED")
    use, tokens = imported(log.greps("value|compute").greps("compute|value|that").greps("this"))
    assert use["waste"] == {
        "repeated_search": {"calls": 1, "tokens": tokens[4]},
        "empty_search": {"calls": 2, "tokens": tokens[0]},
    }


def test_a_large_file_read_whole_is_listed_with_its_step(log):
    use, tokens = imported(log.reads("a.py").reads("large.py"))
    assert use["waste"] == {"large_read": {"calls": 1, "tokens": tokens[1]}}
    [system] = searchbench.open_bundle("out").summary["systems"].values()
    [run] = system["token_use"]["most_wasteful"]
    assert (run["instance_id"], run["step"], run["tokens"]) == ("t", 2, tokens[1])
    assert "large files read whole" in cli("report", "out", "--markdown").stdout


def test_tools_that_were_offered_and_never_called(log):
    log.line("system", subtype="init", tools=["Read", "mcp__index__find"])
    assert imported(log.reads("a.py"))[0]["unused_tools"] == ["mcp__index__find"]


def test_a_policy_has_no_token_use(shop):
    cli("run", *shop.flags, "--system", "bm25", "--out", "out")
    assert searchbench.open_bundle("out").summary["systems"]["bm25"]["token_use"] is None
