"""The session files that Codex saves."""

import json
import re
from typing import Any

from searchbench.core.usage import read_usage
from searchbench.importers.trajectories.conversation import TurnBuilder
from searchbench.importers.trajectories.trajectory import LoggedCall, LoggedTurn, Trajectory
from searchbench.importers.trajectories.values import arguments_of, at, text_of

_SCRIPTED = re.compile(r'\b(cmd|command|workdir)"?\s*:\s*("(?:[^"\\\n]|\\["\\/bfnrt])*")')


def matches(document: Any) -> bool:
    return isinstance(document, list) and any(
        at(line, "type") in ("session_meta", "response_item") and at(line, "payload") for line in document
    )


def read(document: Any) -> Trajectory:
    conversation = TurnBuilder()
    trajectory = Trajectory("codex", conversation.turns, None, keeps_directory=False)
    turn: LoggedTurn | None = None
    total = None
    is_counted = any(at(line, "payload", "info", "total_token_usage") for line in document)
    for line in document:
        payload = line.get("payload") or {}
        kind = str(payload.get("type"))
        if line.get("type") in ("session_meta", "turn_context"):
            trajectory.folder = trajectory.folder or text_of(payload.get("cwd"))
            trajectory.model = trajectory.model or text_of(payload.get("model"))
        elif line.get("type") == "response_item":
            if is_counted and (kind.endswith("_call") or payload.get("role") == "assistant"):
                conversation.extend(turn := turn or conversation.begin(), payload)
            else:
                conversation.add(payload)
        # Counts are repeated, so only one whose total has changed ends a model call.
        elif kind == "token_count" and at(payload, "info", "total_token_usage") not in (None, total):
            (turn or conversation.begin()).usage = read_usage(payload["info"].get("last_token_usage"))
            turn, total = None, payload["info"]["total_token_usage"]
    for call in trajectory.calls:
        _unwrap(call)
    trajectory.prompt, trajectory.model_calls = conversation.prompt, len(conversation.turns)
    trajectory.lacks_usage = not all(each.usage for each in conversation.turns)
    return trajectory


def _unwrap(call: LoggedCall) -> None:
    """Older versions wrap output in JSON, and newer ones may wrap calls in JavaScript."""
    if (wrapped := arguments_of(call.output)).keys() == {"output", "metadata"}:
        call.output, call.failed = text_of(wrapped["output"]), bool(at(wrapped, "metadata", "exit_code"))
    script = text_of(call.arguments.get("input")) if call.tool == "exec" else ""
    found = [(key, json.loads(value, strict=False)) for key, value in _SCRIPTED.findall(script)]
    if commands := [value for key, value in found if key != "workdir"]:
        call.arguments = {"commands": commands, **{key: value for key, value in found if key == "workdir"}}
    elif "*** Begin Patch" in script:
        call.tool, call.arguments = "apply_patch", {"input": script.replace("\\n", "\n")}
