"""Turns a path, as a person, model or tool wrote it, into the name of a task's file. It never sees gold."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from searchbench.core.task import Lines
from searchbench.core.trace import Location

WORKSPACE = "/workspace"
"""Where a model is told that the files are, wherever they really lie."""

_CHECKOUTS = ("testbed", "workspace", "repo", "app", "code", "project")
_INSTALLED = frozenset(("site-packages", "dist-packages", "node_modules"))
_PLAIN = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*")
_DRIVE = re.compile(r"/?[A-Za-z]:(?=/)")
_PLACE = re.compile(r":|#(?=L\d)")
_LINES = re.compile(r"(?:^|:)\s*(?:L|lines? ?)?(\d{1,9})(?:\s*[-–,]\s*L?(\d{1,9})|[:C]\d+)?:?$")
# `owner/repo:path` differs from `pkg/a.py:C.f` by a folder after the colon, or by no suffix before it.
_QUALIFIED = re.compile(r"\w[\w.-]*/(?:[\w.-]+(?=:[\w.@-]+/)|[\w-]+(?=:[\w-]+\.\w+))")


@dataclass(frozen=True)
class FileNames:
    """Resolves paths for one task. `repos` are its repositories, and `files` its files, if known.

    `roots` are absolute folders known to hold the checkout. A path that names no file is kept, tidied.
    """

    repos: tuple[str, ...] = ()
    files: Collection[str] | None = None
    roots: tuple[str, ...] = ()

    def file(self, text: str) -> str:
        return self.location(text).path

    def location(self, text: str) -> Location:
        """Reads `path`, `path:10-20`, `path#L10`, `path:C.f` and `path::C::f`, each after any `repo:`."""
        if self._has(text) or (len(self.repos) < 2 and _PLAIN.fullmatch(text)):
            return Location(text)
        text = text.strip().strip("`\"'").strip().replace("\\", "/").removeprefix("file://")
        repo, text = self._split_repo(text)
        text = text[drive.end() :] if (drive := _DRIVE.match(text)) else text
        path, *place = _PLACE.split(text, maxsplit=1)
        if place and self._has(whole := self._name(repo, text)):
            return Location(whole)
        return Location(self._name(repo, path), *_definition_and_lines("".join(place)))

    def _has(self, file: str) -> bool:
        return self.files is not None and file in self.files

    def _split_repo(self, text: str) -> tuple[str | None, str]:
        head, colon, rest = text.partition(":")
        if colon and (own := [repo for repo in self.repos if head.lower() == repo.lower()]):
            return own[0], rest
        return (head, rest) if _QUALIFIED.match(text) else (None, text)

    def _name(self, repo: str | None, path: str) -> str:
        path = re.sub("/+", "/", path.strip())
        path = posixpath.normpath(path) if path else ""
        readings = list(self._inside_checkout(path)) if path.startswith("/") else [path]
        names = [self._qualified(repo, reading) for reading in readings]
        return next(filter(self._has, names), names[0])

    def _inside_checkout(self, path: str) -> Iterator[str]:
        """Yield the files that an absolute path may mean, the likeliest first."""
        parts = path.split("/")[1:]
        given = [path.removeprefix(root.rstrip("/") + "/") for root in self.roots]
        if inside := [rest for rest in given if rest != path]:
            yield from inside
        elif _INSTALLED.intersection(parts) and parts[0] not in _CHECKOUTS:
            yield path
        elif depths := self._checkout_depths(parts):
            yield from ("/".join(parts[depth:]) for depth in (*depths, 0))
        else:
            yield path
            # Only the snapshot can say where an unknown folder ends. /tmp/setup.py is not the project's.
            yield from ("/".join(parts[depth:]) for depth in range(min(max(len(parts) - 1, 1), 32)))

    def _checkout_depths(self, parts: list[str]) -> list[int]:
        """Count the leading folders that may be the checkout's own path."""
        depths = [1] if parts[0] in _CHECKOUTS and len(parts) > 1 else []
        if len(self.repos) > 1 or parts[0] == "testbed":
            return depths
        owner, _, name = "".join(self.repos).lower().rpartition("/")
        named = [
            depth
            for depth, folder in enumerate(map(str.lower, parts[:-1][:32]), 1)
            if (folder == name and (depth > 1 or parts[1] == name))
            or folder.startswith(f"{owner}__{name}")
            or (not name and depth <= 2 and "__" in folder.strip("_"))
        ]
        likely = [*named, *depths] if parts[0] == "workspace" else [*depths, *named]
        # The folder with the repository's name may also be its package.
        return [*likely, *(depth - 1 for depth in named)]

    def _qualified(self, repo: str | None, path: str) -> str:
        if len(self.repos) == 1 and repo in (None, *self.repos):
            return path
        if repo:
            return f"{repo}:{path}"
        folder, _, rest = path.partition("/")
        for own in self.repos:
            if rest and folder == own.replace("/", "__"):
                return f"{own}:{rest}"
        holders = [name for own in self.repos if self._has(name := f"{own}:{path}")]
        return holders[0] if len(holders) == 1 else path


def _definition_and_lines(place: str) -> tuple[str | None, Lines | None]:
    lines = None
    if numbers := _LINES.search(place[:1000]):
        first, last = sorted((int(numbers[1]), int(numbers[2] or numbers[1])))
        lines, place = (first, last), place[: numbers.start()]
    return place.strip(": ").replace("::", ".").removesuffix("()") or None, lines


def likely_meant(file: str, files: Iterable[str]) -> str | None:
    """Find the one of `files` that differs from `file` only in letter case or leading folders."""
    wrong = file.lower()
    name = wrong.rpartition("/")[2].rpartition(":")[2]
    alike = [
        known
        for known in files
        if known != file
        and (right := known.lower()).endswith(name)
        and (wrong.endswith(right) or right.endswith((f"/{wrong}", f":{wrong}")))
    ]
    return min(alike, key=lambda known: (abs(len(known) - len(file)), known)) if alike and name else None
