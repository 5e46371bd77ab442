"""An MCP server for the tests. With a port it speaks HTTP on loopback, and otherwise stdio."""

import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent

server = MCPServer("notes", instructions="Ask find_text first.", log_level="ERROR")
indexed = {}


@server.tool()
def index_folder(path: str) -> str:
    """Read a folder's Python files."""
    indexed.update({str(file): file.read_text() for file in Path(path).rglob("*.py")})
    return f"{len(indexed)} files"


@server.tool()
def find_text(text: str) -> str:
    """List the files that hold a text."""
    return "\n".join(sorted(file for file, content in indexed.items() if text in content))


@server.tool()
def surroundings(context: Context) -> str:
    """The variables and headers that the server was given."""
    request = context.request_context.request
    return str(dict(request.headers) if request else dict(os.environ))


@server.tool()
def hits(summary: str) -> CallToolResult:
    """Give a summary as text, and the hits as data."""
    return CallToolResult(content=[TextContent(text=summary)], structured_content={"hits": ["café.py"]})


@server.tool()
def misbehave(how: str) -> str:
    """Die or hang."""
    if how == "die":
        os._exit(1)
    Path(how).touch()
    time.sleep(600)
    return "late"


if sys.argv[1].isdigit():
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
