"""A plain folder, or a working tree with its uncommitted edits."""

import hashlib
import os
import stat
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from searchbench.core.cache import Cache, as_array, digest_of
from searchbench.snapshots.git import Checkout, decode_path, note, resolve_commit, run_git
from searchbench.snapshots.log import Log
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Entry

SETTLED_NS = 2_000_000_000
"""A file that changed more recently than this is always read: another edit might not change its times."""

_NEVER_SOURCE = {b".git", b".hg", b".svn", b".venv", b".tox", b"__pycache__", b"node_modules"}
_SHELF = "blob-ids1"


class FolderSnapshot(Log):
    """The files on disk. In a work tree, git's ignore rules apply and the history is that of HEAD."""

    def __init__(self, repo: str, folder: Path, checkout: Checkout | None = None) -> None:
        super().__init__(repo, folder.resolve(), checkout and resolve_commit(folder, "HEAD"), checkout)
        self._root = os.fsencode(self.folder) + b"/"
        self._odd_paths: dict[str, bytes] = {}

    @cached_property
    def files(self) -> dict[str, Entry]:
        """Only files whose size, times or inode have changed since the last listing are read."""
        cache, key, settled = Cache(), digest_of(self._root), time.time_ns() - SETTLED_NS
        stored = cache.get(_SHELF, key)
        known = (
            dict(zip(stored["stamps"].tolist(), stored["blobs"].tobytes().decode().split(), strict=True))
            if stored
            else {}
        )
        entries, kept, repo, root = {}, {}, self.repo, self._root
        for path in sorted(self._paths()):
            if path.isascii():
                name = path.decode()
            else:
                self._odd_paths[name := decode_path(path)] = path
            try:
                status = os.lstat(root + path)
            except OSError as error:
                self._note_unreadable(path, error)
                continue
            if stat.S_ISREG(status.st_mode):
                modified, changed = status.st_mtime_ns, status.st_ctime_ns
                stamp = hash((zlib.crc32(path), modified, changed, status.st_size, status.st_ino))
                blob = known.get(stamp) or _blob_id(self._read(path))
                entries[name] = Entry(repo, name, blob)
                if blob and modified < settled and changed < settled:
                    kept[stamp] = blob
            elif stat.S_ISLNK(status.st_mode):
                entries[name] = Entry(repo, name, "", "symlink")
            elif stat.S_ISDIR(status.st_mode):
                entries[name] = Entry(repo, name, "", "submodule")
        if not kept.keys() <= known.keys():
            blobs = as_array(" ".join(kept.values()).encode())
            cache.put(_SHELF, key, {"stamps": np.fromiter(kept, np.int64), "blobs": blobs})
        return entries

    def read(self, file: str) -> bytes | None:
        entry = self.files[file]
        content = self._read(self._odd_paths.get(file) or file.encode()) if entry.kind == "file" else None
        # Facts are cached by blob id, so content that changed since the listing must not pass for it.
        return content if _blob_id(content) == entry.blob else None

    def close(self) -> None:
        pass

    def _paths(self) -> Iterable[bytes]:
        if self._checkout is None:
            return self._walk()
        listing = run_git(self.folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
        if not listing and self.subfolder:  # The user named a folder that git ignores.
            return self._walk()
        records = listing.split(b"\0")[:-1]
        skipped = [record[2:] for record in records if record[:1] == b"S"]
        if absent := sum(not os.path.lexists(self._root + path) for path in skipped):
            note(
                f"{self.folder} is a sparse checkout, and the files that it leaves out ({absent:,}) are not "
                "searched. --rev HEAD searches the whole commit."
            )
        return self._without_linked(dict.fromkeys([record[2:].rstrip(b"/") for record in records]))

    def _without_linked(self, paths: Collection[bytes]) -> Iterable[bytes]:
        """A tracked folder may since have been replaced by a link that leads outside."""
        folders, level = set[bytes](), set(paths)
        while level := {path.rpartition(b"/")[0] for path in level} - folders - {b""}:
            folders |= level
        links = tuple(folder + b"/" for folder in folders if os.path.islink(self._root + folder))
        return [path for path in paths if not path.startswith(links)] if links else paths

    def _walk(self) -> Iterator[bytes]:
        pending = [b""]
        while pending:
            prefix = pending.pop()
            try:
                with os.scandir(self._root + prefix) as listing:
                    children = [child for child in listing if child.name not in _NEVER_SOURCE]
            except OSError as error:
                if not prefix:
                    raise
                self._note_unreadable(prefix, error)
                continue
            if prefix and any(child.name in (b"pyvenv.cfg", b"conda-meta") for child in children):
                continue
            for child in children:
                if child.is_dir(follow_symlinks=False):
                    pending.append(prefix + child.name + b"/")
                else:
                    yield prefix + child.name

    def _read(self, path: bytes) -> bytes | None:
        try:
            with open(self._root + path, "rb") as stream:
                return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_FILE_BYTES + 1))
        except OSError as error:
            self._note_unreadable(path, error)
            return None

    def _note_unreadable(self, path: bytes, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            note(f"{decode_path(self._root + path)} is not searched: {error.strerror}")


def _blob_id(content: bytes | None) -> str:
    if content is None:
        return ""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
