"""Tells which tool calls are searches, and what they looked for."""

import re
from functools import lru_cache
from typing import NamedTuple

from searchbench.core.trace import Step
from searchbench.sightings.observer import shell_command
from searchbench.sightings.printing import SEARCHES
from searchbench.sightings.programs import Invocation, invocation, script_and_files
from searchbench.sightings.results import PATH_KEYS, plain_keys
from searchbench.sightings.syntax import parse
from searchbench.sightings.tools import tool_kind

_PATTERN_KEYS = ("pattern", "query", "regex", "searchterm", "glob", "text", "name", "symbol", "issue")
_SCOPE_KEYS = (*PATH_KEYS, "include", "type", "outputmode")
_WORD = re.compile(r"\\.|([A-Za-z_]\w{2,})")


class Query(NamedTuple):
    """`scope` is where a search looked, and for which kind of result."""

    pattern: str
    scope: str

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(filter(None, _WORD.findall(self.pattern))))


def query_of(step: Step) -> Query | None:
    """What a call searched for, or None. A grep that only filters another program's output is no search."""
    if (kind := tool_kind(step.tool, step.input)) == "search":
        fields = plain_keys(step.input)
        pattern = next((fields[key] for key in _PATTERN_KEYS if fields.get(key)), "")
        return Query(str(pattern), " ".join(str(fields[key]) for key in _SCOPE_KEYS if key in fields))
    command = shell_command(step.input) if kind == "shell" else None
    return next(filter(None, map(_shell_query, programs_of(command or ""))), None)


@lru_cache(maxsize=1024)  # Scoring asks several times about each of a run's commands.
def programs_of(command: str) -> list[Invocation]:
    """The first program of each pipeline, looking inside `bash -c`."""
    called = [invocation(each.commands[0].words) for each in parse(command) if each.commands]
    if len(called) == 1 and called[0].program == "bash" and called[0].has("c") and called[0].operands:
        return programs_of(called[0].operands[0])
    return called


def _shell_query(called: Invocation) -> Query | None:
    if called.program in SEARCHES:
        pattern, paths = script_and_files(called)
        return Query(pattern, " ".join([*paths, *sorted(called.options.keys() & set("lABC"))]))
    if called.program == "find":
        return Query(" ".join(called.operands[1:] or called.operands), "".join(called.operands[:1]))
    return None
