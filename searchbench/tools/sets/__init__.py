"""Tool sets. Each is a module here with `read(options)`; `iterative_context` is named `iterative-context`."""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from searchbench.core.errors import InputError, unknown
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.tools.tool import Tool


@dataclass(frozen=True)
class Workbench:
    """What tools work on. `issue` is empty in `serve`. `source` says what a shell sees of the files.

    In a `rehearsal` only schemas are wanted. A set may add to `guidance`, which joins the preamble.
    """

    index: Index
    issue: str = ""
    source: str = "visible"
    rehearsal: bool = False
    guidance: list[str] = field(default_factory=list)


class ToolSet(Protocol):
    """Resolved settings, which are pickled to a worker."""

    def describe(self) -> dict[str, Any]:
        """`use` and the options, as `read` reads them back, with no secret and no absolute path."""

    def open(self, bench: Workbench) -> AbstractContextManager[Sequence[Tool]]:
        """Tools for one run. `serve` opens them again whenever the files change."""


@runtime_checkable
class NeedsCheck(Protocol):
    """A tool set that depends on something outside SearchBench."""

    def check(self) -> None:
        """Raise, before a round starts, what each of its runs would."""


def tool_set_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def read_tool_sets(table: Table) -> tuple[ToolSet, ...]:
    """`tools`, a list of names or `{ use = "name", option = ... }`.

    The table's `policy` is an option of each set whose module has `USES_POLICY = True`.
    """
    sets, policy_is_used = [], False
    for entry in table.get("tools", list, list[Any]()):
        if not isinstance(entry, str | dict):
            raise table.error("tools", 'each of tools must be a name or a table such as { use = "bash" }')
        options = {"use": entry} if isinstance(entry, str) else dict(entry)
        name = table.child(options).require("use", str)
        if name not in tool_set_names():
            raise table.error(name, unknown("tool set", name, tool_set_names()))
        module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
        if getattr(module, "USES_POLICY", False) and "policy" in table.values:
            options, policy_is_used = {"policy": table.values["policy"], **options}, True
        del options["use"]
        sets.append(module.read(table.child(options)))
    if "policy" in table.values and not policy_is_used:
        raise table.error("policy", "none of these tools uses a policy. Add iterative-context to tools.")
    return tuple(sets)


@contextmanager
def open_tool_sets(sets: Sequence[ToolSet], bench: Workbench) -> Iterator[list[Tool]]:
    """Sets may share a tool, such as `read`; two different tools may not share a name."""
    with ExitStack() as stack:
        tools: dict[str, Tool] = {}
        for each in sets:
            for tool in stack.enter_context(each.open(bench)):
                if tools.setdefault(tool.name, tool).schema() != tool.schema():
                    raise InputError(f"two tool sets have a tool named {tool.name}. Use one of them.")
        yield list(tools.values())
