"""The index: all that a search may know of a snapshot. Each part is built on first use."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, wraps
from typing import TypeVar

from searchbench.core.graph import Definition, FileGraph
from searchbench.core.roles import role_of
from searchbench.index.cache import Cache
from searchbench.index.facts import Facts
from searchbench.index.languages import language_of
from searchbench.index.linker import Edge, Linker, builder_version
from searchbench.index.records import MISSING, Record, records_of
from searchbench.index.text import TextIndex
from searchbench.inputs.text import decode, split_lines
from searchbench.snapshots.snapshot import Snapshot


class Index:
    """A snapshot's text files, their definitions, the graph between them, and BM25 over them."""

    def __init__(self, snapshot: Snapshot, cache: Cache | None = None, cores: int | None = None) -> None:
        self.snapshot = snapshot
        self.cache = cache or Cache()
        self.build_seconds = 0.0
        self._cores = cores or os.cpu_count() or 1
        self.lines = lru_cache(maxsize=256)(self._lines)

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *_: object) -> None:
        self.snapshot.close()

    @contextmanager
    def building(self) -> Iterator[None]:
        """Counts the time spent inside as index time, not search time."""
        before, started = self.build_seconds, time.perf_counter()
        yield
        self.build_seconds = before + time.perf_counter() - started

    @cached_property
    def _classes(self) -> dict[str, str]:
        return {file: _file_class(entry.path) for file, entry in self.snapshot.files.items()}

    @cached_property
    def _records(self) -> tuple[set[str], dict[str, Record]]:
        code = {file for file, kind in self._classes.items() if kind in ("source", "other")}
        return code, records_of(self.snapshot, code, self.cache, self._cores)

    def _records_with(self, detailed: set[str]) -> dict[str, Record]:
        code, records = self._records
        return records if detailed <= code else records_of(self.snapshot, detailed, self.cache, self._cores)

    @cached_property
    def surveyed(self) -> dict[str, Facts]:
        """The facts of every entry, binaries and links too."""
        with self.building():
            return {file: Facts(record.facts) for file, record in self._records[1].items()}

    @cached_property
    def facts(self) -> dict[str, Facts]:
        return {file: facts for file, facts in self.surveyed.items() if facts.is_text}

    @cached_property
    def files(self) -> tuple[str, ...]:
        """Every text file, sorted."""
        return tuple(self.facts)

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.snapshot.files, self.facts, self.read)

    @cached_property
    def digest(self) -> str:
        """A hash of every text file's name and content."""
        entries = self.snapshot.files
        listing = (f"{file}\0{entries[file].blob}{self._records[1][file] is MISSING}" for file in self.files)
        return hashlib.sha256("\0".join(listing).encode()).hexdigest()

    @cached_property
    def encoded_graph(self) -> bytes:
        with self.building():
            return self.cache.get_or_make(f"graph-{builder_version()}", self.digest, self._build_graph)

    def _build_graph(self) -> bytes:
        classes = tuple(self._classes[file] for file in self.files)
        return FileGraph(self.files, classes, self.linker.file_edges()).to_bytes()

    @cached_property
    def graph(self) -> FileGraph:
        return FileGraph.from_bytes(self.encoded_graph)

    @cached_property
    def text(self) -> TextIndex:
        with self.building():
            return TextIndex(self.facts, self._records_with)

    def definitions(self, file: str) -> list[Definition]:
        return self.facts[file].definitions

    def edges_from(self, file: str) -> list[Edge]:
        """The edges that leave a file and its definitions, of all five kinds."""
        return self.linker.edges_from(file)

    def read(self, file: str) -> str:
        return decode(self.snapshot.read(file) or b"") or ""

    def _lines(self, file: str) -> list[str]:
        return split_lines(self.read(file))


def _file_class(path: str) -> str:
    role = role_of(path)
    if role != "test" and language_of(path):
        return "source"
    return "other" if role == "code" else role


T = TypeVar("T")


def per_index(build: Callable[[Index], T]) -> Callable[[Index], T]:
    """Caches a function's value on the index that it is given. Its time counts as index time."""
    key = f"{build.__module__}.{build.__qualname__}"

    @wraps(build)
    def built(index: Index) -> T:
        if key not in vars(index):
            with index.building():
                vars(index)[key] = build(index)
        value: T = vars(index)[key]
        return value

    return built
