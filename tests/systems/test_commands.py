"""Programs as systems."""

import json
import os
import uuid

import pytest
from agent_support import (
    eventually,
    is_running,
    needs_proc,
    needs_sandbox,
    only_trace,
    run_system,
    text_of,
    write_toml,
)
from click.testing import CliRunner

from searchbench.bundles.bundle import open_bundle
from searchbench.cli.main import main
from searchbench.inputs.settings import Table
from searchbench.sandbox.processes import scratch_folder
from searchbench.systems.registry import read_system

from support import SHOP_BUGS, cli, write_files, write_jsonl

FIX = "echo 'round_cents = round' >> shop/money.py"
CLAUDE_STREAM = [
    {"type": "system", "subtype": "init", "session_id": "s", "cwd": "CWD", "tools": ["Read"]},
    {
        "type": "assistant",
        "message": {
            "id": "m1",
            "role": "assistant",
            "content": [
                {"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": "CWD/shop/money.py"}}
            ],
            "usage": {"input_tokens": 50, "output_tokens": 5},
        },
    },
    {
        "type": "user",
        "message": {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "t", "content": "1\tdef x():"}],
        },
    },
    {
        "type": "result",
        "subtype": "success",
        "result": '{"files": ["shop/money.py"]}',
        "usage": {"input_tokens": 50, "output_tokens": 5},
    },
]
RETRY = {"type": "system", "subtype": "api_retry", "error_status": 503, "error": "server_error"}


def shell(script, **more):
    return {"command": ["sh", "-c", script], **more}


