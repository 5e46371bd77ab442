"""What `serve` offers by default: a policy's whole search as one call, and three ways to look closer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from searchbench.core.listing import capped
from searchbench.core.trace import Location, Sighting
from searchbench.inputs.settings import Table
from searchbench.policy.located import run_search
from searchbench.policy.parts import Candidate
from searchbench.policy.snippets import open_snippet
from searchbench.policy.spec import PolicySpec, find_policy
from searchbench.tools.lookups.places import edges_into, edges_out_of, place_named
from searchbench.tools.lookups.showing import outline_tool, read_tool, show_lines
from searchbench.tools.sets import Workbench
from searchbench.tools.tool import Tool, ToolError, ToolResult, tool

_FILES_SHOWN = 10
_LINKS_SHOWN = 12


@dataclass(frozen=True)
class Locate:
    policy: PolicySpec

    def describe(self) -> dict[str, object]:
        return {"use": "locate", "policy": self.policy.describe()}

    @contextmanager
    def open(self, bench: Workbench) -> Iterator[list[Tool]]:
        index, last_query = bench.index, bench.issue

        def locate(query: str) -> ToolResult:
            """Find the files to change for a bug report, a stack trace or a feature request. Pass the whole
            text. Returns ranked files and their most relevant code."""
            nonlocal last_query
            if not query.strip():
                raise ToolError("the query is empty")
            last_query, found = query, run_search(self.policy.build(), query, index)
            files = found.files[:_FILES_SHOWN]
            ranking = "\n".join(f"{file.node}  ({file.reason})" for file in files)
            opened = [Sighting(snippet.path, "opened", (snippet.lines,)) for snippet in found.evidence]
            text = "\n\n".join([ranking, *(snippet.text for snippet in found.evidence)])
            return ToolResult(text or "Nothing matches.", _with_listed(opened, (file.path for file in files)))

        def expand(node: str) -> ToolResult:
            """Show a node's code, what it uses and what uses it. A node is path or path:Name."""
            place = place_named(index, node)
            whole = Candidate(place.path, 0, "")
            lines = (
                place.lines or open_snippet(whole, last_query, index, self.policy.limits.snippet_lines).lines
            )
            code = show_lines(index, place.path, lines)
            uses = _distinct(Location(e.target, e.target_name) for e in edges_out_of(index, place))
            users = _distinct(Location(e.source, e.source_name) for e in edges_into(index, place))
            text = code.text + _links("Uses", uses) + _links("Used by", users)
            listed = [each.path for each in (*uses[:_LINKS_SHOWN], *users[:_LINKS_SHOWN])]
            return ToolResult(text, _with_listed(list(code.sightings), listed))

        yield [tool(locate), tool(expand), outline_tool(index), read_tool(index)]


def _distinct(places: Iterable[Location]) -> list[Location]:
    """Drop repeats, and a file that is also named by one of its definitions."""
    every = dict.fromkeys(places)
    detailed = {place.path for place in every if place.definition}
    return [place for place in every if place.definition or place.path not in detailed]


def _links(title: str, places: list[Location]) -> str:
    names = [f"{each.path}:{each.definition}".removesuffix(":") for each in places]
    return "\n".join([f"\n\n{title}:", *capped(names, _LINKS_SHOWN)]) if places else ""


def _with_listed(opened: list[Sighting], files: Iterable[str]) -> tuple[Sighting, ...]:
    seen = {each.path for each in opened}
    return (*opened, *(Sighting(file, "listed") for file in dict.fromkeys(files) if file not in seen))


def read(options: Table) -> Locate:
    return options.read(Locate, policy=find_policy(options.values.get("policy", "default"), options))
