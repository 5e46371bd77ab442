"""Code as a model is shown it: numbered lines, quoted hits and outlines."""

import re

from searchbench.core.listing import capped
from searchbench.core.task import Lines
from searchbench.core.trace import Sighting
from searchbench.index.index import Index
from searchbench.tools.lookups.places import file_named, file_names, place_named
from searchbench.tools.tool import Tool, ToolError, ToolResult, tool

_MOST_LINES = 200
_MOST_ENTRIES = 300
_LONG_LINE = re.compile(r"(?<=^.{400}).+")


def show_lines(index: Index, file: str, span: Lines) -> ToolResult:
    lines, first = index.lines(file), max(span[0], 1)
    if first > max(len(lines), 1) or span[1] < first:
        raise ToolError(f"no such lines: {file} has {len(lines)}")
    last = min(span[1], len(lines), first + _MOST_LINES - 1)
    body = [f"{number} {shortened(lines[number - 1])}" for number in range(first, last + 1)]
    text = "\n".join([f"{file}:{first}-{last} of {len(lines)} lines", *body])
    return ToolResult(text, (Sighting(file, "opened", ((first, last),) if body else ()),))


def shortened(line: str) -> str:
    return _LONG_LINE.sub(" ...", line)


def quoted_lines(index: Index, places: list[tuple[str, int, str]], most: int) -> ToolResult:
    """A row for each file, line and label, with the line's text."""
    rows, shown = [], dict[str, list[Lines]]()
    for file, line, label in places[:most]:
        text = "".join(index.lines(file)[line - 1 : line]).strip()[:160]
        rows.append(f"{file}:{line} {label}: {text}")
        shown.setdefault(file, []).append((line, line))
    sightings = tuple(Sighting(file, "shown", tuple(sorted(set(lines)))) for file, lines in shown.items())
    return ToolResult("\n".join(capped(rows, most, len(places))) or "Nothing found.", sightings)


def read_tool(index: Index) -> Tool:
    def read(path: str, start: int | None = None, end: int | None = None) -> ToolResult:
        """Show up to 200 numbered lines of a file, or the definition path:Name."""
        place = place_named(index, path)
        first, last = place.lines or (1, _MOST_LINES)
        if start is not None:
            first, last = start, start + _MOST_LINES
        return show_lines(index, place.path, (first, last if end is None else end))

    return tool(read)


def outline_tool(index: Index) -> Tool:
    def outline(path: str) -> ToolResult:
        """List a file's definitions with their lines, or what a folder holds ("." is the root)."""
        if listing := _folder_listing(index, path):
            return listing
        file = file_named(index, path)
        rows = [f"{each.start}-{each.end} {each.kind} {each.name}" for each in index.definitions(file)]
        text = "\n".join(capped([f"{file}: {len(index.lines(file))} lines", *rows], _MOST_ENTRIES))
        starts = tuple((each.start, each.start) for each in index.definitions(file)[: _MOST_ENTRIES - 1])
        return ToolResult(text, (Sighting(file, "shown" if starts else "listed", starts),))

    return tool(outline)


def _folder_listing(index: Index, path: str) -> ToolResult | None:
    names = file_names(index)
    is_root = path.strip().rstrip("/") in ("", ".", *names.roots)
    folder = names.file(path)
    prefix = "" if is_root else folder if folder.endswith(":") else f"{folder}/"
    inside = (
        "".join(file[len(prefix) :].partition("/")[:2]) for file in index.files if file.startswith(prefix)
    )
    entries = [prefix + name for name in dict.fromkeys(inside)]
    sightings = tuple(Sighting(name, "listed") for name in entries[:_MOST_ENTRIES] if name in index.facts)
    return ToolResult("\n".join(capped(entries, _MOST_ENTRIES)), sightings) if entries else None
