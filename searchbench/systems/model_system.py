"""A model with tools."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from searchbench.core.answers import answer_naming, files_in_reply
from searchbench.core.settings import Table
from searchbench.core.task import Brief
from searchbench.core.trace import Event, Note
from searchbench.index.index import Index
from searchbench.systems.access import ACCESS_KEYS, Access, layout, read_access
from searchbench.systems.models.loop import Conversation
from searchbench.systems.models.spec import ModelSpec, RunLimits, read_limits, read_model
from searchbench.systems.reading import file_names
from searchbench.systems.toolsets import ToolSet, Workbench, open_tool_sets, read_tool_sets

ANSWER_FORM = '{"files": ["path/from/the/root.py"]}'
LOCATE = (
    "You are given an issue from a code repository. Find the files that a fix would have to change. "
    "Do not fix it. Search only as much as you need, then end with a reply that holds this JSON: "
    f"{ANSWER_FORM}. Put the likeliest file first, and name only files that you expect to change."
)


@dataclass(frozen=True)
class ModelSystem:
    model: ModelSpec
    limits: RunLimits
    tools: tuple[ToolSet, ...]
    preamble: str
    access: Access
    uses_model = True
    crash_status = "tool-error"

    def build(self) -> "ModelSystem":
        return self

    def describe(self) -> dict[str, Any]:
        return {
            "tools": [each.describe() for each in self.tools],
            "model": self.model.describe(),
            "limits": self.limits.describe(),
            "preamble": self.preamble,
            **self.access.describe(),
        }

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        yield from self.access.notes(index)
        bench = Workbench(index, brief.problem_statement, self.access.source)
        with open_tool_sets(self.tools, bench) as tools:
            if under_test := [tool.name for tool in tools if tool.name != "bash"]:
                yield Note("tools", {"under_test": under_test})
            preamble = "\n\n".join([self.preamble, *layout(index), *bench.guidance])
            conversation = Conversation(self.model, tools, preamble, self.limits)
            reply = yield from conversation.ask(brief.problem_statement, _objection)
        yield answer_naming(files_in_reply(reply) or (), file_names(index))


def _objection(reply: str) -> str | None:
    return f"Call a tool, or give your answer as {ANSWER_FORM}." if files_in_reply(reply) is None else None


def read(table: Table, round_table: Table) -> ModelSystem:
    table.allow("description", "tools", "policy", "model", "limits", "preamble", *ACCESS_KEYS)
    return ModelSystem(
        tools=read_tool_sets(table),
        model=read_model(table, round_table),
        limits=read_limits(table, round_table),
        preamble=table.get("preamble", str, LOCATE),
        access=read_access(table),
    )
