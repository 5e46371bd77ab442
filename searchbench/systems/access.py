"""Sets how much of a task's repositories a system can see."""

from collections.abc import Iterator
from dataclasses import dataclass

from searchbench.core.trace import Note
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.sandbox.workspace import SOURCES
from searchbench.snapshots.combined import workspace_folder
from searchbench.tools.lookups.places import repos_of

ACCESS_KEYS = ("source", "reach")


@dataclass(frozen=True)
class Access:
    """`source` is what its workspace holds. `reach` is the repositories that the user says it covers."""

    source: str = "visible"
    reach: tuple[str, ...] | None = None

    def describe(self) -> dict[str, object]:
        return {"source": self.source} | ({} if self.reach is None else {"reach": list(self.reach)})

    def notes(self, index: Index) -> Iterator[Note]:
        if self.reach is not None:
            covered = {repo.lower() for repo in self.reach}
            yield Note("reach", {"repos": [repo for repo in repos_of(index) if repo.lower() in covered]})


def layout_sentences(index: Index) -> list[str]:
    """Tell the model which folder holds which repository, if there are several."""
    repos = repos_of(index)
    folders = ", ".join(f"{repo} (folder {workspace_folder(repo)})" for repo in repos)
    return (
        [f"There are several repositories: {folders}. Name a file as owner/repo:path."]
        if len(repos) > 1
        else []
    )


def read_access(table: Table) -> Access:
    reach = table.strings("reach") if "reach" in table.values else None
    return Access(table.choice("source", SOURCES, "visible"), reach)
