"""A model that answers in prose. In a round it is scored by the files that it cites."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from searchbench.core.task import Brief
from searchbench.core.trace import Answer, Event, Location, Note
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.systems import model_system
from searchbench.systems.model_system import ModelSystem
from searchbench.tools.lookups.citations import citations_in

TOOLS = ("locate", "search", "structured", "evaluator")
PREAMBLE = (
    "Answer the question about this code. Search before you answer, and say so if the code does not "
    "settle it. Write short Markdown. Cite each claim as `path:line` or `path:first-last`, with the whole "
    "path, the most important place first, and only lines that a tool showed you. "
    "Draw a Mermaid diagram only if asked for one."
)


@dataclass(frozen=True)
class AskSystem(ModelSystem):
    def describe(self) -> dict[str, Any]:
        return {"ask": True, **super().describe()}

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        loop = yield from self.converse(brief.problem_statement, index)
        cited = citations_in(loop.messages[-1].text, index, loop.sightings)
        yield Note("citations", {"unread": [each.text for each in cited if each.status != "read"]})
        places = tuple(Location(each.path, lines=each.lines) for each in cited)
        yield Answer(tuple(place.path for place in places), locations=places)


def read(table: Table, round_table: Table) -> AskSystem:
    if not table.require("ask", bool):
        raise table.error("ask", "ask can only be true. Leave it out for a model that answers with files.")
    given = {key: value for key, value in table.values.items() if key != "ask"}
    system = model_system.read(
        table.child({"tools": list(TOOLS), "preamble": PREAMBLE, **given}), round_table
    )
    return AskSystem(**vars(system))
