"""Finds the files and definitions that a model names."""

from searchbench.core.errors import suggestion
from searchbench.core.paths import WORKSPACE, FileNames, likely_meant
from searchbench.core.trace import Location
from searchbench.index.index import Index
from searchbench.snapshots.folder import FolderSnapshot
from searchbench.tools.tool import ToolError


def repos_of(index: Index) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.repo for entry in index.snapshot.files.values()))


def file_names(index: Index) -> FileNames:
    own = (str(index.snapshot.folder),) if isinstance(index.snapshot, FolderSnapshot) else ()
    return FileNames(repos_of(index), index.snapshot.files, (*own, WORKSPACE))


def place_named(index: Index, text: str) -> Location:
    """Find `path`, `path:10-20` or `path:Class.method`. A method may be named without its class."""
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
