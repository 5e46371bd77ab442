"""A policy's answer for one issue in one repository."""

from dataclasses import dataclass
from pathlib import Path

from searchbench.core.errors import InputError
from searchbench.core.task import Lines
from searchbench.core.trace import Answer
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.policy.engine import Search
from searchbench.policy.snippets import Snippet
from searchbench.policy.spec import find_policy
from searchbench.snapshots.opening import open_path


@dataclass(frozen=True)
class LocatedFile:
    """`opened` files are those that the policy commits to; the others are its next guesses."""

    path: str
    score: float
    probability: float | None
    reason: str
    opened: bool
    definition: str | None
    lines: Lines | None


@dataclass(frozen=True)
class Located:
    files: list[LocatedFile]
    evidence: list[Snippet]
    tokens: int
    confidence: float | None
    stopped: str


def locate(issue: str, repo: str | Path = ".", *, rev: str | None = None, policy: str = "default") -> Located:
    """Rank the files that a fix for `issue` would change, and return the evidence that was opened."""
    if not issue.strip():
        raise InputError("the issue is empty")
    built = find_policy(policy, Table({})).build()
    with Index(open_path(Path(repo), rev)) as index:
        search = Search(built, index)
        *_, answer = search.run(issue)
    assert isinstance(answer, Answer)
    best = {node.path: node for node in reversed(search.ranked())}
    places = {file: search.place_of(node) for file, node in best.items()}
    files = [
        LocatedFile(
            path=file,
            score=best[file].score,
            probability=best[file].probability,
            reason=best[file].reason,
            opened=file in answer.committed_files,
            definition=places[file].definition,
            lines=places[file].lines,
        )
        for file in answer.files
    ]
    return Located(files, search.pack, search.progress.tokens, answer.confidence, answer.reason)
