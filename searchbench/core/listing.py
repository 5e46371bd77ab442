"""Long lists, cut short."""

from collections.abc import Collection, Sequence


def capped(rows: Sequence[str], most: int, total: int | None = None) -> list[str]:
    """The first rows, then one that counts the rest. Give `total` if only the first rows were made."""
    hidden = (len(rows) if total is None else total) - most
    return [*rows[:most], *([f"... and {hidden} more"] if hidden > 0 else [])]


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number after it if it is taken."""
    numbered = (f"{name}-{number}" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)
