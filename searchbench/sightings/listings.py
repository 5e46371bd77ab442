"""Finds paths in output: search hits, folder listings, diffs and plain mentions."""

import posixpath
import re
from collections.abc import Sequence

from searchbench.sightings.lines import find_lines
from searchbench.sightings.output import CUT, Output
from searchbench.sightings.workspace import SightingSet, absolute, looks_like_file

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


def read_hits(output: Output, folder: str, sighted: SightingSet, *, counts: bool = False) -> None:
    """Reads `path:12:text`, `path:text`, `path-12-context`, a path alone, or a path above numbered hits.

    With `counts` the rows are `path:count`.
    """
    workspace = sighted.workspace
    heads = {line.partition(":")[0] for line in output.lines}
    heading = None
    unnumbered: dict[str, list[str]] = {}
    for line in output.lines:
        if number := _HIT_NUMBER.match(line):
            sighted.add(heading, "shown", [(int(number[1]),) * 2])
            continue
        path, rest = _split_hit(line, heads)
        file = workspace.mentioned_file(path, folder)
        number = _HIT_NUMBER.match(rest)
        # Code such as `self.name:` has the shape of a hit in a file of this folder.
        is_doubtful = bool(rest) and not (workspace.snapshot or number or "/" in path)
        if file is None or is_doubtful or (counts and rest == "0"):
            heading = heading if line == "--" else None
        elif counts or not rest or re.fullmatch(r"\d+-\d+", rest):
            sighted.add(heading := file, "listed")
        elif number or not is_path_error(rest):
            sighted.add(file, "shown", [(int(number[1]),) * 2] if number else ())
            if not number:
                unnumbered.setdefault(file, []).append(rest)
    for file, lines in unnumbered.items():
        sighted.add(file, "shown", find_lines(workspace.content(file), lines))


def _split_hit(line: str, heads: set[str]) -> tuple[str, str]:
    path, _, rest = line.partition(":")
    for dash in re.finditer("-", path[:300]):
        if (start := path[: dash.start()]) in heads and looks_like_file(start):
            return start, line[dash.end() :] or " "
    return path.strip().removeprefix("File: "), rest


def read_mentions(output: Output, folder: str, sighted: SightingSet) -> None:
    """Reads any path in any output, and a diff's hunks. A bare name counts only at the start of a line."""
    workspace = sighted.workspace
    in_diff = None
    for line in output.lines:
        if header := _DIFF_FILE.match(line):
            sighted.add(in_diff := workspace.mentioned_file(header[1], workspace.root), "listed")
        elif hunk := _HUNK.match(line):
            sighted.add(in_diff, "shown", [(int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1) - 1)])
        elif line.startswith(("diff --git ", "+++ ")) or (in_diff and line[:1] in "+- "):
            continue
        elif "/" in line and not is_path_error(line):
            for word in _WORD.findall(line):
                if "/" in word:
                    sighted.add(workspace.mentioned_file(word.rstrip("."), folder), "listed")
        elif workspace.snapshot and "." in (name := line.strip().partition(":")[0]):
            sighted.add(None if is_path_error(line) else workspace.file(name, folder), "listed")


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
                        workspace.mentioned_file(name.strip().rstrip("*@").strip("'"), base), "listed"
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
        sighted.add(sighted.workspace.mentioned_file(name, base), "listed")
        parents.append((depth, absolute(name, base)))
