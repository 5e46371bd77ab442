"""The files that a shell pipeline's output lists, shows or opens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from searchbench.core.task import Lines
from searchbench.sightings.lines import END, located, numbered, picked
from searchbench.sightings.listings import (
    is_complaint,
    read_folders,
    read_hits,
    read_mentions,
    read_tree,
)
from searchbench.sightings.output import CUT, Output
from searchbench.sightings.programs import Invocation, invocation
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.viewers import (
    VIEWERS,
    numbers_lines,
    printed_lines,
    script_and_files,
    viewed_paths,
)
from searchbench.sightings.workspace import absolute

SEARCHES = ("grep", "rg")

_FILTERS = frozenset((*VIEWERS, *SEARCHES, "tee", "cut", "sort", "uniq", "tr", "fold", "expand", "column"))
_NO_LINES = ("l", "L", "c", "count", "files", "files-with-matches", "files-without-match")
_FILE_HEADING = re.compile(r"==> (.+) <==")


@dataclass(frozen=True)
class Printed:
    """A pipeline's programs and its output. Unless it `is_alone`, other commands printed into that too."""

    programs: Sequence[Invocation]
    source: str | None
    output: Output
    is_alone: bool
    folder: str


def read_printed(printed: Printed, findings: SightingSet) -> None:
    first, *rest = printed.programs
    folder = absolute(first.folder, printed.folder)
    output, workspace = printed.output, findings.workspace
    searches = [called for called in map(_delegated, printed.programs) if called.program in SEARCHES]
    is_filtered = all(called.program in _FILTERS for called in rest)
    if output.is_blank:
        return
    if first.program in VIEWERS and is_filtered and (words := viewed_paths(first) or [printed.source or ""]):
        paths = [path for word in words if word for path in workspace.expand(word, folder)]
        if paths or first.program != "git show":
            _read_viewed(printed, paths, workspace.root if first.program == "git show" else folder, findings)
            return
    if first.program in SEARCHES and (path := _only_file(first, printed, findings)):
        if is_filtered:
            _read_matches(
                printed, first, workspace.file(path, folder), findings, first.has("n", "line-number")
            )
    elif first.program == "ls" and is_filtered:
        has_headings = not (first.has("R") and (searches or any(c.program != "head" for c in rest)))
        if not printed.is_alone and not workspace.snapshot:
            output = Output([line for line in output.lines if " " not in line or line.startswith("-r")])
        read_folders(output, first.operands, folder, findings, has_headings=has_headings)
    elif first.program == "tree" and not searches:
        read_tree(output, folder, findings)
    elif first.program in (*SEARCHES, "find") and (is_filtered or searches):
        read_hits(output, folder, findings, counts=any(search.has("c", "count") for search in searches))
    elif first.program not in ("echo", "printf"):
        read_mentions(output, folder, findings)


def _delegated(called: Invocation) -> Invocation:
    """The program that xargs or find runs."""
    if called.program == "xargs":
        return invocation(called.operands)
    if called.program == "find" and "-exec" in called.arguments:
        return invocation(called.arguments[called.arguments.index("-exec") + 1 :])
    return called


def _only_file(search: Invocation, printed: Printed, findings: SightingSet) -> str | None:
    """A search of one file prints no path."""
    words = script_and_files(search)[1] or [printed.source or "."]
    paths = [path for word in words for path in findings.workspace.expand(word, printed.folder)]
    if len(paths) != 1 or search.has("H", "with-filename", *_NO_LINES[:2], *_NO_LINES[4:]) or "*" in paths[0]:
        return None
    descends = search.program == "rg" or search.has("r", "R", "recursive")
    return paths[0] if not descends or findings.workspace.mentioned_file(paths[0], printed.folder) else None


def _read_matches(
    printed: Printed, search: Invocation, file: str | None, findings: SightingSet, is_numbered: bool
) -> None:
    if file is None or search.has("q", "quiet", *_NO_LINES):
        return
    lines = [line for line in printed.output.lines if line.strip() and line != CUT]
    lines = [line for line in lines if not (line.startswith(("grep: ", "rg: ")) or is_complaint(line[:200]))]
    if not printed.is_alone and not search.has("v"):
        lines = _own_matches(lines, search)
    if ranges := numbered(lines) if is_numbered else []:
        findings.add(file, "shown", ranges)
    elif lines and not is_numbered:
        shown = printed.output.lines if printed.is_alone else lines
        findings.add(file, "shown", located(findings.workspace.content(file), shown))


def _own_matches(lines: list[str], search: Invocation) -> list[str]:
    """Out of shared output, the lines with a word of the pattern, and their context.

    The pattern itself is never run: it is a stranger's, in another dialect.
    """
    branches = re.split(r"\\?\||\n", re.sub(r"\\[a-zA-Z]|\[[^\]]{0,99}\]", " ", script_and_files(search)[0]))
    words = [max(re.findall(r"\w+", branch.lower()), key=len, default="") for branch in branches]
    has_context = search.has("A", "B", "C", "context", "after-context", "before-context")
    matches = {line for line in lines if any(word in line.lower() for word in words)}
    return [
        line for line in lines if line in matches or (matches and has_context and re.match(r"\d+-", line))
    ]


def _read_viewed(printed: Printed, paths: list[str], folder: str, findings: SightingSet) -> None:
    workspace, output = findings.workspace, printed.output
    complaints = [line for line in output.lines if is_complaint(line)] if ": " in output.text else []
    readable = [path for path in paths if not any(re.search(_blaming(path), line) for line in complaints)]
    files = [workspace.file(path, folder) for path in readable]
    if search := next((called for called in printed.programs if called.program in SEARCHES), None):
        is_numbered = numbers_lines(printed.programs[0]) or (
            search.has("n") and [called.program for called in printed.programs[:2]] == ["cat", search.program]
        )
        if len(files) == 1:
            _read_matches(printed, search, files[0], findings, is_numbered)
        return
    if any("*" in path for path in paths):
        files += [workspace.file(m[1], folder) for m in map(_FILE_HEADING.fullmatch, output.lines) if m]
    for file in filter(None, files):
        findings.add(file, "opened", _viewed_lines(printed, file, len(paths) == 1, findings))


def _blaming(path: str) -> str:
    return rf"^\S+: .*(?<![\w./-]){re.escape(path)}(?![\w./-])"


def _viewed_lines(printed: Printed, file: str, is_only_file: bool, findings: SightingSet) -> list[Lines]:
    output, is_alone = printed.output, printed.is_alone and is_only_file
    if is_alone and numbers_lines(printed.programs[0]):
        return numbered(output.lines)
    ranges: list[Lines] | None = [(1, END)]
    for called in printed.programs:
        picks = printed_lines(called)
        ranges = None if ranges is None or picks is None else picked(ranges, picks)
    if is_alone and ranges is not None:
        ranges = picked(ranges, [(1, output.uncut_length)])
        return ranges + (located(findings.workspace.content(file), output.lines) if output.is_cut else [])
    content = findings.workspace.content(file)
    if ranges is None or output.is_cut or not is_only_file:
        return located(content, output.lines)
    if content:
        return [(first, min(last, len(content))) for first, last in ranges]
    return [(first, last) for first, last in ranges if last < END]
