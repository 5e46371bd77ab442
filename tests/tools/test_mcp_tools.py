"""Other people's MCP servers as tools."""

import json
import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from agent_support import eventually, is_running, needs_proc, only_trace, run_system, text_of, tools_on
from scripted_server import ScriptedServer, answer, call

from searchbench.core.errors import InfrastructureError, RunFailure

from support import cli, index_of

SERVER = str(Path(__file__).with_name("notes_server.py"))
SECRET = "made-up-for-this-test"


def config(mark="stdio", **entry):
    entry = entry if "url" in entry else {"command": sys.executable, "args": [SERVER, mark], **entry}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"notes": entry, "off": {"disabled": True}}}))
    return {"use": "mcp", "config": "mcp.json"}


def test_a_stdio_server_indexes_the_workspace_and_gets_no_key(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-the-server")
    monkeypatch.setenv("COLOUR", "blue")
    setup = [{"tool": "index_folder", "arguments": {"path": "{workspace}"}, "show": True}]
    tools = config(env={"NOTES_TOKEN": SECRET, "SHADE": "${COLOUR}"}) | {"setup": setup}
    script = (
        call("find_text", text="Round half"),
        call("surroundings"),
        call("find_text"),
        answer("shop/money.py"),
    )
    with ScriptedServer(*script) as server:
        system = {"tools": [tools | {"only": ["find_text", "surroundings"]}], "source": "hidden"}
        bundle = run_system(shop, system, model=server.model())
    trace = only_trace(bundle)
    found, variables, mistake, _ = trace.steps
    assert trace.completed and trace.notes("tools") == [{"under_test": ["find_text", "surroundings"]}]
    assert (found.output, found.sightings[0].path) == ("/workspace/shop/money.py", "shop/money.py")
    assert "'SHADE': 'blue'" in variables.output and "OPENAI" not in variables.output
    assert "'NOTES_TOKEN': '[secret]'" in variables.output and "required" in mistake.output
    preamble = server.requests[0]["messages"][0]["content"]
    assert "Ask find_text first." in preamble and "7 files" in preamble
    assert SECRET not in text_of(bundle) and str(tmp_path) not in text_of(bundle)


def test_structured_content_is_passed_on_unless_the_text_has_it():
    with tools_on(index_of({"café.py": "x = 1\n"}), config()) as run:
        assert run("hits", summary="1 hit").text == '1 hit\n{"hits": ["café.py"]}'
        for whole in ("Found café.py", json.dumps({"hits": ["café.py"]}, indent=2)):
            assert run("hits", summary=whole).text == whole


def test_an_http_server_gets_its_headers():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    headers = {"Authorization": f"Bearer {SECRET}", "X-Repo": "{repo}"}
    with subprocess.Popen([sys.executable, SERVER, str(address[1])]) as process:
        try:
            assert eventually(is_listening)
            with tools_on(
                index_of({"a.py": ""}), config(url=f"http://127.0.0.1:{address[1]}/mcp", headers=headers)
            ) as run:
                said = run("surroundings").text
        finally:
            process.kill()
    assert "'x-repo': 'project'" in said and "Bearer [secret]" in said
    assert "did not start" in cli("mcp", "check", "mcp.json", status=1).output


def test_a_slow_call_is_an_error_and_a_dead_server_ends_the_run():
    with tools_on(index_of({"a.py": ""}), config() | {"seconds": 1}) as run:
        assert run("misbehave", how="hang").text == "Error: no reply after 1 s"
        with pytest.raises(RunFailure) as failure:
            eventually(lambda: not run("misbehave", how="die"))
    assert failure.value.status == "tool-error"


@needs_proc
def test_a_server_does_not_outlive_a_killed_worker(tmp_path):
    mark, busy = f"mark-{uuid.uuid4()}", tmp_path / "busy"
    script = (
        "from agent_support import *; from support import index_of\n"
        f"with tools_on(index_of({{'a.py': ''}}), {config(mark)}) as run: run('misbehave', how='{busy}')"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, start_new_session=True) as process:
        assert eventually(busy.exists) and is_running(mark)
        os.killpg(process.pid, 9)
    assert eventually(lambda: not is_running(mark))


def test_check_lists_tools_and_their_cost():
    config()
    found = json.loads(cli("mcp", "check", "mcp.json", "--json").stdout)
    assert [tool["name"] for tool in found["tools"]] == [
        "index_folder",
        "find_text",
        "surroundings",
        "hits",
        "misbehave",
    ]
    assert found["schema_tokens"] == sum(tool["schema_tokens"] for tool in found["tools"]) > 100


@pytest.mark.parametrize(
    ("text", "status", "cause"),
    [
        ('{\n"mcpServers": }', 2, "mcp.json:2: not valid JSON"),
        ("[]", 2, "no server"),
        ('{"mcpServers": {\n"a": {}}}', 2, "mcp.json:2: server a needs a command or a url"),
        ('{"mcpServers": {"a": {"command": "no-such-server"}}}', 1, "no-such-server"),
        (
            '{"mcpServers": {"a": {"command": "true", "env": {"A": "${NOT_SET_HERE}"}}}}',
            1,
            "NOT_SET_HERE is not set",
        ),
    ],
)
def test_a_bad_config_is_explained(text, status, cause):
    Path("mcp.json").write_text(text)
    assert cause in " ".join(cli("mcp", "check", "mcp.json", status=status).output.split())


def test_a_failed_setup_is_not_the_models_fault():
    tools = config() | {"setup": [{"tool": "index_folder"}]}
    with (
        pytest.raises(InfrastructureError, match="index_folder failed"),
        tools_on(index_of({"a.py": ""}), tools),
    ):
        pass
