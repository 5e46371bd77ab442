"""Where nothing may be written. Checked before the work, so that none is wasted."""

from pathlib import Path

from searchbench.bundles.bundle import Bundle
from searchbench.core.errors import InputError


def check_destination(path: Path) -> None:
    for parent in path.resolve().parents:
        if parent.is_file():
            raise InputError(f"{path} cannot be written: {parent.name} is a file, not a folder.")
        if (holder := Bundle(parent)).has("manifest.json") and holder.is_complete:
            raise InputError(
                f"{path} is inside a finished bundle, which is never rewritten. Write elsewhere."
            )
