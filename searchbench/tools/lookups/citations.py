"""The `path:line` citations in a prose answer, checked against what the trace shows was read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from searchbench.core.task import Lines
from searchbench.core.trace import Sighting
from searchbench.index.index import Index
from searchbench.tools.lookups.places import file_names

_CODE_FENCE = re.compile(r"^ *(```+|~~~+).*?(?:^ *\1|\Z)", re.DOTALL | re.MULTILINE)
_LINES = r":(?P<first>\d{1,7})(?:[-–](?P<last>\d{1,7}))?"
CITATION = re.compile(
    rf"(?P<tick>`)?(?<![\w./:@-])(?P<path>(?(tick)[^`\n]{{1,300}}?|[\w./:@+-]{{1,300}}?)){_LINES}(?(tick)`|(?!\d))"
)
_LOOKS_LIKE_A_FILE = re.compile(r"(?!.*://)\S*[^\W\d]\w*\.[A-Za-z]\w{0,5}")


@dataclass(frozen=True)
class Citation:
    """`text` is as the answer has it. It is `read` if a tool showed any of its lines."""

    text: str
    path: str
    lines: Lines
    status: Literal["read", "never read", "no such file"]
    url: str | None = None


def citations_in(answer: str, index: Index, sightings: Iterable[Sighting]) -> list[Citation]:
    shown: dict[str, list[Lines]] = {}
    for seen in sightings:
        shown.setdefault(seen.path, []).extend(seen.lines)
    names, found = file_names(index), {}
    for match in CITATION.finditer(_CODE_FENCE.sub("", answer)):
        path, first = _file_meant(names.file(match["path"]), index), int(match["first"])
        last = max(int(match["last"] or first), first)
        if path in index.facts:
            is_read = any(start <= last and first <= end for start, end in shown.get(path, ()))
            found[match[0]] = Citation(match[0], path, (first, last), "read" if is_read else "never read")
        elif _LOOKS_LIKE_A_FILE.fullmatch(match["path"]):
            found[match[0]] = Citation(match[0], path, (first, last), "no such file")
    return list(found.values())


def _file_meant(path: str, index: Index) -> str:
    """Complete a shortened path, if only one file ends with it."""
    endings = [] if path in index.facts else [f for f in index.files if f.endswith((f"/{path}", f":{path}"))]
    return endings[0] if len(endings) == 1 else path
