"""Where a clone came from."""

import re
from pathlib import Path
from typing import NamedTuple

from searchbench.core.errors import InfrastructureError
from searchbench.snapshots.git import run_git

_ADDRESS = re.compile(
    r"(?:\w+://(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^@/]*@)?(?P<ssh_host>[\w.-]+):(?!//)/?)"
    r"(?P<path>[\w.~/-]+?)(?:\.git)?/?"
)


class Remote(NamedTuple):
    """`path` is as `owner/name`. Neither part holds a user, a password or a port."""

    host: str
    path: str


def origin_of(folder: Path) -> Remote | None:
    """None if the clone has no `origin`, or that is a local path."""
    try:
        address = run_git(folder, "config", "--local", "--get", "remote.origin.url")
    except InfrastructureError:
        return None
    found = _ADDRESS.fullmatch(address.decode(errors="replace").strip())
    return Remote(found["host"] or found["ssh_host"], found["path"]) if found else None
