"""Reads calls of tools other than a shell. A tool's name says what it does, so unknown tools work too."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from searchbench.core.task import Lines
from searchbench.core.trace import Location
from searchbench.sightings.edits import read_applied_patch, read_script
from searchbench.sightings.lines import END, find_lines, line_numbers, lines_from, select_lines
from searchbench.sightings.listings import (
    is_path_error,
    read_folders,
    read_hits,
    read_mentions,
    read_tree,
)
from searchbench.sightings.output import Output
from searchbench.sightings.results import (
    PATH_KEYS,
    has_code_blocks,
    parsed_json,
    plain_keys,
    read_results,
    stated_lines,
)
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.workspace import Workspace, absolute

Kind = Literal["shell", "python", "silent", "patch", "create", "edit", "list", "search", "read", "other"]

# The first kind that has a word of the name wins.
_WORDS: dict[Kind, str] = {
    "silent": "think todo todos plan tracker finish submit answer complete web fetch browser skill memory",
    "python": "ipython python jupyter",
    "shell": "bash shell terminal exec command cmd run execute",
    "patch": "patch",
    "search": "grep search find glob filemap outline overview references",
    "create": "create write",
    "edit": "edit replace insert append delete change",
    "list": "ls list tree",
    "read": "read view open cat goto scroll content source snippet",
}
_EDITORS = re.compile(r"editor|edit_tool")
_TOOL_ERROR = re.compile(
    r"\s*(?:ERROR\b|Error\b|<tool_use_error>|MCP error|No replacement was performed|Invalid |Usage: "
    r"|(?:File|Directory) \S+ (?:not found|does not exist)|The path \S+ does not exist|No file open)"
)
_REJECTED_EDIT = re.compile(r"Your (?:proposed edit has introduced|edit was not applied|changes have NOT)")
_LISTING_NOTE = re.compile(r"^\[FILE\] | \(\d+ bytes\)$")
_FOLDER_VIEW = "Here's the files and directories"


def tool_kind(tool: str, arguments: dict[str, Any]) -> Kind:
    name = tool.rpartition("__")[2]
    if _EDITORS.search(name.lower()) and isinstance(arguments.get("command"), str):
        name = arguments["command"]
    return _kind_named(name)


@lru_cache(maxsize=256)
def _kind_named(name: str) -> Kind:
    words = set(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
    words = {word.lower() for word in words}
    return next((kind for kind, known in _WORDS.items() if not words.isdisjoint(known.split())), "other")


def read_tool_call(
    kind: Kind, arguments: dict[str, Any], output: Output, folder: str, sighted: SightingSet
) -> None:
    workspace, fields = sighted.workspace, plain_keys(arguments)
    places = list(_places(fields, workspace))
    if isinstance(searched := fields.get("dirpath"), str) and searched:
        # Gemini CLI prints paths from the folder that it was asked to look in.
        is_file = kind == "search" and workspace.mentioned_file(searched, folder)
        folder = absolute(posixpath.dirname(searched) if is_file else searched, folder)
    if kind == "python":
        read_script(str(fields.get("code", "")), output, folder, sighted)
        read_mentions(output, folder, sighted)
    elif has_code_blocks(output):
        read_results(output, folder, sighted)
    elif kind == "silent" or output.failed or _TOOL_ERROR.match(output.text):
        return
    elif kind == "patch":
        read_applied_patch(
            "\n".join(v for v in fields.values() if isinstance(v, str)), output, folder, sighted
        )
    elif kind in ("create", "edit"):
        for place in () if _REJECTED_EDIT.search(output.text[:1000]) else places:
            _read_edit(kind, place.path, fields, output, folder, sighted)
    elif kind == "read" and places and not output.text.startswith(_FOLDER_VIEW):
        _read_files(places, fields, output, folder, sighted)
    elif kind == "list" and parsed_json(output) is None:
        if re.search(r"^ +- |[├└]", output.text, re.MULTILINE):
            read_tree(output, absolute(places[0].path, folder) if places else folder, sighted)
        else:
            names = Output([_LISTING_NOTE.sub("", line) for line in output.lines])
            sighted.output = names.lines
            read_folders(names, [place.path for place in places], folder, sighted)
    elif kind == "search" and fields.get("outputmode") == "count":
        read_hits(output, folder, sighted, "counts")
    else:
        before = sighted.additions
        only = workspace.mentioned_file(places[0].path, folder) if len(places) == 1 else None
        if only and kind == "search" and (lines := line_numbers(output.lines)):
            sighted.add(only, "shown", lines, output.lines)
            return
        read_results(output, folder, sighted, "opened" if kind == "read" else "shown")
        is_unnumbered_grep = fields.get("outputmode") == "content" and sighted.additions == before
        if only and is_unnumbered_grep and not (output.is_blank or is_path_error(output.lines[0])):
            sighted.add_unnumbered(only, output.lines, output.lines, in_a_row=0)


def _places(fields: dict[str, Any], workspace: Workspace) -> Iterator[Location]:
    """Yields the paths among the arguments, and in lists such as `edits`, with any range of lines."""
    for key, value in fields.items():
        for item in value if isinstance(value, list) else [value]:
            nested = plain_keys(item) if isinstance(item, dict) else {key: item}
            for path in (v for k, v in nested.items() if k in PATH_KEYS and v and isinstance(v, str)):
                place = re.search(r"(?::|#)L?\d[\dL-]{0,20}$", path)
                lines = workspace.names.location(f"file.txt{place[0]}").lines if place else None
                yield Location(path[: place.start()] if place else path, lines=lines)


def _read_edit(
    kind: Kind, path: str, fields: dict[str, Any], output: Output, folder: str, sighted: SightingSet
) -> None:
    workspace = sighted.workspace
    if kind == "create":
        text = fields.get("filetext") or fields.get("content") or ""
        file = workspace.overwrite(path, folder, str(text))
    else:
        file = workspace.file(path, folder)
    sighted.edit(file)
    sighted.add(file, "opened", line_numbers(output.lines), output.lines)


def _read_files(
    places: list[Location], fields: dict[str, Any], output: Output, folder: str, sighted: SightingSet
) -> None:
    workspace = sighted.workspace
    if parsed_json(output) is not None and not places[0].path.endswith((".json", ".ipynb")):
        read_results(output, folder, sighted, "opened")
        sighted.output = output.lines
    numbers = line_numbers(output.lines)
    is_numbered = 2 * len(numbers) >= len([line for line in output.lines if line.strip()]) - 6 and bool(
        numbers
    )
    if "<type>directory</type>" in output.lines[:3]:
        read_folders(output, [places[0].path], folder, sighted)
        return
    for place in places:
        file = (workspace.file if is_numbered else workspace.mentioned_file)(place.path, folder)
        if file is None:
            if absolute(place.path, folder) not in workspace.written and not is_numbered:
                read_folders(output, [place.path], folder, sighted)
        elif is_numbered and len(places) == 1:
            sighted.add(file, "opened", numbers, output.lines)
        else:
            content, asked = workspace.content(file), place.lines or _asked_lines(fields)
            if asked:
                ranges = select_lines([asked], [(1, output.uncut_length)])
            else:
                ranges = find_lines(content, output.lines)
            shared = lines_from(content, ranges, output.lines) if content else None
            sighted.add(file, "opened", ranges, output.lines if len(places) == 1 else shared)


def _asked_lines(fields: dict[str, Any]) -> Lines | None:
    stated, limit = stated_lines(fields), fields.get("limit")
    if stated and stated[0] == stated[1] and "endline" not in fields:
        return stated[0], stated[0] + limit - 1 if type(limit) is int else END
    return stated
