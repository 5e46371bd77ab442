"""Harbor's Agent Trajectory Interchange Format. A run may go on in further files."""

import re
from typing import Any

from searchbench.core.usage import read_usage
from searchbench.importers.trajectories.conversation import calls_in_text
from searchbench.importers.trajectories.trajectory import LoggedCall, LoggedTurn, Trajectory
from searchbench.importers.trajectories.values import arguments_of, at, text_of

_FURTHER_FILE = re.compile(r"\.(?:cont-\d+|summarization-[\w-]+)(?=\.json$)")
_NEW_SHELL_FOR_EACH_COMMAND = ("mini-swe-agent", "codex")


def matches(document: Any) -> bool:
    return str(at(document, "schema_version")).startswith("ATIF")


def run_key(document: Any, name: str) -> str | None:
    return _FURTHER_FILE.sub("", name)


def read(document: Any) -> Trajectory:
    files = document if isinstance(document, list) else [document]
    # A summariser's file is no part of the search. Its usage is in the run's totals.
    own = [file for file in files if "summarization" not in text_of(at(file, "agent", "name"))] or files
    own.sort(key=lambda file: at(file, "agent", "extra", "continuation_index") or 0)
    steps = [step for file in own for step in file["steps"] if not step.get("is_copied_context")]
    turns = [_turn(step) for step in steps if step.get("source") == "agent"]
    agent, final = own[0].get("agent"), own[-1].get("final_metrics") or {}
    total = read_usage({name.removeprefix("total_"): value for name, value in final.items()})
    return Trajectory(
        name := text_of(at(agent, "name")) or "atif",
        turns,
        len(turns),
        model=text_of(at(agent, "model_name")),
        prompt="\n".join(text_of(step.get("message")) for step in steps if step.get("source") == "user"),
        folder=text_of(at(agent, "extra", "cwds", 0) or at(agent, "extra", "cwd")),
        keeps_directory=name not in _NEW_SHELL_FOR_EACH_COMMAND,
        total=total,
        lacks_usage=bool(own[-1].get("continued_trajectory_ref"))
        or not (total or all(t.usage for t in turns)),
    )


def _turn(step: dict[str, Any]) -> LoggedTurn:
    text, results = text_of(step.get("message")), at(step, "observation", "results") or []
    named = {
        call.get("tool_call_id") or number: LoggedCall(
            str(call["function_name"]), arguments_of(call.get("arguments"))
        )
        for number, call in enumerate(step.get("tool_calls") or ())
    }
    calls = list(named.values()) or (calls_in_text(text) if results or "<function=" in text else [])
    if len(typed := [call.arguments["keystrokes"] for call in calls if "keystrokes" in call.arguments]) > 1:
        # All of them went to one terminal, and the result is its screen.
        calls, named = [LoggedCall("bash", {"command": "".join(typed)})], {}
    for result in results:
        waiting = (call for call in calls if call.output is None)
        if call := named.get(result.get("source_call_id")) or next(waiting, None):
            call.output = _content(result.get("content"))
            call.failed = bool(at(result, "extra", "tool_result_is_error"))
    return LoggedTurn(text, calls, read_usage(step.get("metrics")))


def _content(content: Any) -> str:
    """Harbor writes a list of content blocks as their JSON, one after another."""
    text = text_of(content)
    blocks = [arguments_of(line) for line in text.split("\n") if line] if text.startswith('{"type"') else []
    return text_of(blocks) if blocks and all(block.get("type") == "text" for block in blocks) else text
