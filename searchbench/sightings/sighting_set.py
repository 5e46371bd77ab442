"""The sightings of one call, gathered a file at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from searchbench.core.task import Lines
from searchbench.core.trace import LEVELS, Level, Sighting
from searchbench.sightings.lines import merged
from searchbench.sightings.workspace import Workspace


@dataclass
class _Found:
    level: Level
    lines: list[Lines] = field(default_factory=list)
    edited: bool = False


class SightingSet:
    """Each file appears once, at its deepest level, in order of first appearance. None is no file."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._files: dict[str, _Found] = {}
        self.additions = 0

    def add(self, file: str | None, level: Level, lines: Iterable[Lines] = ()) -> None:
        if file is not None:
            found = self._files.setdefault(file, _Found(level))
            found.level = max(found.level, level, key=LEVELS.index)
            found.lines += lines
            self.workspace.seen.update([file] if level != "listed" else ())
            self.additions += 1

    def edit(self, file: str | None) -> None:
        if file is not None:
            self.add(file, "opened")
            self._files[file].edited = True

    def sightings(self) -> tuple[Sighting, ...]:
        # Commands share their output, so a listed file may prove to be one that a later command created.
        files = {file: found for file, found in self._files.items() if file not in self.workspace.created}
        self.workspace.seen.update(files)
        return tuple(
            Sighting(file, found.level, merged(found.lines), found.edited) for file, found in files.items()
        )