def test_a_script_beside_the_round_gets_the_prompt_and_names_files(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_TOKEN", "made-up-for-this-test")
    script = (
        'cat >&2; echo "$MY_TOKEN $1" >&2; echo \'{"files": ["\'$PWD\'/shop/tax.py", "shop/money.py"]}\'\n'
    )
    write_files(".", {"agent.sh": script})
    bundle = run_system(shop, {"command": "sh agent.sh {instance_id}"})
    trace = only_trace(bundle)
    assert trace.answer.files == ("shop/tax.py", "shop/money.py")
    assert trace.notes("command")[0]["stderr"].endswith(f"\n\n{SHOP_BUGS['rounding'][0]}[MY_TOKEN] rounding")
    assert "made-up" not in text_of(bundle) and str(tmp_path) not in text_of(bundle)
    assert bundle.runs[0]["metrics"]["billed_tokens"] is None
    recorded = bundle.manifest.systems["agent"]
    assert read_system(Table(recorded), Table({})).describe() == recorded
    assert "replies were not recorded" in cli("re-execute", "bundle", status=2).output


def test_a_presets_output_goes_through_the_importers(shop, monkeypatch, tmp_path):
    stream = "\n".join(map(json.dumps, CLAUDE_STREAM)).replace("CWD", "$PWD")
    write_files("bin", {"claude": f'#!/bin/sh\necho "$@" >&2\ncat <<END\n{stream}\nEND\n'})
    os.chmod("bin/claude", 0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    trace = only_trace(run_system(shop, {"preset": "claude", "args": ["--model", "m"]}))
    assert (trace.answer.files, trace.usage.tokens) == (("shop/money.py",), 55)
    assert (trace.steps[0].sightings[0].path, trace.steps[0].sightings[0].level) == (
        "shop/money.py",
        "opened",
    )
    words = trace.notes("command")[0]["stderr"]
    assert words.startswith("-p --output-format stream-json --verbose") and words.endswith("--model m")


@pytest.mark.parametrize(
    ("script", "verifier", "status", "resolved"),
    [
        (
            f"{FIX}; git -c user.name=a -c user.email=a@b.invalid commit -qam Fix",
            "grep -q ' = round' shop/money.py",
            "completed",
            1,
        ),
        (FIX, "false", "completed", 0),
        ("true", "true", "invalid-answer", 0),
        (f"{FIX}; exit 4", "true", "tool-error", 0),
    ],
)
def test_a_verifier_scores_completion_and_no_diff_scores_0(shop, script, verifier, status, resolved):
    (row,) = run_system(shop, shell(script, verifier=verifier)).runs
    assert (row["status"], row["metrics"]["resolved"]) == (status, resolved)
    assert status != "completed" or row["files"] == ["shop/money.py"]


def test_a_prompt_in_the_arguments_leaves_no_file_on_stdin(shop):
    system = {"command": ["sh", "-c", 'test -c /dev/stdin && echo "$0" >&2', "{prompt}"], "preamble": ""}
    assert only_trace(run_system(shop, system)).notes("command")[0]["stderr"] == SHOP_BUGS["rounding"][0]


@pytest.mark.parametrize(
    ("printed", "files"),
    [("./shop/tax.py\\r\\n\\nshop/money.py\\n", ["shop/tax.py", "shop/money.py"]), ("See\\nshop/tax.py", [])],
)
def test_one_path_a_line_is_an_answer(shop, printed, files):
    (row,) = run_system(shop, {"command": ["printf", printed]}).runs
    assert (row["status"], row["files"]) == ("completed" if files else "invalid-answer", files)


def failed_stream(output, **result):
    """Claude's stream, with this output of its tool and this result."""
    start, asked, told, end = json.loads(json.dumps(CLAUDE_STREAM))
    asked["message"]["content"][0] |= {"name": "Bash", "input": {"command": "true"}}
    told["message"]["content"][0] |= {"content": output, "is_error": True}
    return "\n".join(map(json.dumps, [start, asked, told, *([end | result] if result else [])]))


@pytest.mark.parametrize(
    ("printed", "exit_status", "status", "error"),
    [
        ("Credit balance is too low", 1, "infrastructure", "Credit balance is too low"),
        ("KeyError: 'files'", 1, "tool-error", "KeyError"),
        ('Rate limit, so I waited. {"files": ["shop/tax.py"]}', 0, "completed", ""),
        (failed_stream("x", is_error=True, result="API Error: 529 Overloaded"), 1, "infrastructure", "529"),
        (f"{failed_stream('x')}\n{json.dumps(RETRY)}", 1, "infrastructure", "server_error (status 503)"),
        (failed_stream("raise RateLimitError"), 1, "tool-error", "status 1"),
        (failed_stream("bwrap: setting up uid map: refused", num_turns=2), 0, "infrastructure", "uid map"),
    ],
    ids=["no-credit", "crash", "recovered", "overloaded", "retrying", "only-in-the-code", "own-sandbox"],
)
def test_a_failure_outside_the_agent_is_infrastructure(shop, printed, exit_status, status, error):
    write_files(".", {"printed.txt": printed})
    write_toml("agent.toml", command=["sh", "-c", f'cat "$0"; exit {exit_status}', "printed.txt"])
    CliRunner().invoke(
        main, ["run", "--system", "agent.toml", *map(str, shop.flags), "--limit=1", "--repeats=1", "--out=b"]
    )
    (row,) = open_bundle("b").runs
    assert row["status"] == status and error in (row["error"] or "")


@pytest.mark.parametrize(("issue", "is_added"), [("parcel_weight", True), ("kubernetes helm", False)])
def test_the_hook_adds_a_charged_shortlist_only_when_it_is_sure(shop, issue, is_added):
    write_jsonl(shop.tasks, [shop.rows[0] | {"problem_statement": issue}])
    write_files(".", {"log.jsonl": "\n".join(map(json.dumps, CLAUDE_STREAM))})
    system = {"command": ["sh", "-c", 'cat >&2; cat "$0"', "log.jsonl"], "hook": True, "preamble": ""}
    trace = only_trace(run_system(shop, system))
    assert [(s.step, s.tool) for s in trace.steps if s.tool] == (
        [(1, "locate"), (2, "Read")] if is_added else [(1, "Read")]
    )
    prompt = trace.notes("command")[0]["stderr"]
    assert (
        prompt.endswith(trace.steps[0].output.strip()) and "shipping.py" in prompt
        if is_added
        else prompt == issue
    )


def test_each_run_has_a_fresh_workspace(shop):
    bundle = run_system(shop, shell(f"test ! -e left && touch left && {FIX}"), "--repeats", 2)
    changes = [trace.notes("command")[0]["changed"] for trace in bundle.traces("rounding")]
    assert changes == [["shop/money.py", "left"]] * 2


@needs_sandbox
def test_an_agent_cannot_read_the_clone_the_tasks_or_the_bundle(shop, tmp_path):
    script = f"cd {tmp_path}; cat tasks.jsonl shop/shop/money.py bundle/tasks.jsonl repos.toml >&2; true"
    with scratch_folder() as other_task:
        write_files(other_task, {"later.py": "FUTURE"})
        bundle = run_system(shop, shell(f"cat {other_task}/later.py >&2; {script}"))
    said = only_trace(bundle).notes("command")[0]["stderr"]
    assert '"acme/shop" = "shop"' in said and "gold_files" not in said and "FUTURE" not in said


@needs_proc
@pytest.mark.parametrize(
    ("sandbox", "start"), [pytest.param(True, "setsid", marks=needs_sandbox), (False, "")]
)
def test_a_timeout_ends_every_process(shop, sandbox, start):
    mark = f"600.{uuid.uuid4().int % 10**9}"
    system = shell(f"{start} sleep {mark} & wait", sandbox=sandbox, verifier="true")
    trace = only_trace(run_system(shop, system, "--timeout", 1))
    assert trace.notes("verifier")[0]["resolved"] is False
    assert trace.status == "timeout" and eventually(lambda: not is_running(mark))


def test_a_missing_program_stops_the_round_before_it_starts(shop):
    file = write_toml("agent.toml", command="no-such-agent {prompt}")
    assert "no-such-agent is not a program" in cli("run", "--system", file, *shop.flags, status=1).output
