"""The lines of `codex exec --json`. They hold no prompt, folder or count of calls: each item is a step."""

from typing import Any

from searchbench.core.usage import read_usage
from searchbench.importers.trajectories.trajectory import LoggedCall, LoggedTurn, Trajectory
from searchbench.importers.trajectories.values import arguments_of, at, text_of


def matches(document: Any) -> bool:
    return isinstance(document, list) and any(
        at(line, "type") in ("thread.started", "item.completed") for line in document
    )


def read(document: Any) -> Trajectory:
    trajectory = Trajectory("codex", [], None, keeps_directory=False)
    said = ""
    for line in document:
        if line.get("type") == "turn.completed":
            trajectory.total = read_usage(line.get("usage"))  # Each includes the turns before it.
        elif line.get("type") == "turn.failed":
            trajectory.ending = f"error: {text_of(at(line, 'error', 'message'))}"
        elif line.get("type") == "item.completed":
            if line["item"].get("type") == "agent_message":
                said = text_of(line["item"].get("text"))
            elif calls := _calls(line["item"]):
                trajectory.turns.append(LoggedTurn(said, calls))
                said = ""
    trajectory.turns += [LoggedTurn(said)] if said else []
    return trajectory


def _calls(item: dict[str, Any]) -> list[LoggedCall]:
    kind, failed = item.get("type"), item.get("status") in ("failed", "declined")
    if kind == "command_execution":
        output = text_of(item.get("aggregated_output"))
        return [
            LoggedCall("shell", {"command": item["command"]}, output, failed or bool(item.get("exit_code")))
        ]
    if kind == "file_change":
        return [
            LoggedCall(
                "create" if change.get("kind") == "add" else "edit", {"path": change["path"]}, "", failed
            )
            for change in item["changes"]
        ]
    if kind == "mcp_tool_call":
        tool, output = f"mcp__{item['server']}__{item['tool']}", text_of(at(item, "result", "content"))
        return [LoggedCall(tool, arguments_of(item.get("arguments")), output, failed)]
    return []
