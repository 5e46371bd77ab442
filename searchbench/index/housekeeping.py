"""Measuring and emptying the cache. Only our own parts are touched, as the user may share the folder."""

import shutil
from pathlib import Path

from searchbench.core.folders import cache_folder

_PARTS = {"index": "index.sqlite*", "repos": "repos", "releases": "releases", "files": "carried-files"}


def _places(part: str) -> list[Path]:
    return sorted(cache_folder().glob(_PARTS[part]))


def cache_sizes() -> dict[str, int]:
    return {
        part: sum(
            file.lstat().st_size
            for place in _places(part)
            for file in (place, *place.rglob("*"))
            if file.is_file()
        )
        for part in _PARTS
    }


def clear_cache(everything: bool) -> int:
    """Returns the bytes freed."""
    before = sum(cache_sizes().values())
    for part in _PARTS if everything else ["index"]:
        for place in _places(part):
            shutil.rmtree(place) if place.is_dir() else place.unlink(missing_ok=True)
    return before - sum(cache_sizes().values())
