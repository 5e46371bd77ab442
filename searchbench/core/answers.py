"""Answers as models and other tools write them: a list of paths, or a reply that ends in one."""

import json
import re
from collections.abc import Iterable

from searchbench.core.paths import FileNames
from searchbench.core.trace import Answer, Location

_FILES_KEY = re.compile(r'"files"\s*:\s*(?=\[)')
_PATH_KEYS = ("path", "file", "file_path", "filename")
_DEFINITION_KEYS = ("definition", "function", "symbol")
_LISTS_TRIED = 20


def files_in_reply(reply: str) -> list[str] | None:
    """The last well-formed `"files": [...]` of a reply, as written. Prose or a code fence may follow it."""
    for key in list(_FILES_KEY.finditer(reply))[: -_LISTS_TRIED - 1 : -1]:
        try:
            return [written_place(item) for item in json.JSONDecoder().raw_decode(reply, key.end())[0]]
        except (ValueError, RecursionError):
            continue
    return None


def written_place(item: object) -> str:
    """A path, or an object with `path` and perhaps `repo`, `definition` and `lines`. Raises ValueError."""
    if isinstance(item, dict) and isinstance(path := _first(item, _PATH_KEYS), str):
        lines = item.get("lines") or item.get("line")
        span = "-".join(map(str, lines[:2])) if isinstance(lines, list) else lines
        parts = (item.get("repo"), path, _first(item, _DEFINITION_KEYS), span)
        item = ":".join(str(part) for part in parts if part)
    if not isinstance(item, str):
        raise ValueError(f"expected a path, found {item!r:.60}")
    # JSON can spell half of a surrogate pair, which cannot be written out again.
    return item.encode(errors="replace").decode()


def _first(item: dict[object, object], keys: tuple[str, ...]) -> object:
    return next((item[key] for key in keys if item.get(key)), None)


def answer_naming(written: Iterable[str], names: FileNames) -> Answer:
    """The files in the order given, each once, with the definitions and lines that the paths carry."""
    places = [place for text in written if (place := names.location(text)).path]
    return Answer(tuple(place.path for place in places), locations=narrower_than_files(places))


def narrower_than_files(places: Iterable[Location]) -> tuple[Location, ...]:
    return tuple(dict.fromkeys(place for place in places if place.definition or place.lines))


def answer_in_reply(reply: str, names: FileNames) -> Answer | None:
    """None if the reply holds no list of files. An empty list is an answer that names nothing."""
    written = files_in_reply(reply)
    return None if written is None else answer_naming(written, names)
