"""Our tools as an MCP server on stdio, for a repository that changes while it runs."""

import asyncio
import gc
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from searchbench.core.errors import SearchBenchError, import_extra, unknown
from searchbench.core.version import __version__
from searchbench.index.index import Index
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.snapshots.opening import open_path
from searchbench.tools.sets import ToolSet, Workbench, open_tool_sets
from searchbench.tools.tool import Tool, ToolResult

_ALWAYS_LOADED = ("locate", "read")
_PINNED = "a commit, which never changes"


class LiveTools:
    """Tools that follow edits: before each call, they are opened again if any file has changed."""

    def __init__(self, sets: Sequence[ToolSet], repo: Path, revision: str | None) -> None:
        self._sets, self._repo, self._revision = sets, repo, revision
        self._stack = ExitStack()
        self._stamp: object = None
        self.tools: dict[str, Tool] = {}
        self.instructions = ""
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
        stamp = (snapshot.head, snapshot.files) if isinstance(snapshot, FolderSnapshot) else _PINNED
        if stamp == self._stamp:
            return
        self.close()
        self._index = self._stack.enter_context(Index(snapshot))
        bench = Workbench(self._index)
        tools = self._stack.enter_context(open_tool_sets(self._sets, bench))
        self.instructions = "\n\n".join(bench.guidance)
        self.tools, self._stamp = {tool.name: tool for tool in tools}, stamp
        # An index refers to itself, so only a collection frees the last one and its workspace.
        gc.collect()


def serve(sets: Sequence[ToolSet], repo: Path, revision: str | None) -> None:
    """Answer requests until the client closes stdin."""
    import_extra("mcp", "mcp")
    # One thread owns the index, and the protocol stays responsive while it works.
    with ThreadPoolExecutor(1) as searcher:
        live = searcher.submit(LiveTools, sets, repo, revision).result()
        searcher.submit(live.warm)
        try:
            asyncio.run(_answer_requests(live, searcher))
        finally:
            searcher.submit(live.close)


async def _answer_requests(live: LiveTools, searcher: ThreadPoolExecutor) -> None:
    from mcp import types
    from mcp.server import Server
    from mcp.server.stdio import stdio_server

    listed = [
        types.Tool(
            name=tool.name,
            description=tool.description,
            input_schema=tool.parameters,
            # Without this mark, `codex exec` cancels every call.
            annotations=types.ToolAnnotations(read_only_hint=tool.is_read_only),
            # Claude Code would otherwise hide the tool until the model searches for it.
            _meta={"anthropic/alwaysLoad": True} if tool.name in _ALWAYS_LOADED else None,
        )
        for tool in live.tools.values()
    ]

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await asyncio.wrap_future(searcher.submit(live.call, call.name, call.arguments or {}))
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    server = Server(
        "searchbench",
        version=__version__,
        instructions=live.instructions or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())
