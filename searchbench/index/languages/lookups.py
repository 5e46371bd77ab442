"""Memory for lookups that call one another, over imports and bases that may form a cycle."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

Key = TypeVarTuple("Key")
T = TypeVar("T")

DEEPEST_LOOKUP = 50


def remembered(lookup: Callable[[*Key], T]) -> Callable[[*Key], T | None]:
    """`lookup`, which gives None where it meets itself again or lies DEEPEST_LOOKUP calls deep."""
    answers: dict[tuple[*Key], T | None] = {}
    depth = 0

    def answer(*key: *Key) -> T | None:
        nonlocal depth
        if (known := answers.get(key)) is not None or depth >= DEEPEST_LOOKUP or key in answers:
            return known
        answers[key] = None
        depth += 1
        answers[key] = found = lookup(*key)
        depth -= 1
        return found

    return answer
