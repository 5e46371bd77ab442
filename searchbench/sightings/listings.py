"""Finds paths in output: search hits, folder listings, diffs and plain mentions."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from searchbench.sightings.output import CUT, Output
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.workspace import absolute, looks_like_file

Rows = Literal["lines", "names", "counts"]
"""What a search prints for a file: its matching lines, its path alone, or `path:count`."""

_RANGE = re.compile(r"\d+-\d+(?: |$)")
_REVISION = re.compile(r"^(?:HEAD[~^\d]*|[0-9a-f]{7,40}|main|master):")
_LONGEST_MENTION = 300
_HIT_NUMBER = re.compile(r"\s*(?:Line |L)?(\d{1,8})[:-]")
_WORD = re.compile(r"[\w.@+~/-]++")
_PATH_ERROR = re.compile(
    r"No such file or directory|Is a directory|Not a directory|Permission denied|command not found"
    r"|: cannot (?:open|access|stat)|: can't (?:open|read)|^fatal: |^No (?:matches|files) found"
)
_LONG_ROW = re.compile(r"([-dl])[-rwxsStT]{9}\S*(?:\s+\S+){7}\s(.+?)(?: -> .*)?")
_BRANCHES = "│├└─|`- \xa0"
_DIFF_FILE = re.compile(r"--- (?:a/)?([^\t]+)")
_HUNK = re.compile(r"@@ -(\d{1,8})(?:,(\d{1,8}))? ")


def is_path_error(line: str) -> bool:
    """Whether the line is an error message about a path."""
    return _PATH_ERROR.search(line) is not None


def read_hits(
    output: Output, folder: str, sighted: SightingSet, rows: Rows = "lines", *, is_all_hits: bool = False
) -> list[str]:
    """Reads `path:12:text`, `path:text`, `path-12-context`, a path alone, or a path above its hits.

    `is_all_hits` says that nothing else is mixed into the output. Returns the lines that were no hits.
    """
    workspace = sighted.workspace
    heads = {_REVISION.sub("", line).partition(":")[0] for line in output.lines}
    heading, hits, others = None, _UnnumberedHits(), []
    below_heading: dict[str, list[str]] = {}
    for line in output.lines:
        if heading and (number := _HIT_NUMBER.match(line)):
            sighted.add(heading, "shown", [(int(number[1]),) * 2], [line])
            continue
        path, mark, rest = _split_hit(_REVISION.sub("", line), heads)
        file = workspace.mentioned_file(path, folder)
        number = _HIT_NUMBER.match(rest)
        # Code such as `self.name:` has the shape of a hit in a file of this folder.
        is_doubtful = bool(rest) and not (workspace.snapshot or is_all_hits or number or "/" in path)
        is_error = not number and mark == ":" and is_path_error(rest) and not is_all_hits
        if file is None or is_doubtful or is_error or (rows == "counts" and rest == "0"):
            hits.end_run()
            others.append(line)
            if heading and workspace.snapshot and line != CUT:
                below_heading.setdefault(heading, []).append(line)
            heading = heading if line == "--" or (heading in below_heading and line != CUT) else None
        elif rows != "lines" or (mark == ":" and _RANGE.match(rest)) or not (rest or hits.is_in(file, mark)):
            sighted.add(file, "listed", printed=[line])
            heading = file if rows == "lines" else None
        elif number:
            sighted.add(file, "shown", [(int(number[1]),) * 2], [line])
        else:
            sighted.add(file, "shown", printed=[line])
            hits.add(file, rest, is_context=mark == "-")
    for file, texts in hits.texts.items():
        sighted.add_unnumbered(file, texts, (), hits.longest_run[file])
    for file, texts in below_heading.items():
        if any(texts):
            sighted.add_if_quoted(file, "shown", texts)
    return others


class _UnnumberedHits:
    """Each file's hits. Lines are known to be consecutive only in a run that has context lines."""

    def __init__(self) -> None:
        self.texts: dict[str, list[str]] = {}
        self.longest_run: Counter[str] = Counter()
        self.end_run()

    def end_run(self) -> None:
        self._file, self._length, self._has_context = "", 0, False

    def is_in(self, file: str, mark: str) -> bool:
        """Whether a path with nothing after its mark is an empty line of the file."""
        return mark == "-" or (mark == ":" and file == self._file)

    def add(self, file: str, text: str, is_context: bool) -> None:
        if file != self._file:
            self.end_run()
            self.texts.setdefault(file, []).append(CUT)
        self.texts[file].append(text)
        self._file, self._length, self._has_context = file, self._length + 1, self._has_context or is_context
        self.longest_run[file] = max(self.longest_run[file], self._length * self._has_context)


