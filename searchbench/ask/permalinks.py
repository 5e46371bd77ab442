"""Links to cited lines, where a repository's remote is known."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from searchbench.core.errors import InfrastructureError
from searchbench.snapshots.git import run_git
from searchbench.snapshots.log import Log
from searchbench.snapshots.log_search import log_of, members
from searchbench.snapshots.snapshot import Snapshot
from searchbench.systems.citations import Citation

_REMOTE = re.compile(r"(?:\w+://)?(?:[^@/]*@)?([\w.-]+)(?::\d+(?=/))?[:/]([\w./-]+?)(?:\.git)?/?")
_FORMS = {
    "github": "blob/{commit}/{path}#L{first}-L{last}",
    "gitlab": "-/blob/{commit}/{path}#L{first}-{last}",
    "bitbucket": "src/{commit}/{path}#lines-{first}:{last}",
    "codeberg": "src/commit/{commit}/{path}#L{first}-L{last}",
}


def with_permalinks(citations: Sequence[Citation], snapshot: Snapshot) -> list[Citation]:
    return [replace(citation, url=_permalink(citation, snapshot)) for citation in citations]


def _permalink(citation: Citation, snapshot: Snapshot) -> str | None:
    if (entry := snapshot.files.get(citation.path)) is None:
        return None
    repos = members(snapshot)
    log = log_of(repos[entry.repo if len(repos) > 1 else ""])
    remote = log and _REMOTE.fullmatch(_git(log, "config", "--get", "remote.origin.url"))
    form = remote and next((form for host, form in _FORMS.items() if host in remote[1]), None)
    # A file with uncommitted edits has other lines at the commit.
    if not (log and remote and form) or _git(log, "rev-parse", f"{log.head}:{entry.path}") != entry.blob:
        return None
    place = form.format(
        commit=log.head, path=quote(entry.path), first=citation.lines[0], last=citation.lines[1]
    )
    return f"https://{remote[1]}/{remote[2]}/{place}"


def _git(log: Log, *arguments: str) -> str:
    try:
        return run_git(log.folder, *arguments).decode(errors="replace").strip()
    except InfrastructureError:
        return ""
