"""A model that answers in prose. In a round it is scored by the files that it cites."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from searchbench.core.settings import Table
from searchbench.core.task import Brief
from searchbench.core.trace import Answer, Event, Location, Note, Sighting, Step
from searchbench.index.index import Index
from searchbench.systems import model_system
from searchbench.systems.access import layout
from searchbench.systems.citations import citations_in
from searchbench.systems.model_system import ModelSystem
from searchbench.systems.models.loop import Conversation
from searchbench.systems.toolsets import Workbench, open_tool_sets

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
        yield from self.access.notes(index)
        bench, sightings = Workbench(index, brief.problem_statement, self.access.source), list[Sighting]()
        with open_tool_sets(self.tools, bench) as tools:
            preamble = "\n\n".join([self.preamble, *layout(index), *bench.guidance])
            talk = Conversation(self.model, tools, preamble, self.limits)
            for event in talk.ask(brief.problem_statement):
                sightings += event.sightings if isinstance(event, Step) else ()
                yield event
        reply = talk.messages[-1].text
        cited = citations_in(reply, index, sightings)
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
