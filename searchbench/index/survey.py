"""The facts of every file in a snapshot: from the cache where it has them, else by parsing."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from searchbench.core.roles import is_data
from searchbench.core.text import decode
from searchbench.index import extract
from searchbench.index.cache import Cache
from searchbench.index.facts import Facts
from searchbench.index.languages import language_of
from searchbench.index.languages.language import Language
from searchbench.snapshots.snapshot import MAX_FILE_BYTES, Snapshot

MAX_PARSED_BYTES = 2 << 20
MINIFIED_LINE_LENGTH = 300

MISSING = Facts.unparsed("its content is missing from the store")
_PLAIN = Facts.unparsed()
_BINARY = Facts.unparsed("binary", is_text=False)
_LINKS = {kind: Facts.unparsed(f"a {kind}, not followed", is_text=False) for kind in ("symlink", "submodule")}
_BINARY_NAME = re.compile(
    r"\.(png|jpe?g|gif|ico|webp|bmp|tiff?|pdf|mo|gz|bz2|xz|zst|zip|jar|whl|class|so|dll|exe|pyc"
    r"|npy|npz|fits|dcm|ttf|otf|eot|woff2?|mp[34]|wav|ogg|sqlite3?)$",
    re.IGNORECASE,
)
_FILES_PER_WRITE = 500


def derive(
    files: Sequence[str],
    snapshot: Snapshot,
    cache: Cache,
    shelf: str,
    make: Callable[[str, bytes], bytes],
    threads: int = 1,
) -> dict[str, bytes]:
    """`make(file, content)` for each file, cached by blob. A file that cannot be read is left out."""
    entries = snapshot.files
    values = cache.get_many(shelf, (entries[file].blob for file in files))
    pending = list({entries[file].blob: file for file in files if entries[file].blob not in values}.items())

    def made(file: str) -> bytes | None:
        content = snapshot.read(file)
        return None if content is None else make(file, content)

    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(pending), _FILES_PER_WRITE):
            batch = dict(pending[start : start + _FILES_PER_WRITE])
            results = pool.map(made, batch.values()) if threads > 1 else map(made, batch.values())
            fresh = {blob: value for blob, value in zip(batch, results, strict=True) if value is not None}
            cache.put_many(shelf, fresh)
            values.update(fresh)
    return {file: values[entries[file].blob] for file in files if entries[file].blob in values}


def facts_shelf(language: Language | None) -> str:
    return f"facts{extract.VERSION}-{language.fingerprint if language else 'text'}"


def survey(snapshot: Snapshot, cache: Cache, threads: int) -> dict[str, Facts]:
    facts: dict[str, Facts] = {}
    to_read: dict[Language | None, list[str]] = defaultdict(list)
    for file, entry in sorted(snapshot.files.items()):
        if entry.kind != "file":
            facts[file] = _LINKS[entry.kind]
        elif language := language_of(file):
            facts[file] = MISSING
            to_read[language].append(file)
        elif _BINARY_NAME.search(file):
            facts[file] = _BINARY
        elif is_data(file):
            facts[file] = _PLAIN
        else:
            facts[file] = MISSING
            to_read[None].append(file)
    for language, files in to_read.items():
        encoded = derive(files, snapshot, cache, facts_shelf(language), _read_facts, threads)
        facts.update({file: Facts(value) for file, value in encoded.items()})
    return facts


def _read_facts(file: str, content: bytes) -> bytes:
    text, language = decode(content), language_of(file)
    if text is None:
        return _BINARY.encoded
    if text.startswith("version https://git-lfs.github.com/spec/"):
        return Facts.unparsed("a Git LFS pointer").encoded
    if len(content) > (MAX_PARSED_BYTES if language else MAX_FILE_BYTES):
        return Facts.unparsed("too large").encoded
    if len(text) > 5000 and len(text) > MINIFIED_LINE_LENGTH * (text.count("\n") + 1) and language:
        return Facts.unparsed("minified").encoded
    return (extract.extract(text, language) if language else _PLAIN).encoded
