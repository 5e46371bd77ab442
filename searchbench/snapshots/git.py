"""Runs git. Every call in the package starts here, so that none locks, fetches or prompts by accident."""

import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Literal, NamedTuple

from searchbench.core.errors import InfrastructureError
from searchbench.snapshots.snapshot import MAX_FILE_BYTES

_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_SETTINGS = ("core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false", "gc.auto=0")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_ADDRESS = re.compile(
    r"(?:\w+://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^@/]*@)?(?P<ssh_host>[\w.-]+):(?!//)/?)"
    r"(?P<path>[\w.~/-]+?)(?:\.git)?/?"
)


def _own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTS}


def _start(
    folder: Path, *arguments: str, environment: Mapping[str, str] | None = None, errors: int = PIPE
) -> Popen[bytes]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", "-C", str(folder.absolute()), *settings, *arguments]
    variables = {**(environment or _own_environment()), **_VARIABLES}
    try:
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, env=variables)
    except FileNotFoundError:
        raise InfrastructureError("git is not installed. Install it and put it on PATH.") from None


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
) -> bytes:
    """Git's output. `environment` replaces the user's own. Raises InfrastructureError if git fails."""
    with _start(folder, *arguments, environment=environment) as git:
        output, errors = git.communicate(stdin)
    if git.returncode:
        cause = errors.decode(errors="replace").strip().split("\n")[0]
        raise InfrastructureError(f"git {arguments[0]} failed: {cause}")
    return output


def run_git_for(seconds: float, folder: Path, *arguments: str) -> tuple[bytes, bool]:
    """What git prints in that time, and whether it finished with success."""
    with _start(folder, *arguments, environment=_own_environment() | {"GIT_FLUSH": "1"}) as git:
        try:
            return git.communicate(timeout=max(seconds, 0))[0], git.returncode == 0
        except TimeoutExpired as late:
            git.kill()
            return late.stdout or b"", False


class BlobReader:
    """Reads file contents from a repository's object store, through one git process."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._git: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def read(self, blob: str) -> bytes | None:
        """The content, cut one byte past MAX_FILE_BYTES. None if the store lacks it."""
        with self._lock:
            self._git = self._git or _start(self._folder, "cat-file", "--batch", errors=DEVNULL)
            requests, replies = self._git.stdin, self._git.stdout
            assert requests and replies
            requests.write(f"{blob}\n".encode())
            requests.flush()
            header = replies.readline().split()
            if not header:
                self.close()
                raise InfrastructureError(f"git could not read {blob} in {self._folder}. Run git fsck there.")
            if header[1] != b"blob":
                return None
            content = replies.read(min(int(header[2]), MAX_FILE_BYTES + 1))
            left = int(header[2]) + 1 - len(content)
            while left and (chunk := replies.read(min(left, MAX_FILE_BYTES))):
                left -= len(chunk)
            return None if left else content

    def close(self) -> None:
        if self._git:
            self._git.communicate()
            self._git = None


def _answer(folder: Path, *arguments: str) -> str | None:
    """The one line that git prints, or None if it fails."""
    try:
        return decode_path(run_git(folder, *arguments)).removesuffix("\n")
    except InfrastructureError:
        return None


def repository_kind(folder: Path) -> Literal["bare", "work tree"] | None:
    """A folder inside a work tree counts as `work tree`. None for a folder that git does not manage."""
    inside = _answer(folder, "rev-parse", "--is-inside-work-tree")
    return None if inside is None else "work tree" if inside == "true" else "bare"


def subfolder_of(folder: Path) -> str:
    """Where a folder lies in its work tree, as `src/`; empty at the top."""
    return decode_path(run_git(folder, "rev-parse", "--show-prefix")).removesuffix("\n")


def is_shallow(folder: Path) -> bool:
    return run_git(folder, "rev-parse", "--is-shallow-repository") != b"false\n"


def object_id(folder: Path, name: str) -> str | None:
    """The id of an object, such as `HEAD:a.py`, or None. The name is never taken for an option."""
    found = "\0" not in name and _answer(folder, "rev-parse", "--verify", "-q", "--end-of-options", name)
    return found if found and found.isalnum() else None


def resolve_commit(folder: Path, revision: str) -> str | None:
    return object_id(folder, f"{revision}^{{commit}}")


def commit_time(folder: Path, commit: str) -> int:
    return int(run_git(folder, "log", "-1", "--format=%ct", commit, "--"))


class Remote(NamedTuple):
    """Where a clone came from. `path` is as `owner/name`. Neither part holds a user, password or port."""

    host: str
    path: str


def origin_of(folder: Path) -> Remote | None:
    """The clone's `origin`. None if it has none, or that is a local path."""
    address = _answer(folder, "config", "--local", "--get", "remote.origin.url") or ""
    found = _ADDRESS.fullmatch(address.strip())
    return Remote(found["host"] or found["ssh_host"], found["path"]) if found else None


def decode_path(raw: bytes) -> str:
    """A path as text. Bytes that are not UTF-8 become escapes, so that every name can be written as JSON."""
    return raw.decode(errors="backslashreplace")
