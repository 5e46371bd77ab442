"""Tools that recall, and with `write = true` add to, a memory store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from searchbench.core.errors import InputError
from searchbench.core.plugins import Part, read_part
from searchbench.core.settings import Table
from searchbench.core.trace import Sighting
from searchbench.policy.memory.anchor import MemoryAnchor
from searchbench.policy.memory.lessons import lessons_of_today
from searchbench.policy.memory.recall import describe_all
from searchbench.policy.memory.store import add_lessons, read_lessons
from searchbench.policy.spec import ANCHORS
from searchbench.systems.tools import Tool, ToolError, ToolResult, tool
from searchbench.systems.toolsets import Workbench


@dataclass(frozen=True)
class MemoryTools:
    anchor: Part
    write: bool

    def describe(self) -> dict[str, Any]:
        return {**self.anchor.describe(), "write": self.write}

    @contextmanager
    def open(self, bench: Workbench) -> Iterator[Sequence[Tool]]:
        anchor: MemoryAnchor = self.anchor.build()

        def recall(issue: str) -> ToolResult:
            """Earlier issues like this one, with the files that fixed them. Give its text or error."""
            found = anchor.recalled(issue, bench.index) if anchor.store.exists() else []
            files = dict.fromkeys(file for each in found for file in each.files)
            return ToolResult(describe_all(found), tuple(Sighting(file, "listed") for file in files))

        def remember(issue: str, files: list[str], note: str = "") -> ToolResult:
            """Record a fixed issue, the files that the fix changed, and what the next person should know."""
            try:
                add_lessons(anchor.store, lessons_of_today(bench.index.snapshot, issue, files, note))
            except InputError as error:
                raise ToolError(str(error)) from error
            return ToolResult("Remembered.")

        # A round's runs must not teach each other, so only a server, which has no task, can write.
        yield [tool(recall), *([tool(remember)] if self.write and not bench.issue else [])]


def read(options: Table) -> MemoryTools:
    write = options.get("write", bool, False)
    arguments = {name: value for name, value in options.values.items() if name != "write"}
    anchor = read_part("anchor", {"store": "memory.sqlite", **arguments, "use": "memory"}, ANCHORS, options)
    if not write or anchor.arguments["store"].exists():
        read_lessons(anchor.arguments["store"])
    return MemoryTools(anchor, write)
