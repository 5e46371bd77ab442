"""Long lists, cut short."""

from collections.abc import Sequence


def capped(rows: Sequence[str], most: int, total: int | None = None) -> list[str]:
    """The first rows, then one that counts the rest. Give `total` if only the first rows were made."""
    hidden = (len(rows) if total is None else total) - most
    return [*rows[:most], *([f"... and {hidden} more"] if hidden > 0 else [])]
