"""Which lessons a snapshot may know: those about its repositories, from before it."""

from collections.abc import Sequence

from searchbench.policy.memory.store import Lesson
from searchbench.snapshots.combined import members
from searchbench.snapshots.commit import CommitSnapshot
from searchbench.snapshots.git import commit_time
from searchbench.snapshots.snapshot import Snapshot


def snapshot_time(snapshot: Snapshot) -> int | None:
    """The date of its newest commit. None for a folder or working tree, which is the present."""
    commits = [each for each in members(snapshot).values() if isinstance(each, CommitSnapshot)]
    return max((commit_time(each.folder, str(each.head)) for each in commits), default=None)


def visible_lessons(lessons: Sequence[Lesson], snapshot: Snapshot) -> list[tuple[Lesson, tuple[str, ...]]]:
    """Each with its files that still exist. A task's own lesson has its snapshot's time, so is never one."""
    now = snapshot_time(snapshot) if lessons else None
    names = {(entry.repo, entry.path): file for file, entry in snapshot.files.items()}
    taught = {lesson.repo for lesson in lessons}
    pairs = [(theirs, ours) for ours in sorted({repo for repo, _ in names}) for theirs in _same(ours, taught)]
    return [
        (lesson, files)
        for lesson in lessons
        if now is None or lesson.time < now
        for theirs, ours in pairs
        if theirs == lesson.repo
        and (files := tuple(names[ours, path] for path in lesson.files if (ours, path) in names))
    ]


def _same(repo: str, taught: set[str]) -> set[str]:
    """A repository opened by path has only its folder's name, which need not be the one in the store."""

    def is_same(other: str) -> bool:
        a, b = repo.lower(), other.lower()
        return a == b or b == a.partition("/")[2] or a == b.partition("/")[2]

    return set(filter(is_same, taught)) or (taught if "/" not in repo and len(taught) == 1 else set())
