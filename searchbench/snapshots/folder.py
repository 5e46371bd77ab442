"""A plain folder, or a working tree with its uncommitted edits."""

import hashlib
import os
import stat
from functools import cached_property
from pathlib import Path

import numpy as np

from searchbench.core.cache import Cache, as_array, digest_of
from searchbench.snapshots.git import Checkout, GitError, decode_path, object_id, resolve_commit
from searchbench.snapshots.listing import WorkTree, note_unreadable, plain_paths, settled_time, stamp_of
from searchbench.snapshots.log import Log
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Entry

_SHELF = "blob-ids1"


class FolderSnapshot(Log):
    """The files on disk. In a work tree, git's ignore rules apply and the history is that of HEAD."""

    def __init__(self, repo: str, folder: Path, checkout: Checkout | None = None) -> None:
        super().__init__(repo, folder.resolve(), checkout and resolve_commit(folder, "HEAD"), checkout)
        if checkout and self.head is None and object_id(folder, "HEAD"):
            raise GitError(f"the commit that HEAD names is missing from {folder}. Run git fsck there.")
        self._root = os.fsencode(self.folder) + b"/"
        self._odd_paths: dict[str, bytes] = {}

    @cached_property
    def files(self) -> dict[str, Entry]:
        """Only files whose size, times or inode have changed since the last listing are read."""
        cache = Cache()
        key = digest_of(self._root)
        settled = settled_time()
        repo = self.repo
        root = self._root
        paths = WorkTree(self.folder, self._checkout).paths() if self._checkout else sorted(plain_paths(root))
        known: dict[int | None, str] = {}
        if stored := cache.get(_SHELF, key):
            known.update(
                zip(stored["stamps"].tolist(), stored["blobs"].tobytes().decode().split(), strict=True)
            )
        entries, kept = {}, {}
        for path in paths:
            if path.isascii():
                name = path.decode()
            else:
                self._odd_paths[name := decode_path(path)] = path
            try:
                status = os.lstat(root + path)
            except OSError as error:
                note_unreadable(root + path, error)
                continue
            if stat.S_ISREG(status.st_mode):
                stamp = stamp_of(path, status, settled)
                blob = known.get(stamp) or _blob_id(self._read(path))
                entries[name] = Entry(repo, name, blob)
                if blob and stamp is not None:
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

    def _read(self, path: bytes) -> bytes | None:
        try:
            with open(self._root + path, "rb") as stream:
                return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_FILE_BYTES + 1))
        except OSError as error:
            note_unreadable(self._root + path, error)
            return None


def _blob_id(content: bytes | None) -> str:
    if content is None:
        return ""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
