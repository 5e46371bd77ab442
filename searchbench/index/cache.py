"""A SQLite store of things derived from content, shared between processes. Damage only costs time."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from searchbench.core.errors import InfrastructureError
from searchbench.core.folders import cache_folder

T = TypeVar("T")

_KEYS_PER_QUERY = 900
_BUSY_SECONDS = 120
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class Cache:
    """Values by shelf and key. A shelf's name includes the version of the code that fills it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or cache_folder() / "index.sqlite"
        self._lock = threading.Lock()

    def get_many(self, shelf: str, keys: Iterable[str]) -> dict[str, bytes]:
        wanted = sorted({f"{shelf}/{key}" for key in keys})

        def select(database: sqlite3.Connection) -> dict[str, bytes]:
            found = {}
            for start in range(0, len(wanted), _KEYS_PER_QUERY):
                batch = wanted[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, crc, value FROM entries WHERE key IN ({','.join('?' * len(batch))})"
                for key, crc, value in database.execute(query, batch):
                    if isinstance(value, bytes) and zlib.crc32(value) == crc:
                        found[key[len(shelf) + 1 :]] = value
            return found

        return self._use(select) if wanted else {}

    def put_many(self, shelf: str, values: Mapping[str, bytes]) -> None:
        rows = [(f"{shelf}/{key}", zlib.crc32(value), value) for key, value in values.items()]
        if rows:
            self._use(lambda db: db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def get_or_make(self, shelf: str, key: str, make: Callable[[], bytes]) -> bytes:
        value = self.get_many(shelf, [key]).get(key)
        if value is None:
            value = make()
            self.put_many(shelf, {key: value})
        return value

    def latest(self, shelf: str, owner: str, version: str, make: Callable[[], bytes]) -> bytes:
        """For a value too large to keep at every commit: each owner keeps only the version last made."""
        stamp = hashlib.sha256(version.encode()).digest()
        stored = self.get_many(shelf, [owner]).get(owner, b"")
        if stored.startswith(stamp):
            return stored[len(stamp) :]
        value = make()
        self.put_many(shelf, {owner: stamp + value})
        return value

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            try:
                try:
                    return self._attempt(action)
                except sqlite3.DatabaseError as error:
                    if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT") not in _DAMAGE:
                        raise
                    for suffix in ("", "-wal", "-shm"):
                        Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                    return self._attempt(action)
            except (sqlite3.Error, OSError) as error:
                raise InfrastructureError(
                    f"the cache at {self.path} cannot be used: {error}. Set SEARCHBENCH_CACHE to move it."
                ) from error

    def _attempt(self, action: Callable[[sqlite3.Connection], T]) -> T:
        if not self.path.exists():
            self._create()
        with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            return action(database)

    def _create(self) -> None:
        """Made aside and linked into place, as two processes that both switch to WAL can deadlock."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path.parent) as folder:
            draft = Path(folder, "draft")
            with closing(sqlite3.connect(draft)) as database:
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, crc INTEGER, value BLOB)")
            try:
                os.link(draft, self.path)
            except FileExistsError:
                pass
            except OSError:
                draft.replace(self.path)


_PARTS = {"index": "index.sqlite*", "repos": "repos", "releases": "releases", "files": "carried-files"}


def _places(part: str) -> list[Path]:
    return sorted(cache_folder().glob(_PARTS[part]))


def cache_sizes() -> dict[str, int]:
    return {
        part: sum(
            file.lstat().st_size
            for place in _places(part)
            for file in (place, *place.rglob("*"))
            if file.is_file()
        )
        for part in _PARTS
    }


def clear_cache(everything: bool) -> int:
    """Returns the bytes freed."""
    before = sum(cache_sizes().values())
    for part in _PARTS if everything else ["index"]:
        for place in _places(part):
            shutil.rmtree(place) if place.is_dir() else place.unlink(missing_ok=True)
    return before - sum(cache_sizes().values())
