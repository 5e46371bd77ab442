"""Reads each file of a snapshot into its facts and search terms, once for each content."""

import marshal
import re
from collections.abc import Callable, Container, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from searchbench.core.graph import Definition, Ints
from searchbench.core.roles import is_data
from searchbench.index import terms
from searchbench.index.bm25 import MOST_DOCUMENTS, encode_hashes
from searchbench.index.cache import Cache
from searchbench.index.facts import BUILDER_VERSION, Facts
from searchbench.index.languages import language_of
from searchbench.inputs.text import decode, split_lines
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Snapshot

MAX_PARSED_BYTES = 2 << 20
MAX_PLAIN_CHARACTERS = 100_000
MINIFIED_LINE_LENGTH = 300
FILES_PER_PROCESS = 400
"""Fewer files do not repay the start of a process."""

_SHELF = f"records{BUILDER_VERSION}.{terms.VERSION}"
_BATCH_BYTES = 1 << 19
_FILES_PER_WRITE = 1500
_BINARY_NAME = re.compile(
    r"\.(png|jpe?g|gif|ico|webp|bmp|tiff?|pdf|mo|gz|bz2|xz|zst|zip|jar|whl|class|so|dll|exe|pyc"
    r"|npy|npz|fits|dcm|ttf|otf|eot|woff2?|mp[34]|wav|ogg|sqlite3?)$",
    re.IGNORECASE,
)
_Batch = dict[str, Callable[[], bytes]]


class Record(NamedTuple):
    """A file's encoded facts, and the postings of its passages: their terms, names and phrases."""

    facts: bytes
    passages: int = 1
    terms: bytes = b""
    names: bytes = b""
    phrases: bytes = b""


MISSING = Record(Facts.unparsed("its content is missing from the store").encoded)
_BINARY = Record(Facts.unparsed("binary", is_text=False).encoded)


def records_of(snapshot: Snapshot, detailed: Container[str], cache: Cache, cores: int) -> dict[str, Record]:
    """A record for every entry, sorted. Only the `detailed` files get names and phrases."""
    records, keys = {}, {}
    for file, entry in sorted(snapshot.files.items()):
        if entry.kind != "file":
            records[file] = Record(Facts.unparsed(f"a {entry.kind}, not followed", is_text=False).encoded)
        elif _BINARY_NAME.search(file):
            records[file] = _BINARY
        elif is_data(file) and not language_of(file):
            records[file] = Record(Facts.unparsed().encoded)
        else:
            records[file], keys[file] = MISSING, f"{entry.blob} {file in detailed} {file}"
    values = cache.get_many(_SHELF, keys.values())
    pending = {file: key for file, key in keys.items() if key not in values}
    batches, processes = _batches(pending, detailed, snapshot), min(cores, len(pending) // FILES_PER_PROCESS)
    made = chain.from_iterable(results.items() for results in _results(batches, processes))
    while fresh := dict(islice(made, _FILES_PER_WRITE)):
        cache.put_many(_SHELF, fresh)
        values.update(fresh)
    return records | {
        file: Record(*marshal.loads(values[key])) for file, key in keys.items() if key in values
    }


def _batches(keys: dict[str, str], detailed: Container[str], snapshot: Snapshot) -> Iterator[_Batch]:
    batch: _Batch = {}
    size = 0
    for file, key in keys.items():
        if (content := snapshot.read(file)) is not None:
            batch[key] = partial(_encoded_record, file, content, file in detailed)
            size += len(content)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _results(batches: Iterator[_Batch], processes: int) -> Iterator[dict[str, bytes]]:
    if processes < 2:
        return ({key: make() for key, make in batch.items()} for batch in batches)
    from searchbench.core.workers.spread import spread

    return spread(batches, processes)


def _encoded_record(file: str, content: bytes, is_detailed: bool) -> bytes:
    text = decode(content)
    record = _BINARY if text is None else _record(file, text, _facts(file, text, len(content)), is_detailed)
    return marshal.dumps(tuple(record))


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


def _record(file: str, text: str, facts: Facts, is_detailed: bool) -> Record:
    if facts.problem:
        return Record(facts.encoded)
    definitions = facts.definitions
    texts = _passage_texts(text if language_of(file) else text[:MAX_PLAIN_CHARACTERS], definitions)
    views = [map(terms.term_hashes, texts)]
    if is_detailed:
        names = ["", *(each.name.rpartition(".")[2] for each in definitions[: MOST_DOCUMENTS - 1])]
        views += [map(terms.term_hashes, names), map(terms.phrase_hashes, texts)]
    return Record(facts.encoded, len(definitions) + 1, *(encode_hashes(list(view)) for view in views))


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
    passages: list[list[str]] = [[] for _ in range(min(len(definitions) + 1, MOST_DOCUMENTS))]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        passages[owners[start]] += lines[start:end]
    return [" ".join(passage) for passage in passages]
