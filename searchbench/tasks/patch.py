"""Which files and lines a unified diff changes, on its old side."""

import codecs
import re
from dataclasses import dataclass, field

from searchbench.core.task import Lines

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_GIT_HEADER = re.compile(rf"diff --git ({_QUOTED}|.+?) ({_QUOTED}|b/.+|\S+)$")


@dataclass
class FileChange:
    """`old` is None for an added file and `new` for a deleted one.

    `lines` are old lines that were removed or replaced; `(n, n)` is also an insertion after line n.
    """

    old: str | None
    new: str | None
    lines: list[Lines] = field(default_factory=list)


def read_patch(patch: str) -> list[FileChange]:
    """Reads git and plain diffs. Hand-made patches often miscount their hunks, so headers also end one."""
    changes: list[FileChange] = []
    lines = patch.replace("\r\n", "\n").split("\n")
    awaiting_names = False
    number = 0
    while number < len(lines):
        line = lines[number]
        if line.startswith("diff --git "):
            changes.append(FileChange(*_git_names(line)))
            awaiting_names = True
        elif _names_file(lines, number):
            named = FileChange(_name(line[4:], "a/"), _name(lines[number + 1][4:], "b/"))
            changes[len(changes) - awaiting_names :] = [named]
            awaiting_names = False
            number += 1
        elif changes and (hunk := _HUNK.match(line)):
            number = _read_hunk(lines, number + 1, hunk, changes[-1].lines) - 1
            awaiting_names = False
        elif awaiting_names:
            _read_git_header(line, changes[-1])
        number += 1
    return changes


def _names_file(lines: list[str], number: int) -> bool:
    return lines[number].startswith("--- ") and "".join(lines[number + 1 : number + 2]).startswith("+++ ")


def _read_git_header(line: str, change: FileChange) -> None:
    if line.startswith(("new file mode", "copy from ")):
        change.old = None
    elif line.startswith("deleted file mode"):
        change.new = None
    elif line.startswith("rename from "):
        change.old = _name(line.removeprefix("rename from "), "")
    elif line.startswith("rename to "):
        change.new = _name(line.removeprefix("rename to "), "")


def _git_names(line: str) -> tuple[str | None, str | None]:
    both = line.removeprefix("diff --git ")
    first, second = both[: len(both) // 2], both[len(both) // 2 + 1 :]
    if first[2:] != second[2:] and (match := _GIT_HEADER.match(line)):
        first, second = match.groups()
    return _name(first, "a/"), _name(second, "b/")


def _name(text: str, prefix: str) -> str | None:
    name = text.partition("\t")[0]
    if re.fullmatch(_QUOTED, name):
        escaped = re.compile(rb'\\([0-3][0-7]{2}|[abfnrtv"\\])')
        raw = escaped.sub(
            lambda match: codecs.decode(match[0], "unicode_escape").encode("latin-1"),
            name[1:-1].encode(errors="replace"),
        )
        name = raw.decode(errors="replace")
    return None if name == "/dev/null" else name.removeprefix(prefix)


def _read_hunk(lines: list[str], number: int, hunk: re.Match[str], changed: list[Lines]) -> int:
    """Add the hunk's changed lines, and return the position after it."""
    old_left, new_left = int(hunk[2] or 1), int(hunk[3] or 1)
    old_line = int(hunk[1]) + (old_left == 0)
    previous = " "
    while number < len(lines):
        mark = lines[number][:1] or " "
        used_up = old_left <= 0 and new_left <= 0
        hunk_follows = "".join(lines[number + 2 : number + 3]).startswith("@@")
        if mark not in " +-\\" or (_names_file(lines, number) and (used_up or hunk_follows)):
            break
        if used_up and lines[number] == "-- ":
            break
        if mark == "-":
            if previous == " " or not changed:
                changed.append((old_line, old_line))
            else:
                start = changed[-1][0] if previous == "-" else old_line
                changed[-1] = (start, old_line)
            previous = "-"
        elif mark == "+" and previous == " ":
            changed.append((max(old_line - 1, 1),) * 2)
            previous = "+"
        elif mark == " ":
            previous = " "
        old_line += mark in " -"
        old_left -= mark in " -"
        new_left -= mark in " +"
        number += 1
    return number
