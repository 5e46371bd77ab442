"""Tools on a repository that changes under them."""

import gc
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from searchbench.core.errors import SearchBenchError, unknown
from searchbench.index.index import Index
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.snapshots.git import repository_kind
from searchbench.snapshots.opening import open_path
from searchbench.systems.tools import Tool, ToolResult
from searchbench.systems.toolsets import ToolSet, Workbench, open_tool_sets


class _Listing(FolderSnapshot):
    def stamp(self) -> object:
        """Changes whenever the snapshot would, and reads no file."""
        stamps: list[object] = [self.head]
        for path in self._places.values():
            try:
                status = os.lstat(os.path.join(self.folder, path))
            except OSError:
                continue
            stamps.append((path, status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
        return stamps


class LiveTools:
    """Before each call the files are looked at, and if any changed, the tools are opened anew."""

    def __init__(self, sets: Sequence[ToolSet], repo: Path, revision: str | None) -> None:
        self._sets, self._repo, self._revision = sets, repo, revision
        self._stack = ExitStack()
        self._stamp: object = None
        self.tools: dict[str, Tool] = {}
        self._kind = repository_kind(repo) if repo.is_dir() else None
        self._open(self._current_stamp() if repo.is_dir() else None)

    def warm(self) -> None:
        """Index now what the first call would wait for."""
        _ = self._index.graph, self._index.text

    def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        try:
            if (stamp := self._current_stamp()) != self._stamp:
                self._open(stamp)
            if name not in self.tools:
                return ToolResult.error(unknown("tool", name, self.tools))
            return self.tools[name].run(arguments)
        except (SearchBenchError, OSError) as error:
            return ToolResult.error(str(error))

    def close(self) -> None:
        self._stamp = None
        self._stack.close()

    def _current_stamp(self) -> object:
        if self._revision or self._kind == "bare":
            return "pinned"
        return _Listing("", self._repo, work_tree=self._kind is not None).stamp()

    def _open(self, stamp: object) -> None:
        self.close()
        self._index = self._stack.enter_context(Index(open_path(self._repo, self._revision)))
        tools = self._stack.enter_context(open_tool_sets(self._sets, Workbench(self._index)))
        self.tools, self._stamp = {tool.name: tool for tool in tools}, stamp
        # An index refers to itself, so only a collection frees the last one and its workspace.
        gc.collect()
