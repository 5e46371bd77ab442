"""Claude Code: the lines of `--output-format stream-json`, or a transcript and its subagents' files."""

from dataclasses import replace
from typing import Any

from searchbench.core.trace import Usage, total_usage
from searchbench.core.usage import read_usage
from searchbench.importers.trajectories.conversation import TurnBuilder
from searchbench.importers.trajectories.trajectory import LoggedTurn, Trajectory
from searchbench.importers.trajectories.values import at, text_of

_DELEGATING = ("Agent", "Task")


def matches(document: Any) -> bool:
    return any(
        (at(line, "type") in ("assistant", "user") and at(line, "message", "role"))
        or (at(line, "type") in ("result", "system") and at(line, "session_id"))
        for line in _lines(document)
    )


def _lines(document: Any) -> list[Any]:
    return document if isinstance(document, list) else [document]


def run_key(document: Any, name: str) -> str | None:
    return next((str(line["sessionId"]) for line in _lines(document) if at(line, "sessionId")), None)


def read(document: Any) -> Trajectory:
    lines = _lines(document)
    is_saved = any("sessionId" in line for line in lines)
    spoken = [line for line in lines if line.get("type") in ("assistant", "user")]
    if any(line.get("isSidechain") for line in spoken):
        spoken.sort(key=lambda line: str(line.get("timestamp")))
    conversation = TurnBuilder()
    turns: dict[object, LoggedTurn] = {}
    read_before: set[str] = set()
    model, reply = "", ""
    for line in spoken:
        message, is_subagent = line["message"], line.get("isSidechain") or line.get("parent_tool_use_id")
        if line.get("uuid") in read_before or message.get("model") == "<synthetic>":
            continue
        read_before.update([line["uuid"]] if line.get("uuid") else ())
        if line["type"] == "user":
            conversation.add(message)
            continue
        # One message is spread over several lines, and the last has its final usage.
        if (name := message.get("id") or len(turns)) not in turns:
            turns[name] = conversation.begin()
        conversation.extend(turn := turns[name], message)
        usage = read_usage(message.get("usage"))
        # A stream's count of output tokens is a placeholder.
        turn.usage = replace(usage, output=None) if usage and not is_saved else usage
        if not is_subagent:
            model, reply = model or text_of(message.get("model")), turn.text
    parents = {line.get("parent_tool_use_id") for line in spoken if line["type"] == "assistant"}
    has_sidechain = any(line.get("isSidechain") for line in spoken)
    for name, call in conversation.calls.items():
        call.is_summary = name in parents or (has_sidechain and call.tool in _DELEGATING)
    result: dict[str, Any] = next((line for line in reversed(lines) if line.get("type") == "result"), {})
    return Trajectory(
        "claude-code",
        conversation.turns,
        len(turns) or None,
        model=model,
        prompt=conversation.prompt,
        folder=next((text_of(line["cwd"]) for line in lines if line.get("cwd")), ""),
        total=_total(result),
        lacks_usage=not (is_saved or result),
        reply=text_of(result.get("result")) or reply,
        ending=text_of(result.get("subtype")),
    )


def _total(result: dict[str, Any]) -> Usage | None:
    """`usage` covers only the main thread; `modelUsage` adds the subagents."""
    if by_model := result.get("modelUsage"):
        return total_usage(map(read_usage, by_model.values()))
    return read_usage(result.get("usage"), result.get("total_cost_usd"))
