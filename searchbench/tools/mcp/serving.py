"""Our tools as an MCP server on stdio."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from searchbench.core.errors import import_extra
from searchbench.core.version import __version__
from searchbench.tools.mcp.live import LiveTools
from searchbench.tools.sets import ToolSet


def serve(sets: Sequence[ToolSet], repo: Path, revision: str | None) -> None:
    """Until the client closes stdin."""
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
        types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
        for tool in live.tools.values()
    ]

    async def list_tools(context: Any, parameters: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await asyncio.wrap_future(searcher.submit(live.call, call.name, call.arguments or {}))
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    server = Server("searchbench", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())
