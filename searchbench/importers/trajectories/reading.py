"""Recognising a document's format, and joining the files of one run."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from searchbench.core.errors import InputError
from searchbench.importers.trajectories.documents import Document, read_documents
from searchbench.importers.trajectories.formats import (
    atif,
    claude_code,
    codex_exec,
    codex_rollout,
    messages,
    mini_swe_agent,
    openhands,
    openhands_sdk,
    swe_agent,
)
from searchbench.importers.trajectories.inputs import Input
from searchbench.importers.trajectories.trajectory import Trajectory
from searchbench.inputs.archives import READ_ERRORS

MISSHAPEN = (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError)
"""What reading a document raises when a field is missing or of another type than its format says."""


@dataclass(frozen=True)
class Format:
    """Files with the same `run_key` are one run, and `read` gets their values as one list."""

    name: str
    matches: Callable[[Any], bool]
    read: Callable[[Any], Trajectory]
    run_key: Callable[[Any, str], str | None] = lambda document, name: None


FORMATS = (
    Format("atif", atif.matches, atif.read, atif.run_key),
    Format("mini-swe-agent", mini_swe_agent.matches, mini_swe_agent.read),
    Format("swe-agent", swe_agent.matches, swe_agent.read),
    Format("openhands-sdk", openhands_sdk.matches, openhands_sdk.read, openhands_sdk.run_key),
    Format("openhands", openhands.matches, openhands.read),
    Format("claude-code", claude_code.matches, claude_code.read, claude_code.run_key),
    Format("codex-exec", codex_exec.matches, codex_exec.read),
    Format("codex-rollout", codex_rollout.matches, codex_rollout.read),
    Format("messages", messages.matches, messages.read),
)


@dataclass(frozen=True)
class Recording:
    """A trajectory and where it was found."""

    trajectory: Trajectory
    format: str
    name: str
    line: int | None = None

    @property
    def where(self) -> str:
        return f"{self.name}:{self.line}" if self.line else self.name


def read_recordings(inputs: Iterable[Input], warn: Callable[[str], None]) -> Iterator[Recording]:
    """One run at a time. Runs that may span files wait on disk until all files have been seen."""
    waiting: dict[tuple[Format, str], list[tuple[str, int]]] = {}
    with tempfile.TemporaryFile() as spool:
        for kind, document in _recognised(inputs, warn):
            key = None if document.line else kind.run_key(document.value, document.name)
            if key is None:
                yield from _read(kind, document, warn)
            else:
                waiting.setdefault((kind, key), []).append((document.name, spool.tell()))
                pickle.dump(document.value, spool)
        for (kind, _), pieces in waiting.items():
            joined = []
            for _, offset in sorted(pieces):
                spool.seek(offset)
                value = pickle.load(spool)
                joined += value if isinstance(value, list) else [value]
            main = min((name for name, _ in pieces), key=lambda name: ("agent-" in name, len(name), name))
            yield from _read(kind, Document(main, joined), warn)


def _format_of(value: Any) -> Format | None:
    return next((kind for kind in FORMATS if kind.matches(value)), None)


def _is_run(value: Any) -> bool:
    """As opposed to one event of a run."""
    has_steps = isinstance(value, list) or (
        isinstance(value, dict)
        and not value.keys().isdisjoint(("messages", "history", "trajectory", "steps"))
    )
    return has_steps and _format_of(value) is not None


def _recognised(inputs: Iterable[Input], warn: Callable[[str], None]) -> Iterator[tuple[Format, Document]]:
    for given in inputs:
        report = warn if given.is_expected else lambda _: None
        try:
            for document in read_documents(given.stream, given.name, _is_run, report):
                if kind := _format_of(document.value):
                    yield kind, document
                elif given.is_named or document.line or ".traj" in given.name.rpartition("/")[2]:
                    known = ", ".join(kind.name for kind in FORMATS)
                    report(f"{document.where}: not a trajectory in a known format ({known})")
        except InputError as error:
            report(str(error))
        except READ_ERRORS as error:
            warn(f"{given.name}: cannot be read: {getattr(error, 'strerror', None) or error}")


def _read(kind: Format, document: Document, warn: Callable[[str], None]) -> Iterator[Recording]:
    try:
        trajectory = kind.read(document.value)
    except MISSHAPEN as error:
        cause = (
            f"it lacks the field {error}" if isinstance(error, KeyError) else f"a field is misshapen: {error}"
        )
        warn(f"{document.where}: not a valid {kind.name} trajectory: {cause}")
    else:
        yield Recording(trajectory, kind.name, document.name, document.line)
