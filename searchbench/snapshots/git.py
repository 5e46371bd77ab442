"""Running git so that it only reads, and takes nothing that a user gave as an option."""

import os
import subprocess
from pathlib import Path

from searchbench.core.errors import InfrastructureError

_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_SETTINGS = ("core.fsmonitor=false", "core.quotePath=false", "log.showSignature=false", "gc.auto=0")


def git_command(folder: Path, *arguments: str) -> list[str]:
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    return ["git", "-C", str(folder.absolute()), *settings, *arguments]


def git_environment() -> dict[str, str]:
    return {
        **{name: value for name, value in os.environ.items() if name not in _REDIRECTS},
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }


def run_git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(
            git_command(folder, *arguments), input=stdin, capture_output=True, env=git_environment()
        )
    except FileNotFoundError:
        raise InfrastructureError("git is not installed. Install it and put it on PATH.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().split("\n")[0]
        raise InfrastructureError(f"git {arguments[0]} failed: {cause}")
    return done.stdout


def repository_kind(folder: Path) -> str | None:
    """`bare`, `work tree` (also for a folder inside one), or None."""
    try:
        inside = run_git(folder, "rev-parse", "--is-inside-work-tree").strip()
    except InfrastructureError:
        return None
    return "work tree" if inside == b"true" else "bare"


def subfolder_of(folder: Path) -> str:
    """Where a folder lies in its work tree, as `src/`; empty at the top."""
    return decode_path(run_git(folder, "rev-parse", "--show-prefix")).removesuffix("\n")


def resolve_commit(folder: Path, revision: str) -> str | None:
    if "\0" in revision:
        return None
    try:
        found = run_git(folder, "rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
    except InfrastructureError:
        return None
    commit = found.decode().strip()
    return commit if commit.isalnum() else None


def decode_path(raw: bytes) -> str:
    """Bytes that are not UTF-8 become escapes, so that every name can be written as JSON."""
    return raw.decode(errors="backslashreplace")
