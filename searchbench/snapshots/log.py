"""A repository's history up to one commit, and never past it."""

from collections.abc import Sequence
from pathlib import Path

from searchbench.snapshots.git import decode_path, run_git
from searchbench.snapshots.snapshot import Commit


class Log:
    def __init__(self, folder: Path, head: str | None) -> None:
        self.folder = folder
        self.head = head
        self._listed: set[str] = set()

    def ancestors(self, limit: int) -> list[str]:
        if self.head is None:
            return []
        listing = run_git(self.folder, "rev-list", "--no-merges", f"--max-count={limit}", self.head, "--")
        ids = listing.decode().split()
        self._listed.update(ids)
        return ids

    def commits(self, ids: Sequence[str]) -> list[Commit]:
        if not self._listed.issuperset(ids):
            raise ValueError("only ancestors of the snapshot's commit can be read")
        if not ids:
            return []
        output = run_git(
            self.folder,
            *("log", "--no-walk=unsorted", "--stdin", "-z", "--name-only", "--no-renames", "--root"),
            *("--no-relative", "--encoding=UTF-8", "--format=%x00%x00%H %ct %B"),
            stdin="\n".join(ids).encode(),
        )
        return [_commit(record.lstrip(b"\0")) for record in output.split(b"\0\0") if record.strip(b"\0")]


def _commit(record: bytes) -> Commit:
    head, _, names = record.partition(b"\0")
    commit, time, message = head.decode(errors="replace").split(" ", 2)
    files = tuple(decode_path(name) for name in names.removeprefix(b"\n").split(b"\0") if name)
    return Commit(commit, int(time or 0), message.strip(), files)
