"""The shipped systems that use a model: `pick`, and the `no-repository` control."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from searchbench.core.task import Brief
from searchbench.core.trace import Event
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.systems import model_system
from searchbench.systems.agent_settings import ANSWER_FORM
from searchbench.systems.model_system import ModelSystem
from searchbench.tools.lookups.places import repos_of
from searchbench.tools.lookups.showing import read_places
from searchbench.tools.sets import Workbench
from searchbench.tools.tool import Tool, ToolResult, tool

NO_REPOSITORY = "no-repository"

_ANSWER = f"{ANSWER_FORM}. Put the likeliest file first, and name only files that you expect to change."
_PICK = (
    "You are given an issue from a code repository, and a list of likely files. Choose the files that a fix "
    "would have to change. If the names and lines settle it, answer at once. If not, you may call read once, "
    f"for the few definitions that would settle it. Answer with this JSON: {_ANSWER}"
)
_FROM_MEMORY = (
    "You are given an issue from a code repository, but you cannot see the repository. From what you know "
    f"of it, or else by guessing, name the files that a fix would have to change, as this JSON: {_ANSWER}"
)
_TURNS = 2


@dataclass(frozen=True)
class _ReadOnly:
    """The one tool of `pick`. Models ask for whole files, though a part is enough to choose one."""

    def describe(self) -> dict[str, object]:
        return {"use": "read"}

    @contextmanager
    def open(self, bench: Workbench) -> Iterator[list[Tool]]:
        def read(path: str, also: list[str] | None = None) -> ToolResult:
            """Show path, path:10-40 or the definition path:Name. Put more of those in also. They share 75
            lines: of a longer one you get the part that matches the issue best, and the names of the rest."""
            return read_places(bench.index, [path, *(also or ())], bench.issue)

        yield [tool(read)]


@dataclass(frozen=True)
class Pick(ModelSystem):
    """A model that chooses from the shortlist in one call, or in two if it asks to read."""

    def describe(self) -> dict[str, object]:
        return {"pick": True, **{key: value for key, value in super().describe().items() if key != "tools"}}

    @property
    def most_turns(self) -> int:
        return min(self.limits.turns, _TURNS)

    def is_under_test(self, tool: Tool) -> bool:
        """Reading is optional, so a run that answers at once has not skipped anything."""
        return False


@dataclass(frozen=True)
class NoRepository(ModelSystem):
    """A control that gets only the issue and the repository's name. It shows what a model knows by heart."""

    def describe(self) -> dict[str, object]:
        return {
            "control": NO_REPOSITORY,
            **{key: value for key, value in super().describe().items() if key != "tools"},
        }

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        question = f"Repository: {', '.join(repos_of(index))}\n\n{brief.problem_statement}"
        return super().run(replace(brief, problem_statement=question), index)


def read_pick(table: Table, round_table: Table) -> Pick:
    table.allow("pick", "description", "shortlist", "model", "limits", "preamble", "instructions", "source")
    if not table.require("pick", bool) or table.values.get("shortlist") is False:
        raise table.error("pick", "pick can only be true, and it needs its shortlist")
    given = table.child({"preamble": _PICK, "shortlist": True, **table.without("pick").values})
    return replace(Pick(**vars(model_system.read(given, round_table))), tools=(_ReadOnly(),))


def read_control(table: Table, round_table: Table) -> NoRepository:
    table.allow("control", "description", "model", "limits", "preamble", "source")
    table.choice("control", (NO_REPOSITORY,), "")
    given = table.child({"preamble": _FROM_MEMORY, **table.without("control").values})
    return NoRepository(**vars(model_system.read(given, round_table)))
