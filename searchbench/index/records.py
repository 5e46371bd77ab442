"""Reads a snapshot's files into records: facts, search terms and names. Each content is read once."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from searchbench.core.cache import Arrays, Cache, digest_of
from searchbench.core.graph import Definition, Ints
from searchbench.core.roles import is_data
from searchbench.index import terms
from searchbench.index.bm25 import MOST_DOCUMENTS
from searchbench.index.facts import BUILDER_VERSION, Facts
from searchbench.index.languages import language_of
from searchbench.index.segments import Record, Selection, Shelf, key_of, keys_of, segments_of
from searchbench.inputs.text import decode, split_lines
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Snapshot

MAX_PARSED_BYTES = 2 << 20
MAX_PLAIN_CHARACTERS = 100_000
MINIFIED_LINE_LENGTH = 300
FILES_PER_PROCESS = 400
"""Fewer files do not repay the start of a process."""

_BATCH_BYTES = 1 << 19
_BINARY_NAME = re.compile(
    r"\.(png|jpe?g|gif|ico|webp|bmp|tiff?|pdf|mo|gz|bz2|xz|zst|zip|jar|whl|class|so|dll|exe|pyc"
    r"|npy|npz|fits|dcm|ttf|otf|eot|woff2?|mp[34]|wav|ogg|sqlite3?)$",
    re.IGNORECASE,
)
_BINARY = Facts.unparsed("binary", is_text=False)
_Batch = dict[str, Callable[[], list[Arrays]]]

Report = Callable[[int, int], None]
"""Is told how many files have been read, and how many there are to read."""


class _File(NamedTuple):
    """A file to make a record of. `content` is None if it could not be read."""

    key: int
    name: str
    kind: str
    is_detailed: bool
    content: bytes | None


class FileRecords:
    """The records of a snapshot's files. A record's documents are the file's passages; a binary has none.

    The views are `terms`, `uses` (the words of its imports and references) and, for a detailed file,
    `names` and `phrases`. That also has the columns `name` (a key) and `parent` (how many passages back).
    """

    def __init__(self, snapshot: Snapshot, cache: Cache, cores: int, report: Report) -> None:
        self._snapshot, self._cores, self._report = snapshot, cores, report
        self.shelf = Shelf(cache, f"files{BUILDER_VERSION}.{terms.VERSION}-{digest_of(snapshot.family)}")

    def of(self, files: Sequence[str], detailed: Sequence[bool]) -> Selection:
        entries = self._snapshot.files
        names = [
            f"{entries[file].blob} {entries[file].kind} {'+' if is_detailed else '-'}{file}"
            for file, is_detailed in zip(files, detailed, strict=True)
        ]
        keys = keys_of(names).copy()
        found = self.shelf.select(keys)
        if not (lacking := np.flatnonzero(found.homes < 0).tolist()):
            return found
        unreadable = []

        def read() -> Iterator[_File]:
            for done, number in enumerate(lacking):
                self._report(done, len(lacking))
                file, kind = files[number], entries[files[number]].kind
                content = self._snapshot.read(file) if kind == "file" and not _by_name(file) else b""
                if content is None:  # It gets another key, as the content may be there next time.
                    keys[number] = key_of(f"missing {file}")
                    unreadable.append(_File(int(keys[number]), file, kind, False, None))
                else:
                    yield _File(int(keys[number]), file, kind, detailed[number], content)

        self.shelf.add(_results(_batches(read()), min(self._cores, len(lacking) // FILES_PER_PROCESS)))
        stored = self.shelf.select(np.array([each.key for each in unreadable], np.int64)).homes >= 0
        self.shelf.add(_segments([each for each, known in zip(unreadable, stored, strict=True) if not known]))
        return self.shelf.select(keys)


def _batches(files: Iterable[_File]) -> Iterator[_Batch]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += len(file.content or b"")
        if size >= _BATCH_BYTES:
            yield {"": partial(_segments, batch)}
            batch, size = [], 0
    yield {"": partial(_segments, batch)}


def _results(batches: Iterator[_Batch], processes: int) -> Iterator[Arrays]:
    if processes < 2:
        return (segment for batch in batches for segment in batch[""]())
    from searchbench.core.workers.spread import spread

    return (segment for results in spread(batches, processes) for segment in results[""])


def _segments(files: Iterable[_File]) -> list[Arrays]:
    return segments_of(map(_record, files))


def _by_name(file: str) -> Facts | None:
    """The facts of a file that need not be read."""
    if _BINARY_NAME.search(file):
        return _BINARY
    return Facts.unparsed() if is_data(file) and not language_of(file) else None


def _record(file: _File) -> Record:
    text = None
    if file.kind != "file":
        facts = Facts.unparsed(f"a {file.kind}, not followed", is_text=False)
    elif file.content is None:
        facts = Facts.unparsed("its content is missing from the store")
    elif known := _by_name(file.name):
        facts = known
    else:
        text = decode(file.content)
        facts = _BINARY if text is None else _facts(file.name, text, len(file.content))
    if text is None or facts.problem:
        return Record(file.key, facts.encoded, int(facts.is_text))
    definitions = facts.definitions[: MOST_DOCUMENTS - 1]
    texts = _passage_texts(text if language_of(file.name) else text[:MAX_PLAIN_CHARACTERS], definitions)
    views = {"terms": list(map(terms.term_hashes, texts)), "uses": [word_hashes(facts.used_words())]}
    columns = {}
    if file.is_detailed:
        names = ["", *(each.name.rpartition(".")[2] for each in definitions)]
        views |= {
            "names": list(map(terms.term_hashes, names)),
            "phrases": list(map(terms.phrase_hashes, texts)),
        }
        columns = {"name": [0, *keys_of(names[1:]).tolist()], "parent": [0, *_steps_to_parents(definitions)]}
    return Record(file.key, facts.encoded, len(texts), views, columns)


def word_hashes(words: Iterable[str]) -> terms.Hashes:
    return np.array([zlib.crc32(word.encode()) for word in words], np.uint32)


def _steps_to_parents(definitions: list[Definition]) -> Iterator[int]:
    seen: dict[str, int] = {}
    for number, definition in enumerate(definitions):
        seen[definition.name] = number
        yield number - seen.get(definition.name.rpartition(".")[0], number)


def _facts(file: str, text: str, size: int) -> Facts:
    language = language_of(file)
    if text.startswith("version https://git-lfs.github.com/spec/"):
        return Facts.unparsed("a Git LFS pointer")
    if size > (MAX_PARSED_BYTES if language else MAX_FILE_BYTES):
        return Facts.unparsed("too large")
    if language is None:
        return Facts.unparsed()
    if len(text) > 5000 and len(text) > MINIFIED_LINE_LENGTH * (text.count("\n") + 1):
        return Facts.unparsed("minified")
    # Imported here, as a search of a snapshot that is in the cache needs no parser.
    from searchbench.index.extract import extract

    return extract(text, language)


def passage_of_lines(definitions: list[Definition], length: int) -> Ints:
    """For each line, 0 outside any definition, else the number from 1 of the innermost one."""
    owners = np.zeros(length, dtype=np.int64)
    for number, definition in enumerate(definitions[: MOST_DOCUMENTS - 1], 1):
        owners[definition.start - 1 : definition.end] = number
    return owners


def _passage_texts(text: str, definitions: list[Definition]) -> list[str]:
    if not definitions:
        return [text]
    lines = split_lines(text)
    owners = passage_of_lines(definitions, len(lines))
    starts = np.flatnonzero(np.diff(owners, prepend=-1)).tolist()
    passages: list[list[str]] = [[] for _ in range(len(definitions) + 1)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        passages[owners[start]] += lines[start:end]
    return [" ".join(passage) for passage in passages]
