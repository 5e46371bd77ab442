"""What tool sets would offer a model, found with no task."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from searchbench.index.index import Index
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.tools.sets import ToolSet, Workbench, open_tool_sets
from searchbench.tools.tool import Tool


def list_tools(sets: Sequence[ToolSet]) -> tuple[list[Tool], str]:
    """List the tools, already closed, and what they add to the preamble. Servers start on an empty folder."""
    with tempfile.TemporaryDirectory() as empty, Index(FolderSnapshot("empty", Path(empty))) as index:
        bench = Workbench(index, schemas_only=True)
        with open_tool_sets(sets, bench) as tools:
            return tools, "\n\n".join(bench.guidance)
