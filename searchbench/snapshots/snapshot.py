"""What every kind of snapshot offers."""

from collections.abc import Sequence
from itertools import repeat
from typing import Literal, NamedTuple, Protocol

MAX_FILE_BYTES = 4 << 20

Kind = Literal["file", "symlink", "submodule"]


class Entry(NamedTuple):
    """A file: its repository, its case-sensitive path there, and the git id of its content."""

    repo: str
    path: str
    blob: str
    kind: Kind = "file"


def entries_of(repo: str, paths: Sequence[str], blobs: Sequence[str]) -> dict[str, Entry]:
    """Entries of plain files, made with no Python call for each, as a large tree has a hundred thousand."""
    rows = zip(repeat(repo), paths, blobs, repeat("file"))
    return dict(zip(paths, map(tuple.__new__, repeat(Entry), rows), strict=True))


class Commit(NamedTuple):
    """A commit of the history. `files` are named as in the snapshot, and `time` is in seconds since 1970."""

    id: str
    time: int
    message: str
    files: tuple[str, ...]


class Snapshot(Protocol):
    """The files of a repository at one moment. Nothing is executed, and no link is followed."""

    family: str
    """The same for snapshots that probably share files, such as those of one clone. It groups the cache."""

    @property
    def files(self) -> dict[str, Entry]:
        """The entries by name: the path, or `owner/repo:path` where there are several repositories."""

    def read(self, file: str) -> bytes | None:
        """The content, cut one byte past MAX_FILE_BYTES; None if it is missing or has changed."""

    def history_id(self) -> str | None:
        """Equal for snapshots with the same `ancestors`. None with no history, or one that may deepen."""

    def ancestors(self, limit: int) -> list[str]:
        """Ids of the snapshot's commit and those before it, newest first, without merges."""

    def commits(self, ids: Sequence[str]) -> list[Commit]:
        """Details for ids that `ancestors` gave. Any other id is refused."""

    def close(self) -> None: ...
