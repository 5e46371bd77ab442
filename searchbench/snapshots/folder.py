"""A plain folder, or a working tree with its uncommitted edits."""

import hashlib
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from searchbench.snapshots.git import decode_path, resolve_commit, run_git, subfolder_of
from searchbench.snapshots.log import Log
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Entry

_NEVER_SOURCE = {".git", ".hg", ".svn", ".venv", ".tox", "__pycache__", "node_modules"}


class FolderSnapshot(Log):
    """The files on disk. In a work tree, git's ignore rules apply and the history is that of HEAD."""

    def __init__(self, repo: str, folder: Path, *, work_tree: bool = False) -> None:
        head, subfolder = (resolve_commit(folder, "HEAD"), subfolder_of(folder)) if work_tree else (None, "")
        super().__init__(folder.resolve(), head, subfolder)
        self.repo = repo
        self._work_tree = work_tree

    @cached_property
    def _places(self) -> dict[str, str]:
        listed = self._tracked() if self._work_tree else []
        return {decode_path(os.fsencode(path)): path for path in sorted(listed or self._walk(""))}

    @cached_property
    def files(self) -> dict[str, Entry]:
        entries = {}
        for name, path in self._places.items():
            place = os.path.join(self.folder, path)
            if os.path.islink(place):
                entries[name] = Entry(self.repo, name, "", "symlink")
            elif os.path.isdir(place):
                entries[name] = Entry(self.repo, name, "", "submodule")
            elif os.path.isfile(place):
                content = _read(place)
                entries[name] = Entry(self.repo, name, "" if content is None else _blob_id(content))
        return entries

    def read(self, file: str) -> bytes | None:
        entry = self.files[file]
        content = _read(os.path.join(self.folder, self._places[file])) if entry.kind == "file" else None
        # Facts are cached by blob id, so content that changed since the listing must not pass for it.
        return content if content is not None and _blob_id(content) == entry.blob else None

    def stamp(self) -> object:
        """A value that changes whenever the snapshot would. No file is read for it."""
        stamps: list[object] = [self.head]
        for path in self._places.values():
            try:
                status = os.lstat(os.path.join(self.folder, path))
            except OSError:
                continue
            stamps.append((path, status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
        return stamps

    def close(self) -> None:
        pass

    def _tracked(self) -> list[str]:
        listing = run_git(self.folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = {os.fsdecode(raw).rstrip("/") for raw in listing.split(b"\0") if raw}
        # A tracked folder may since have been replaced by a link that leads outside.
        parents = {self.folder / parent for parent in set(map(os.path.dirname, paths))}
        linked = {str(parent) for parent in parents if os.path.realpath(parent) != str(parent)}
        return [path for path in paths if not linked or str((self.folder / path).parent) not in linked]

    def _walk(self, start: str) -> Iterator[str]:
        pending = [start]
        while pending:
            prefix = pending.pop()
            with os.scandir(self.folder / prefix) as children:
                for child in children:
                    if child.name in _NEVER_SOURCE:
                        continue
                    if child.is_dir(follow_symlinks=False):
                        pending.append(f"{prefix}{child.name}/")
                    else:
                        yield prefix + child.name


def _read(place: str) -> bytes | None:
    try:
        with open(place, "rb") as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_FILE_BYTES + 1))
    except OSError:
        return None


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
