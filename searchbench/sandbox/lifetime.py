"""Clean-up that still happens when this process is killed.

A watcher is a shell that blocks on a pipe. The pipe closes when we close it or die, and the shell goes on.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from searchbench.core.errors import InfrastructureError
from searchbench.sandbox.secrets import plain_environment

# The second try is for a program that was still writing, or that left a folder read-only.
_REMOVE = 'rm -rf -- "$1" || { sleep 1; chmod -R u+rwX "$1"; rm -rf -- "$1"; }'


@contextmanager
def _watcher(script: str, *arguments: str, before: str = ":") -> Iterator[int]:
    with subprocess.Popen(
        ["sh", "-c", f"{before}; read _; {script}", "sh", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=plain_environment(),
        process_group=0,
    ) as watcher:
        yield watcher.pid


def scratch_root() -> Path:
    """One parent for all, so that a sandbox can hide other tasks' workspaces: they may hold the fix."""
    root = Path(tempfile.gettempdir()).resolve() / f"searchbench-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    if root.is_symlink() or root.stat().st_uid != os.getuid():
        raise InfrastructureError(f"{root} is not your own folder. Set TMPDIR to another place.")
    return root


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(dir=scratch_root()))
    with _watcher(_REMOVE, str(folder)):
        yield folder


@contextmanager
def process_group() -> Iterator[int]:
    """A group for programs to join. All of them are killed at the end."""
    with _watcher("kill -s KILL 0") as group:
        yield group


@contextmanager
def ending_with_us(command: list[str], folder: Path) -> Iterator[list[str]]:
    """For a command that a library starts in a session of its own: it notes its id, so it can be killed."""
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".pid") as note:
        # The id is read through a descriptor, as the folder's own watcher may remove the file first.
        script = 'read id <&3 && kill -s KILL -- "-$id"'
        with _watcher(script, note.name, before='exec 3<"$1"'):
            yield ["sh", "-c", 'echo $$ >"$0"; exec "$@"', note.name, *command]