def _split_hit(line: str, heads: set[str]) -> tuple[str, str, str]:
    """Returns the path, the mark after it (`:` for a match, `-` for context), and the rest."""
    path, mark, rest = line.partition(":")
    if path == "File":
        return rest.strip(), "", ""
    for dash in re.finditer("-", path[:300]):
        start, after = path[: dash.start()], line[dash.end() :]
        is_whole = start in heads or (re.match(r"\d+-", after) and not looks_like_file(path))
        if is_whole and looks_like_file(start):
            return start, "-", after
    return path.strip(), mark, rest


def read_mentions(output: Output, folder: str, sighted: SightingSet) -> None:
    """Reads any path in any output, and a diff's hunks. A bare name counts only at the start of a line."""
    workspace = sighted.workspace
    in_diff, number, end = None, 0, 0
    for line in output.lines:
        # A long line, such as one of JSON, is about more than the files that it names.
        printed = [line] if len(line) < _LONGEST_MENTION else []
        if number < end and line[:1] in "- ":
            sighted.add(in_diff, "shown", [(number, number)], [line])
            number += 1
        elif header := _DIFF_FILE.match(line):
            in_diff = workspace.mentioned_file(header[1], workspace.root)
            sighted.add(in_diff, "listed", printed=[line])
        elif hunk := _HUNK.match(line):
            number, end = int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1)
            sighted.add(in_diff, "shown", printed=[line])
        elif line.startswith(("diff --git ", "+++ ")) or line == CUT:
            end = 0
        elif in_diff and line[:1] in "+- ":
            sighted.add(in_diff, "listed", printed=[line])
        elif "/" in line and not is_path_error(line):
            for word in _WORD.findall(line):
                if "/" in word:
                    sighted.add(workspace.mentioned_file(word.rstrip("."), folder), "listed", printed=printed)
        elif workspace.snapshot and "." in (name := line.strip().partition(":")[0]):
            sighted.add(None if is_path_error(line) else workspace.file(name, folder), "listed", (), printed)


def read_folders(
    output: Output, operands: Sequence[str], folder: str, sighted: SightingSet, *, has_headings: bool = True
) -> None:
    """Reads the output of `ls`. A bare name belongs to the last heading, and is skipped if that was cut."""
    workspace = sighted.workspace
    is_one_folder = len(operands) == 1 and not re.search(r"[*?]", posixpath.basename(operands[0]))
    is_one_folder = is_one_folder and not workspace.mentioned_file(operands[0], folder)
    current = (absolute(operands[0], folder) if is_one_folder else folder) if has_headings else None
    is_nested = False
    for line in output.lines:
        if line == CUT:
            current = None if is_nested else current
        elif line.endswith(":") and " " not in line:
            current, is_nested = absolute(line[:-1], folder) if has_headings else None, True
        elif not is_path_error(line):
            row = _LONG_ROW.fullmatch(line)
            for name in ([row[2]] if row[1] != "d" else []) if row else re.split(r"\t|  +", line):
                if base := folder if "/" in name else current:
                    sighted.add(
                        workspace.mentioned_file(name.strip().rstrip("*@").strip("'"), base),
                        "listed",
                        printed=[line],
                    )


def read_tree(output: Output, folder: str, sighted: SightingSet) -> None:
    """Reads the output of `tree`: each name belongs to the nearest line above it that is indented less."""
    parents = [(-1, folder)]
    for line in output.lines:
        if line == CUT:
            return
        name = line.lstrip(_BRANCHES)
        depth = len(line) - len(name)
        while parents[-1][0] >= depth:
            parents.pop()
        base = folder if name.startswith("./") else parents[-1][1]
        sighted.add(sighted.workspace.mentioned_file(name, base), "listed", printed=[line])
        parents.append((depth, absolute(name, base)))
