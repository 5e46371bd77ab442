"""What a whole search found, as `locate` returns it to Python and the command line."""

from dataclasses import dataclass

from searchbench.core.task import Lines
from searchbench.core.trace import Answer
from searchbench.index.index import Index
from searchbench.policy.engine import Policy, Search
from searchbench.policy.snippets import Snippet


@dataclass(frozen=True)
class LocatedFile:
    """A ranked file. The policy commits to the `opened` ones; the others are its next guesses."""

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


def run_search(policy: Policy, query: str, index: Index) -> Located:
    search = Search(policy, index)
    *_, answer = search.run(query)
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
