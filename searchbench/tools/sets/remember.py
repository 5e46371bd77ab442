"""`remember`: lets an agent that `serve` serves add to the memory store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from searchbench.core.errors import InputError
from searchbench.inputs.settings import Table
from searchbench.policy.memory.lessons import lessons_of_today
from searchbench.policy.memory.store import add_lessons, default_store
from searchbench.tools.sets import Workbench
from searchbench.tools.tool import Tool, ToolError, ToolResult, tool


@dataclass(frozen=True)
class RememberTools:
    def describe(self) -> dict[str, Any]:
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

        yield [tool(remember)]


def read(options: Table) -> RememberTools:
    options.allow()
    return RememberTools()
