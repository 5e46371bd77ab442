"""Finds the files that a shell pipeline's output lists, shows or opens."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from searchbench.core.task import Lines
from searchbench.sightings.lines import END, find_lines, line_numbers, select_lines
from searchbench.sightings.listings import (
    is_path_error,
    read_folders,
    read_hits,
    read_mentions,
    read_tree,
)
from searchbench.sightings.output import CUT, Output
from searchbench.sightings.programs import (
    VIEWERS,
    Invocation,
    invocation,
    numbers_lines,
    printed_lines,
    script_and_files,
    viewed_paths,
)
from searchbench.sightings.workspace import SightingSet, absolute

SEARCHES = ("grep", "rg")

_FILTERS = frozenset((*VIEWERS, *SEARCHES, "tee", "cut", "sort", "uniq", "tr", "fold", "expand", "column"))
_NO_LINES = ("l", "L", "c", "count", "files", "files-with-matches", "files-without-match")
_FILE_HEADING = re.compile(r"==> (.+) <==")


@dataclass(frozen=True)
class PipelineOutput:
    """A pipeline's programs and its output. Unless it `is_alone`, other commands printed into that too."""

    programs: Sequence[Invocation]
    source: str | None
    output: Output
    is_alone: bool
    folder: str


def read_printed(printed: PipelineOutput, sighted: SightingSet) -> None:
    first, *rest = printed.programs
    folder = absolute(first.folder, printed.folder)
    output, workspace = printed.output, sighted.workspace
    searches = [called for called in map(_inner_program, printed.programs) if called.program in SEARCHES]
    is_filtered = all(called.program in _FILTERS for called in rest)
    if output.is_blank:
        return
    if first.program in VIEWERS and is_filtered and (words := viewed_paths(first) or [printed.source or ""]):
        paths = [path for word in words if word for path in workspace.expand(word, folder)]
        if paths or first.program != "git show":
            _read_viewed(printed, paths, workspace.root if first.program == "git show" else folder, sighted)
            return
    if first.program in SEARCHES and (path := _only_file(first, printed, sighted)):
        if is_filtered:
            _read_matches(
                printed, first, workspace.file(path, folder), sighted, first.has("n", "line-number")
            )
    elif first.program == "ls" and is_filtered:
        has_headings = not (first.has("R") and (searches or any(c.program != "head" for c in rest)))
        if not printed.is_alone and not workspace.snapshot:
            output = Output([line for line in output.lines if " " not in line or line.startswith("-r")])
        read_folders(output, first.operands, folder, sighted, has_headings=has_headings)
    elif first.program == "tree" and not searches:
        read_tree(output, folder, sighted)
    elif first.program in (*SEARCHES, "find") and (is_filtered or searches):
        read_hits(output, folder, sighted, counts=any(search.has("c", "count") for search in searches))
    elif first.program not in ("echo", "printf"):
        read_mentions(output, folder, sighted)


def _inner_program(called: Invocation) -> Invocation:
    """Returns the program that xargs or find runs."""
    if called.program == "xargs":
        return invocation(called.operands)
    if called.program == "find" and "-exec" in called.arguments:
        return invocation(called.arguments[called.arguments.index("-exec") + 1 :])
    return called


def _only_file(search: Invocation, printed: PipelineOutput, sighted: SightingSet) -> str | None:
    """Returns the file searched, if there is just one: such a search prints no path."""
    words = script_and_files(search)[1] or [printed.source or "."]
    paths = [path for word in words for path in sighted.workspace.expand(word, printed.folder)]
    if len(paths) != 1 or search.has("H", "with-filename", *_NO_LINES[:2], *_NO_LINES[4:]) or "*" in paths[0]:
        return None
    descends = search.program == "rg" or search.has("r", "R", "recursive")
    return paths[0] if not descends or sighted.workspace.mentioned_file(paths[0], printed.folder) else None


def _read_matches(
    printed: PipelineOutput, search: Invocation, file: str | None, sighted: SightingSet, is_numbered: bool
) -> None:
    if file is None or search.has("q", "quiet", *_NO_LINES):
        return
    lines = [line for line in printed.output.lines if line.strip() and line != CUT]
    lines = [line for line in lines if not (line.startswith(("grep: ", "rg: ")) or is_path_error(line[:200]))]
    if not printed.is_alone and not search.has("v"):
        lines = _own_matches(lines, search)
    if ranges := line_numbers(lines) if is_numbered else []:
        sighted.add(file, "shown", ranges)
    elif lines and not is_numbered:
        shown = printed.output.lines if printed.is_alone else lines
        sighted.add(file, "shown", find_lines(sighted.workspace.content(file), shown))


def _own_matches(lines: list[str], search: Invocation) -> list[str]:
    """Picks from shared output the lines that hold a word of the pattern, and their context.

    The pattern itself is never run: it is untrusted, and its syntax is not Python's.
    """
    branches = re.split(r"\\?\||\n", re.sub(r"\\[a-zA-Z]|\[[^\]]{0,99}\]", " ", script_and_files(search)[0]))
    words = [max(re.findall(r"\w+", branch.lower()), key=len, default="") for branch in branches]
    has_context = search.has("A", "B", "C", "context", "after-context", "before-context")
    matches = {line for line in lines if any(word in line.lower() for word in words)}
    return [
        line for line in lines if line in matches or (matches and has_context and re.match(r"\d+-", line))
    ]


def _read_viewed(printed: PipelineOutput, paths: list[str], folder: str, sighted: SightingSet) -> None:
    workspace, output = sighted.workspace, printed.output
    errors = [line for line in output.lines if is_path_error(line)] if ": " in output.text else []
    readable = [path for path in paths if not any(re.search(_error_about(path), line) for line in errors)]
    files = [workspace.file(path, folder) for path in readable]
    if search := next((called for called in printed.programs if called.program in SEARCHES), None):
        is_numbered = numbers_lines(printed.programs[0]) or (
            search.has("n") and [called.program for called in printed.programs[:2]] == ["cat", search.program]
        )
        if len(files) == 1:
            _read_matches(printed, search, files[0], sighted, is_numbered)
        return
    if any("*" in path for path in paths):
        files += [workspace.file(m[1], folder) for m in map(_FILE_HEADING.fullmatch, output.lines) if m]
    for file in filter(None, files):
        sighted.add(file, "opened", _viewed_lines(printed, file, len(paths) == 1, sighted))


def _error_about(path: str) -> str:
    return rf"^\S+: .*(?<![\w./-]){re.escape(path)}(?![\w./-])"


def _viewed_lines(
    printed: PipelineOutput, file: str, is_only_file: bool, sighted: SightingSet
) -> list[Lines]:
    output, is_alone = printed.output, printed.is_alone and is_only_file
    if is_alone and numbers_lines(printed.programs[0]):
        return line_numbers(output.lines)
    ranges: list[Lines] | None = [(1, END)]
    for called in printed.programs:
        picks = printed_lines(called)
        ranges = None if ranges is None or picks is None else select_lines(ranges, picks)
    if is_alone and ranges is not None:
        ranges = select_lines(ranges, [(1, output.uncut_length)])
        return ranges + (find_lines(sighted.workspace.content(file), output.lines) if output.is_cut else [])
    content = sighted.workspace.content(file)
    if ranges is None or output.is_cut or not is_only_file:
        return find_lines(content, output.lines)
    if content:
        return [(first, min(last, len(content))) for first, last in ranges]
    return [(first, last) for first, last in ranges if last < END]
