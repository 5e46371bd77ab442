"""What earlier commits said, and which of today's files they changed."""

import io
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from searchbench.core.graph import Floats, Ints, distinct
from searchbench.index import terms
from searchbench.index.bm25 import Corpus, encode_hashes, join_postings
from searchbench.index.index import Index, per_index
from searchbench.snapshots.snapshot import Commit

MOST_COMMITS = 10_000
MOST_FILES_CHANGED = 40
"""A wider commit is a sweep or an import, and says nothing of any one file."""

_SHELF = f"commits2-terms{terms.VERSION}"
_LONGEST_MESSAGE = 2000
_LONGEST_SUBJECT = 80
_TRAILER = re.compile(r"^[\w-]+-(?:by|id): .*", re.IGNORECASE | re.MULTILINE)
_FIX = re.compile(r"\b(?:fix|bug|crash|regression|clos(?:e[sd]?) #|resolve[sd]? #)", re.IGNORECASE)
_NUMBER = re.compile(r"#\d{2,7}\b")
_CITATION = re.compile(r"(?:#|/(?:pull|issues|ticket)/)(\d{2,7})\b|\b([0-9a-f]{7})[0-9a-f]{0,33}\b")


def citation_terms(text: str) -> terms.Hashes:
    """The terms under which `messages` has the commits, pull requests and tickets that a text cites."""
    cited = [f"#{number}{commit}" for number, commit in _CITATION.findall(text)]
    return np.array([zlib.crc32(each.encode()) for each in cited], dtype=np.uint32)


@dataclass(frozen=True, eq=False)
class History:
    """Commits are numbered from the newest. `commits` and `files` are the columns of a table of changes."""

    subjects: Sequence[bytes]
    is_fix: Floats
    messages: Corpus
    commits: Ints
    files: Ints
    file_count: int

    def __len__(self) -> int:
        return len(self.subjects)

    def subject(self, commit: int) -> str:
        text = self.subjects[commit].decode(errors="replace")
        return text if len(text) < _LONGEST_SUBJECT else f"{text.rsplit(' ', 1)[0]} ..."

    @cached_property
    def widths(self) -> Floats:
        """For each commit, the files that it changed, and at least 1."""
        return np.maximum(self.by_commit(np.ones(self.file_count)), 1)

    @cached_property
    def churn(self) -> Floats:
        """For each file, the commits that changed it."""
        return self.by_file(np.ones(len(self)))

    def by_file(self, by_commit: Floats) -> Floats:
        return np.bincount(self.files, by_commit[self.commits], self.file_count).astype(float)

    def by_commit(self, by_file: Floats) -> Floats:
        return np.bincount(self.commits, by_file[self.files], len(self)).astype(float)

    def changed_with(self, seeds: Floats) -> Floats:
        """Each seed's weight, shared among the other files that its commits changed."""
        share = seeds / (self.churn + 2)
        spread = self.widths**-0.5
        return np.maximum(self.by_file(self.by_commit(share) * spread) - share * self.by_file(spread), 0)


@per_index
def history_of(index: Index) -> History:
    """Empty for a snapshot with no history."""

    def make() -> bytes:
        return _joined(_records(index), index)

    history_id = index.snapshot.history_id()
    if history_id is None or not index.files:
        return _decoded(make(), index)
    repo = index.snapshot.files[index.files[0]].repo
    return _decoded(index.cache.latest(f"joined1-{_SHELF}", repo, history_id + index.digest, make), index)


def no_history(index: Index) -> History:
    return _decoded(_joined([], index), index)


def _records(index: Index) -> list[list[bytes]]:
    ids = index.snapshot.ancestors(MOST_COMMITS)
    stored = index.cache.get_many(_SHELF, ids)
    missing = [commit for commit in ids if commit not in stored]
    fresh = {commit.id: _encode(commit) for commit in index.snapshot.commits(missing)}
    # At the edge of a shallow clone a commit seems to add every file, which a deeper clone would not say.
    index.cache.put_many(_SHELF, {commit: value for commit, value in fresh.items() if commit != ids[-1]})
    stored |= fresh
    return [value.split(b"\0", 3) for commit in ids[:-1] if (value := stored.get(commit))]


def _joined(records: list[list[bytes]], index: Index) -> bytes:
    """The columns of a History, one array after another."""
    paths = b"\n".join(record[2] for record in records).decode().split("\n") if records else []
    commits = np.repeat(np.arange(len(records)), [record[2].count(b"\n") + 1 for record in records])
    numbers = _numbers_today(paths, index)
    changes = distinct((commits * max(len(index.files), 1) + numbers)[numbers >= 0])
    subjects = np.frombuffer(b"\n".join(record[1] for record in records), np.uint8)
    is_fix = np.array([record[0] == b"fix" for record in records], dtype=bool)
    stream = io.BytesIO()
    for column in (subjects, is_fix, join_postings([record[3] for record in records]), changes):
        np.save(stream, column)
    return stream.getvalue()


def _decoded(joined: bytes, index: Index) -> History:
    stream = io.BytesIO(joined)
    subjects, is_fix, postings, changes = (np.load(stream) for _ in range(4))
    commits, files = np.divmod(changes, max(len(index.files), 1))
    return History(
        subjects=subjects.tobytes().split(b"\n")[: len(is_fix)],
        is_fix=is_fix.astype(float),
        messages=Corpus([postings.tobytes()], [len(is_fix)]),
        commits=commits,
        files=files,
        file_count=len(index.files),
    )


def _encode(commit: Commit) -> bytes:
    files = [file for file in commit.files if "\n" not in file]
    if not 0 < len(files) <= MOST_FILES_CHANGED:
        return b""
    message = _TRAILER.sub("", commit.message[:_LONGEST_MESSAGE])
    subject = message.partition("\n")[0]
    fields = ("fix" if _FIX.search(message) else "", subject[:_LONGEST_SUBJECT], "\n".join(files))
    citations = citation_terms(" ".join([commit.id.rpartition(":")[2], *_NUMBER.findall(message)]))
    postings = encode_hashes([np.concatenate([terms.term_hashes(f"{subject} {message}"), citations])])
    return b"\0".join([*(field.encode(errors="replace") for field in fields), postings])


def _numbers_today(paths: list[str], index: Index) -> Ints:
    """A path that is gone stands for the one file that has its folder and name, or its name; else -1."""
    known = dict(index.graph.position)
    gone = set(paths) - known.keys()
    by_ending: dict[str, int] = {}
    for number, file in enumerate(index.files if gone else ()):
        for ending in _endings(file):
            by_ending[ending] = -1 if ending in by_ending else number
    for path in gone:
        known[path] = next((by_ending[ending] for ending in _endings(path) if ending in by_ending), -1)
    return np.fromiter(map(known.__getitem__, paths), np.int64, len(paths))


def _endings(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    name = name.lstrip("_")
    return f"{folder.rpartition('/')[2]}/{name}", name
