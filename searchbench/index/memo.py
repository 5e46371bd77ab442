"""Values that live as long as the index that they were derived from."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from searchbench.index.index import Index

T = TypeVar("T")


def per_index(build: Callable[[Index], T]) -> Callable[[Index], T]:
    """Like a cached property of Index, declared elsewhere. Its time counts as index time."""
    key = f"{build.__module__}.{build.__qualname__}"

    @wraps(build)
    def built(index: Index) -> T:
        if key not in vars(index):
            with index.building():
                vars(index)[key] = build(index)
        value: T = vars(index)[key]
        return value

    return built
