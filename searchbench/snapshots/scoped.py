"""Part of a snapshot, chosen by path patterns. Whatever is built on it cannot see the rest."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property

from pathspec import GitIgnoreSpec

from searchbench.snapshots.snapshot import Commit, Entry, Snapshot


def path_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Patterns as in .gitignore. Raises ValueError for a malformed one."""
    return GitIgnoreSpec.from_lines(patterns).match_file


class ScopedSnapshot:
    def __init__(self, whole: Snapshot, include: Sequence[str], exclude: Sequence[str]) -> None:
        self.whole = whole
        self._included, self._excluded = path_matcher(include or ["*"]), path_matcher(exclude)
        # History is cached by commit id, so a commit seen through this scope needs an id of its own.
        self._mark = "@" + hashlib.sha256(repr((include, exclude)).encode()).hexdigest()[:8]

    def covers(self, file: str) -> bool:
        return self._included(file) and not self._excluded(file)

    @cached_property
    def files(self) -> dict[str, Entry]:
        return {file: entry for file, entry in self.whole.files.items() if self.covers(file)}

    def read(self, file: str) -> bytes | None:
        return self.whole.read(file) if file in self.files else None

    def ancestors(self, limit: int) -> list[str]:
        return [commit + self._mark for commit in self.whole.ancestors(limit)]

    def commits(self, ids: Sequence[str]) -> list[Commit]:
        scoped = []
        for commit in self.whole.commits([name.removesuffix(self._mark) for name in ids]):
            files = tuple(filter(self.covers, commit.files))
            scoped.append(Commit(commit.id + self._mark, commit.time, commit.message if files else "", files))
        return scoped

    def close(self) -> None:
        self.whole.close()
