"""One conversation of the loop with a scripted server."""

import json

import pytest
from scripted_server import ScriptedServer

from searchbench.core.errors import RunFailure
from searchbench.core.trace import Trace
from searchbench.inputs.settings import Table
from searchbench.models.loop import ModelLoop
from searchbench.models.spec import RunLimits, read_model
from searchbench.tools.tool import ToolResult, tool

each_api = pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])


def echo(text: str, times: int = 1) -> ToolResult:
    """Repeat a text."""
    if text == "crash":
        raise ValueError("broken tool")
    return ToolResult(text * times, stop="enough is known" if text == "stop" else None)


def converse(api, *script, limits=None, earlier=(), **model):
    """The trace, with the answer as its error if it completed; the server; and the conversation."""
    events = []
    with ScriptedServer(*script) as server:
        spec = read_model(Table({"model": server.model(api, **model)}), Table({}))
        talk = ModelLoop(spec, [tool(echo)], "Be brief.", RunLimits(**limits or {}), earlier)
        turns = talk.ask("Where?")
        try:
            while True:
                events.append(next(turns))
        except StopIteration as end:
            status, said = "completed", end.value
        except (RunFailure, ValueError) as failure:
            status, said = getattr(failure, "status", "crashed"), str(failure)
    return Trace("task", "system", 0, tuple(events), status, said), server, talk


def sent(request):
    return request.get("messages") or request["input"]


def raw(**body):
    return json.dumps(body).encode()
