"""Finds the logs that agents keep of their sessions in a repository."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from searchbench.core.agent_homes import claude_home, codex_home, gemini_home, opencode_data

_HEAD_BYTES = 1 << 16
_LONGEST_PROJECT_NAME = 200


class LogFile(NamedTuple):
    path: Path
    folder: str = ""  # where its sessions ran, if only its place says so
    is_expected: bool = True  # whether to say so if it holds no session: logs lie among other files


class Store(NamedTuple):
    """Where one agent keeps its logs, and how to pick those that may be about some checkouts."""

    agent: str
    folder: Path
    logs: Callable[[Path, Sequence[Path]], Iterator[LogFile]]


def usual_stores() -> list[Store]:
    return [
        Store("Claude Code", claude_home() / "projects", _claude_logs),
        Store("Codex", codex_home(), _codex_logs),
        Store("Gemini CLI", gemini_home() / "tmp", _gemini_logs),
        Store("opencode", opencode_data(), _opencode_logs),
    ]


def is_inside(folder: str, checkouts: Sequence[Path]) -> bool:
    return bool(folder) and any(map(Path(folder).resolve().is_relative_to, checkouts))


def _claude_logs(store: Path, checkouts: Sequence[Path]) -> Iterator[LogFile]:
    """A project's name is its folder's with dashes, so `shop-admin` passes for a subfolder of `shop` here."""
    names = tuple(re.sub(r"[^A-Za-z0-9]", "-", str(each))[:_LONGEST_PROJECT_NAME] for each in checkouts)
    for project in sorted(store.glob("*")):
        if project.name.startswith(names):
            yield from map(LogFile, sorted(project.rglob("*.jsonl")))


def _codex_logs(store: Path, checkouts: Sequence[Path]) -> Iterator[LogFile]:
    """Rollouts are filed by date. The first line of each names its folder."""
    marks = [orjson.dumps(str(each))[:-1] for each in checkouts]
    for folder in ("sessions", "archived_sessions"):
        for path in sorted((store / folder).rglob("rollout-*")):
            if path.suffix != ".jsonl" or _may_hold(path, marks):
                yield LogFile(path)


def _may_hold(path: Path, marks: Sequence[bytes]) -> bool:
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except OSError:
        return True  # Reading it as a log says what is wrong.
    return any(mark in head for mark in marks)


def _gemini_logs(store: Path, checkouts: Sequence[Path]) -> Iterator[LogFile]:
    """A project's folder holds its path in `.project_root`. Older versions named it by that path's hash."""
    folders = (folder for each in checkouts for folder in (each, *each.glob("*/"), *each.glob("*/*/")))
    hashed = {hashlib.sha256(os.fsencode(each)).hexdigest(): str(each) for each in folders}
    for project in sorted(store.glob("*")):
        stated = project / ".project_root"
        folder = (
            os.fsdecode(stated.read_bytes()).strip() if stated.is_file() else hashed.get(project.name, "")
        )
        if is_inside(folder, checkouts):
            yield from (LogFile(path, folder) for path in sorted((project / "chats").rglob("*.json*")))


def _opencode_logs(store: Path, _: Sequence[Path]) -> Iterator[LogFile]:
    """One database holds every project's sessions."""
    named = os.environ.get("OPENCODE_DB")
    yield from (
        LogFile(path) for path in ([store / named] if named else store.glob("opencode*.db")) if path.is_file()
    )
