"""Reads the output of a search or MCP tool: JSON, tagged text or lines of hits."""

import re
from collections.abc import Iterator
from typing import Any

from searchbench.core.task import Lines
from searchbench.core.trace import Level
from searchbench.inputs.lenient_json import parse_json
from searchbench.sightings.lines import find_lines, line_numbers
from searchbench.sightings.listings import read_hits, read_mentions
from searchbench.sightings.output import Output
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.workspace import Workspace

PATH_KEYS = frozenset(
    "path paths file files filepath filepaths filename".split()
    + "targetfile absolutepath relativepath notebookpath".split()
)
_CODE_KEYS = ("content", "source", "code", "snippet", "body", "text", "linetext", "preview")
_FIRST_KEYS = ("startline", "linestart", "line", "linenumber", "lineno", "start", "offset")
_LAST_KEYS = ("endline", "lineend", "end")
_TAGGED_FILE = re.compile(
    r"""(?:<file>|^--- )([^<\n]+)(?:</file>| ---$)"""
    r"""|<[\w:]+ [^<>\n]{0,200}?(?:filename|path|file)="([^"\n]+)\"""",
    re.MULTILINE,
)
_CODE_BLOCK = re.compile(r"(\S.*):\d+-\d+ of \d+ lines")
_CODE_LINE = re.compile(r"(\d{1,8})(?: |$)")
_SHORTLIST_FILE = re.compile(r"  (\S.*?)(?:  |$)")
_SHORTLIST_LINE = re.compile(r"    (\d{1,8}):")
_JSON_HIT = re.compile(
    r'\{"type":"(?:match|context)","data":\{"path":\{"text":"([^"]+)".*"line_number":(\d{1,8}),'
)
_TAGGED_LINES = re.compile(r'(?:line.start|start.line)="(\d{1,8})" (?:line.end|end.line)="(\d{1,8})"')


def plain_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """Normalises keys, so that `file_path` and `filePath` are both `filepath`."""
    return {str(key).lower().replace("_", "").replace("-", ""): value for key, value in fields.items()}


def stated_lines(fields: dict[str, Any]) -> Lines | None:
    """Returns the range given by plain keys such as `startline` and `endline`."""
    first, last = (
        next((fields[key] for key in keys if type(fields.get(key)) is int), None)
        for keys in (_FIRST_KEYS, _LAST_KEYS)
    )
    return (
        (first, max(first, last or first))
        if first and 0 < first < 1 << 31 and (last or 0) < 1 << 31
        else None
    )


def read_results(output: Output, folder: str, sighted: SightingSet, with_code: Level = "shown") -> None:
    """Adds each file as listed, or at the level `with_code` if the result holds some of its text."""
    if (document := parsed_json(output)) is not None:
        for file, lines, texts in _in_json(document, None, folder, sighted.workspace):
            sighted.output += texts if file else []
            sighted.add(file, "listed" if lines is None else with_code, lines or (), texts)
    elif not _read_sections(output, folder, sighted, with_code):
        others = read_hits(Output(read_own_reply(output.lines, folder, sighted)), folder, sighted)
        unread = [line for line in others if not re.match(r"(?:\S+?[:-])?\s*\d+[:\t→-]", line[:300])]
        read_mentions(Output(unread), folder, sighted)


def read_json_hits(output: Output, folder: str, sighted: SightingSet) -> None:
    """Reads the lines of `rg --json`."""
    for line in output.lines:
        if hit := _JSON_HIT.match(line):
            file = sighted.workspace.file(hit[1], folder)
            sighted.add(file, "shown", [(int(hit[2]),) * 2], [line])


def has_code_blocks(output: Output) -> bool:
    """Whether the output is code as SearchBench's own tools print it."""
    first = next((line for line in output.lines if line and not line.startswith("Error: ")), "")
    return _CODE_BLOCK.fullmatch(first) is not None


