"""Works on lists: cuts them short, groups their items and finds a free name."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def capped(rows: Sequence[str], most: int, total: int | None = None) -> list[str]:
    """The first rows, then one that counts the rest. Give `total` if only the first rows were made."""
    hidden = (len(rows) if total is None else total) - most
    return [*rows[:most], *([f"... and {hidden} more"] if hidden > 0 else [])]


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number after it if it is taken."""
    numbered = (f"{name}-{number}" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)


def linked_groups(items: Iterable[T], keys_of: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """Group the items that share a key, directly or through other items. The given order is kept."""
    listed = list(items)
    parents = list(range(len(listed)))
    first_with: dict[Hashable, int] = {}

    def root(at: int) -> int:
        while parents[at] != at:
            parents[at] = parents[parents[at]]
            at = parents[at]
        return at

    for at, item in enumerate(listed):
        for key in keys_of(item):
            parents[root(at)] = root(first_with.setdefault(key, at))
    groups: dict[int, list[T]] = {}
    for at, item in enumerate(listed):
        groups.setdefault(root(at), []).append(item)
    return list(groups.values())
