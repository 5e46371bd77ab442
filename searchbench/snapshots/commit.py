"""A commit, read from the object store with no checkout."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from searchbench.snapshots.git import BlobReader, decode_path, run_git
from searchbench.snapshots.log import Log
from searchbench.snapshots.snapshot import Entry

_KINDS: dict[str, Literal["symlink", "submodule"]] = {"120000": "symlink", "160000": "submodule"}


class CommitSnapshot(Log):
    def __init__(self, repo: str, folder: Path, commit: str, subfolder: str = "") -> None:
        super().__init__(folder, commit, subfolder)
        self.repo = repo
        self._blobs = BlobReader(folder)

    @cached_property
    def files(self) -> dict[str, Entry]:
        listing = decode_path(run_git(self.folder, "ls-tree", "-r", "-z", str(self.head)))
        entries = {}
        for record in listing.split("\0")[:-1]:
            details, _, path = record.partition("\t")
            mode, _, blob = details.split(" ")
            entries[path] = Entry(self.repo, path, blob, _KINDS.get(mode, "file"))
        return entries

    def read(self, file: str) -> bytes | None:
        entry = self.files[file]
        return self._blobs.read(entry.blob) if entry.kind == "file" else None

    def close(self) -> None:
        self._blobs.close()
