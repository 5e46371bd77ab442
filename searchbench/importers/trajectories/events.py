"""From a trajectory to the events of a trace."""

import io
from collections.abc import Iterator
from dataclasses import replace

import orjson

from searchbench.core.answers import answer_in_reply
from searchbench.core.errors import InputError
from searchbench.core.tokens import count_tokens
from searchbench.core.trace import Answer, Event, Note, Step, Usage
from searchbench.importers.trajectories.billing import bill
from searchbench.importers.trajectories.checkout import find_root
from searchbench.importers.trajectories.inputs import Input
from searchbench.importers.trajectories.reading import read_recordings
from searchbench.importers.trajectories.trajectory import LoggedCall, LoggedTurn, Trajectory
from searchbench.sightings.observer import Observer
from searchbench.sightings.tools import tool_kind
from searchbench.sightings.workspace import Workspace
from searchbench.snapshots.snapshot import Snapshot
from searchbench.tasks.patch import read_patch


def read_events(
    content: str | bytes, name: str, snapshot: Snapshot | None = None, root: str | None = None
) -> list[Event]:
    """The events of the first run in a text of any known format. Raises InputError if it holds none."""
    problems: list[str] = []
    stream = io.BytesIO(content.encode(errors="replace") if isinstance(content, str) else content)
    for recording in read_recordings([Input(name, stream, is_named=True)], problems.append):
        return trace_events(recording.trajectory, snapshot, root)
    raise InputError("\n".join(problems))


def trace_events(
    trajectory: Trajectory, snapshot: Snapshot | None, root: str | None = None, repos: tuple[str, ...] = ()
) -> list[Event]:
    """Steps, totals, and an answer if the agent named or edited files. `root` is found if it is not given."""
    repos = repos or tuple(dict.fromkeys(entry.repo for entry in snapshot.files.values()) if snapshot else ())
    workspace = Workspace(root or find_root(trajectory, snapshot), snapshot, repos)
    observer = Observer(workspace, keeps_directory=trajectory.keeps_directory, folder=trajectory.folder)
    usages, totals = bill(trajectory)
    steps = [
        step
        for number, (turn, usage) in enumerate(zip(trajectory.turns, usages, strict=True), 1)
        for step in _steps(number, turn, usage, observer)
    ]
    answer = _named(trajectory, workspace) or _edited(steps, trajectory.patch, workspace)
    verdict = [] if trajectory.resolved is None else [Note("verifier", {"resolved": trajectory.resolved})]
    return [*steps, *([answer] if answer else []), totals, *verdict]


def _steps(number: int, turn: LoggedTurn, usage: Usage | None, observer: Observer) -> Iterator[Step]:
    for position, call in enumerate(turn.calls or [LoggedCall("", {})]):
        output = call.output or ""
        is_seen = call.output is not None and not call.is_summary
        seen = (
            observer.sightings(call.tool, call.arguments, output, call.failed, call.folder) if is_seen else ()
        )
        step = Step(number, call.tool, call.arguments, output, count_tokens(output), sightings=seen)
        yield step if position else replace(step, usage=usage, reason=turn.text)


def _named(trajectory: Trajectory, workspace: Workspace) -> Answer | None:
    """From the last reply, or from the arguments of a closing call such as `finish` or `submit`."""
    last = trajectory.turns[-1] if trajectory.turns else LoggedTurn()
    closing = [call.arguments for call in last.calls if tool_kind(call.tool, call.arguments) == "silent"]
    stated = [value for arguments in closing for value in arguments.values() if isinstance(value, str)]
    listed = [orjson.dumps(arguments).decode() for arguments in closing]
    answers = (
        answer_in_reply(text, workspace.names) for text in (trajectory.reply, *listed, *stated, last.text)
    )
    return next(filter(None, answers), None)


def _edited(steps: list[Step], patch: str, workspace: Workspace) -> Answer | None:
    """The submitted patch adds the files whose edit no command gave away.

    It may also hold changes that the environment made, so of those it adds only what the agent opened.
    """
    opened = {seen.path for step in steps for seen in step.sightings if seen.level == "opened"}
    edited = [seen.path for step in steps for seen in step.sightings if seen.edited]
    patched = [workspace.names.file(change.old) for change in read_patch(patch) if change.old]
    files = (*edited, *(file for file in patched if file in opened or not edited))
    return Answer(files, reason="these are the files that it edited") if files else None
