"""The tools that several tool sets share: reading a file and outlining it. They see only the snapshot."""

import re

from searchbench.core.errors import suggestion
from searchbench.core.paths import FileNames, likely_meant
from searchbench.core.task import Lines
from searchbench.core.trace import Location, Sighting
from searchbench.index.index import Index
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.systems.tools import Tool, ToolError, ToolResult, tool

WORKSPACE = "/workspace"
"""Where a model is told that the files are, wherever they really lie."""

_MOST_LINES = 200
_MOST_ENTRIES = 300
_LONG_LINE = re.compile(r"(?<=^.{400}).+")


def repos_of(index: Index) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.repo for entry in index.snapshot.files.values()))


def file_names(index: Index) -> FileNames:
    own = (str(index.snapshot.folder),) if isinstance(index.snapshot, FolderSnapshot) else ()
    return FileNames(repos_of(index), index.snapshot.files, (*own, WORKSPACE))


def place_named(index: Index, text: str) -> Location:
    """`path`, `path:10-20` or `path:Class.method`, checked. A method may be named without its class."""
    place = file_names(index).location(text)
    if place.path not in index.facts:
        meant = likely_meant(place.path, index.files)
        raise ToolError(
            f"no text file {text!r} in the repository." + (f" Did you mean {meant!r}?" if meant else "")
        )
    if place.definition is None:
        return place
    named = index.facts[place.path].named
    wanted = place.definition
    found = named.get(wanted) or next(
        (each for name, each in named.items() if name.endswith(f".{wanted}")), None
    )
    if found is None:
        raise ToolError(f"{place.path} does not define {wanted!r}.{suggestion(wanted, named)}")
    return Location(place.path, found.name, (found.start, found.end))


def file_named(index: Index, text: str) -> str:
    return place_named(index, text).path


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
    more = [f"... and {len(places) - most} more"] if len(places) > most else []
    sightings = tuple(Sighting(file, "shown", tuple(sorted(set(lines)))) for file, lines in shown.items())
    return ToolResult("\n".join([*rows, *more]) or "Nothing found.", sightings)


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
        text = _capped([f"{file}: {len(index.lines(file))} lines", *rows])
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
    return ToolResult(_capped(entries), sightings) if entries else None


def _capped(rows: list[str]) -> str:
    more = [f"... and {len(rows) - _MOST_ENTRIES} more"] if len(rows) > _MOST_ENTRIES else []
    return "\n".join([*rows[:_MOST_ENTRIES], *more])