def read_own_reply(lines: list[str], folder: str, sighted: SightingSet) -> list[str]:
    """Reads what SearchBench's own tools print, and returns the other lines.

    A shortlist is `folder/`, then `  name  details`, then `    12: text`. A block of code is
    `path:10-40 of 200 lines`, then `10 text`, and `expand` lists the places that it is linked to.
    """
    workspace, others = sighted.workspace, []
    parent, file, is_block = "", None, False
    links = next((at for at, line in enumerate(lines) if line in ("Uses:", "Used by:")), len(lines))
    links = links if lines and _CODE_BLOCK.fullmatch(lines[0]) else len(lines)
    for at, line in enumerate(lines):
        if at > links:
            sighted.add(workspace.mentioned_file(line.partition(":")[0], folder), "listed", printed=[line])
        elif block := _CODE_BLOCK.fullmatch(line):
            parent, file, is_block = "", workspace.file(block[1], folder), True
            sighted.add(file, "opened", printed=[line])
        elif file and (number := (_CODE_LINE if is_block else _SHORTLIST_LINE).match(line)):
            sighted.add(file, "shown", [(int(number[1]),) * 2], [line])
        elif parent and (entry := _SHORTLIST_FILE.match(line)):
            file = workspace.mentioned_file(parent + entry[1], folder)
            sighted.add(file, "listed", printed=[line])
            others += [] if file else [line]
        else:
            parent, file, is_block = line if re.fullmatch(r"\S(?:.*\S)?/", line) else "", None, False
            others.append(line)
    return others


def parsed_json(output: Output) -> Any:
    try:
        return parse_json(output.text) if output.text.lstrip()[:1] in ("{", "[") else None
    except ValueError:
        return None


def _in_json(
    value: Any, owner: str | None, folder: str, workspace: Workspace, depth: int = 0
) -> Iterator[tuple[str | None, list[Lines] | None, list[str]]]:
    """Yields each file, its lines shown or None, and its text. An object with no path has its parent's."""
    if depth > 20:
        return
    if isinstance(value, str):
        yield workspace.mentioned_file(re.split(r"[:#]", value)[0], folder), None, [value]
    elif isinstance(value, list):
        for item in value:
            yield from _in_json(item, owner, folder, workspace, depth + 1)
    elif isinstance(value, dict):
        fields = plain_keys(value)
        paths = [item for key, item in fields.items() if key in PATH_KEYS and isinstance(item, str)]
        owner = workspace.mentioned_file(paths[0], folder) if paths else owner
        code = next(
            (fields[key] for key in _CODE_KEYS if fields.get(key) and isinstance(fields[key], str)), ""
        )
        if owner and code:
            lines, stated = code.removesuffix("\n").split("\n"), stated_lines(fields)
            shown = [(stated[0], stated[0] + len(lines) - 1)] if stated else line_numbers(lines)
            yield owner, shown or find_lines(workspace.content(owner), lines), lines
        for key, item in value.items():
            keyed = workspace.mentioned_file(key, folder) if "/" in key else None
            yield keyed, None, [key]
            # Without a snapshot, a dotted name such as `Cart.total` would pass for a file.
            is_name = isinstance(item, str) and "/" not in item and item not in paths
            if item is not code and (workspace.snapshot or not is_name):
                yield from _in_json(item, keyed or owner, folder, workspace, depth + 1)


def _read_sections(output: Output, folder: str, sighted: SightingSet, with_code: Level) -> bool:
    """Reads text in which a tag names a file and its code follows. False if there is no such tag."""
    tags = list(_TAGGED_FILE.finditer(output.text))
    for tag, end in zip(tags, [*(tag.start() for tag in tags[1:]), len(output.text)], strict=False):
        if file := sighted.workspace.mentioned_file(tag[1] or tag[2], folder):
            section = output.text[tag.start() : end]
            lines = section.split("\n")[1:]
            shown = [(int(first), int(last)) for first, last in _TAGGED_LINES.findall(section)]
            shown = shown or line_numbers(lines) or find_lines(sighted.workspace.content(file), lines)
            sighted.add(file, with_code if shown or "<code>" in section else "listed", shown, lines)
    return bool(tags)
