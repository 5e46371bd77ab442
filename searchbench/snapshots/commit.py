"""A commit, read from the object store with no checkout."""

import subprocess
import threading
from functools import cached_property
from pathlib import Path
from typing import Literal

from searchbench.core.errors import InfrastructureError
from searchbench.snapshots.git import decode_path, git_command, git_environment, run_git
from searchbench.snapshots.log import Log
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Entry

_KINDS: dict[str, Literal["symlink", "submodule"]] = {"120000": "symlink", "160000": "submodule"}


class CommitSnapshot(Log):
    def __init__(self, repo: str, folder: Path, commit: str, subfolder: str = "") -> None:
        super().__init__(folder, commit, subfolder)
        self.repo = repo
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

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
        if entry.kind != "file":
            return None
        with self._lock:
            self._reader = self._reader or subprocess.Popen(
                git_command(self.folder, "cat-file", "--batch"),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=git_environment(),
            )
            requests, replies = self._reader.stdin, self._reader.stdout
            assert requests and replies
            requests.write(f"{entry.blob}\n".encode())
            requests.flush()
            header = replies.readline().split()
            if not header:
                self.close()
                raise InfrastructureError(f"git could not read {file} of {self.repo}. Run git fsck there.")
            if header[1] != b"blob":
                return None
            content = replies.read(min(int(header[2]), MAX_FILE_BYTES + 1))
            left = int(header[2]) + 1 - len(content)
            while left and (chunk := replies.read(min(left, MAX_FILE_BYTES))):
                left -= len(chunk)
            return None if left else content

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()
            self._reader = None
