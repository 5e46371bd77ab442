"""A model with tools."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from searchbench.core.answers import answer_naming, files_in_reply
from searchbench.core.task import Brief
from searchbench.core.trace import Event, Note
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.models.loop import ModelLoop, Objection, any_text
from searchbench.models.messages import Message
from searchbench.models.spec import ModelSpec, RunLimits, read_limits, read_model
from searchbench.systems.access import ACCESS_KEYS, Access, layout, read_access
from searchbench.systems.system import SystemSpec
from searchbench.tools.lookups.places import file_names
from searchbench.tools.sets import NeedsCheck, ToolSet, Workbench, open_tool_sets, read_tool_sets

ANSWER_FORM = '{"files": ["path/from/the/root.py"]}'
LOCATE = (
    "You are given an issue from a code repository. Find the files that a fix would have to change. "
    "Do not fix it. Search only as much as you need, then end with a reply that holds this JSON: "
    f"{ANSWER_FORM}. Put the likeliest file first, and name only files that you expect to change."
)


@dataclass(frozen=True)
class ModelSystem(SystemSpec):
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

    def check(self) -> None:
        self.model.check()
        for each in self.tools:
            if isinstance(each, NeedsCheck):
                each.check()

    @property
    def lacks_sandbox(self) -> bool:
        return any(each.describe().get("sandbox") is False for each in self.tools)

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        loop = yield from self.converse(brief.problem_statement, index, objection=_objection)
        yield answer_naming(files_in_reply(loop.messages[-1].text) or (), file_names(index))

    def converse(
        self, question: str, index: Index, earlier: Sequence[Message] = (), objection: Objection = any_text
    ) -> Generator[Event, None, ModelLoop]:
        """Yields the trace, and returns the finished loop, whose last message is the answer."""
        yield from self.access.notes(index)
        bench = Workbench(index, question, self.access.source)
        with open_tool_sets(self.tools, bench) as tools:
            if under_test := [tool.name for tool in tools if tool.name != "bash"]:
                yield Note("tools", {"under_test": under_test})
            preamble = "\n\n".join([self.preamble, *layout(index), *bench.guidance])
            loop = ModelLoop(self.model, tools, preamble, self.limits, earlier)
            yield from loop.ask(question, objection)
        return loop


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
