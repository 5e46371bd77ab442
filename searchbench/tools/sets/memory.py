"""Memory as tools: `recall` finds earlier issues like this one, and `remember` adds one under `serve`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from searchbench.core.errors import InputError
from searchbench.core.trace import Sighting
from searchbench.inputs.plugins import Part
from searchbench.inputs.settings import Table
from searchbench.policy.memory.lessons import lessons_of_today
from searchbench.policy.memory.recall import MemoryAnchor, describe_all
from searchbench.policy.memory.store import add_lessons, default_store, read_lessons
from searchbench.policy.spec import ANCHORS
from searchbench.tools.sets import Workbench
from searchbench.tools.tool import Tool, ToolError, ToolResult, tool


@dataclass(frozen=True)
class MemoryTools:
    anchor: Part

    def describe(self) -> dict[str, object]:
        return self.anchor.describe()

    @contextmanager
    def open(self, bench: Workbench) -> Iterator[Sequence[Tool]]:
        anchor: MemoryAnchor = self.anchor.build()

        def recall(issue: str) -> ToolResult:
            """Earlier issues like this one, with the files that fixed them. Give its text or error."""
            # A server may start before anything is remembered; in a round, a missing store is a fault.
            found = anchor.recalled(issue, bench.index) if bench.issue or anchor.store.exists() else []
            files = dict.fromkeys(file for each in found for file in each.files)
            return ToolResult(describe_all(found), tuple(Sighting(file, "listed") for file in files))

        yield [tool(recall)]


def read_recall(options: Table) -> MemoryTools:
    given = {"store": str(default_store().absolute()), **options.values, "use": "memory"}
    anchor = ANCHORS.read(given, options)
    if "store" in options.values or anchor.arguments["store"].exists():
        read_lessons(anchor.arguments["store"])
    return MemoryTools(anchor)


@dataclass(frozen=True)
class RememberTools:
    def describe(self) -> dict[str, object]:
        return {"use": "remember"}

    @contextmanager
    def open(self, bench: Workbench) -> Iterator[Sequence[Tool]]:
        if bench.issue:
            raise InputError("remember is for serve only, as the runs of a round must not teach each other")

        def remember(issue: str, files: list[str], note: str = "") -> ToolResult:
            """Record a fixed issue, the files that the fix changed, and what the next person should know."""
            try:
                add_lessons(default_store(), lessons_of_today(bench.index.snapshot, issue, files, note))
            except InputError as error:
                raise ToolError(str(error)) from error
            return ToolResult("Remembered.")

        yield [replace(tool(remember), is_read_only=False)]


def read_remember(options: Table) -> RememberTools:
    return options.read(RememberTools)
