"""The facts of every file in a snapshot: from the cache where it has them, else by parsing."""

import re
from collections import defaultdict
from functools import partial

from searchbench.core.roles import is_data
from searchbench.index.cache import Cache
from searchbench.index.deriving import derive
from searchbench.index.facts import BUILDER_VERSION, Facts
from searchbench.index.languages import language_of
from searchbench.index.languages.language import Language
from searchbench.inputs.text import decode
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


def facts_shelf(language: Language | None) -> str:
    return f"facts{BUILDER_VERSION}{language.suffixes[0] if language else ''}"


def survey(snapshot: Snapshot, cache: Cache, cores: int) -> dict[str, Facts]:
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
        encoded = derive(
            files, snapshot, cache, facts_shelf(language), lambda f: partial(_read_facts, f), cores
        )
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
    if language is None:
        return _PLAIN.encoded
    # Imported here, as a search of a snapshot that is in the cache needs no parser.
    from searchbench.index.extract import extract

    return extract(text, language).encoded
