"""Tools on a repository that changes under them."""

import gc
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from searchbench.core.errors import SearchBenchError, unknown
from searchbench.index.index import Index
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.snapshots.opening import open_path
from searchbench.tools.sets import ToolSet, Workbench, open_tool_sets
from searchbench.tools.tool import Tool, ToolResult

_PINNED = "a commit, which never changes"


class LiveTools:
    """Before each call the files are looked at, and if any changed, the tools are opened anew."""

    def __init__(self, sets: Sequence[ToolSet], repo: Path, revision: str | None) -> None:
        self._sets, self._repo, self._revision = sets, repo, revision
        self._stack = ExitStack()
        self._stamp: object = None
        self.tools: dict[str, Tool] = {}
        self._refresh()

    def warm(self) -> None:
        """Index now what the first call would wait for."""
        _ = self._index.graph, self._index.text

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            self._refresh()
            if name not in self.tools:
                return ToolResult.error(unknown("tool", name, self.tools))
            return self.tools[name].run(arguments)
        except (SearchBenchError, OSError) as error:
            return ToolResult.error(str(error))

    def close(self) -> None:
        self._stamp = None
        self._stack.close()

    def _refresh(self) -> None:
        if self._stamp == _PINNED:
            return
        snapshot = open_path(self._repo, self._revision)
        stamp = snapshot.stamp() if isinstance(snapshot, FolderSnapshot) else _PINNED
        if stamp == self._stamp:
            return
        self.close()
        self._index = self._stack.enter_context(Index(snapshot))
        tools = self._stack.enter_context(open_tool_sets(self._sets, Workbench(self._index)))
        self.tools, self._stamp = {tool.name: tool for tool in tools}, stamp
        # An index refers to itself, so only a collection frees the last one and its workspace.
        gc.collect()
