"""Command lines as users write them: placeholders, variables, and files beside their settings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from searchbench.core.errors import InfrastructureError
from searchbench.core.folders import portable_path, without_absolute_paths
from searchbench.sandbox.secrets import without_secrets

_MARK = re.compile(r"\$\{(?:env:)?(?P<variable>\w+)(?::-(?P<default>[^}]*))?\}|\{(?P<place>\w+)\}")


def filled(text: str, places: Mapping[str, str], variables: bool = False) -> str:
    """`{name}` from `places`, and if asked `${NAME}` or `${NAME:-default}` from the environment."""

    def value(mark: re.Match[str]) -> str:
        name = mark["variable"]
        if not (name and variables):
            return places.get(mark["place"] or "", mark[0])
        found = (
            places.get("workspace") if name == "workspaceFolder" else os.environ.get(name, mark["default"])
        )
        if found is None:
            raise InfrastructureError(
                f"the variable {name} is not set. Set it, or write ${{{name}:-default}}"
            )
        return found

    return _MARK.sub(value, text)


def beside(folder: Path, word: str) -> str:
    """A program runs in the workspace, so a word that names a file in `folder` becomes its full path."""
    is_file = re.search(r"[./]", word) and os.path.isfile(folder / word)
    return os.path.abspath(folder / word) if is_file else word


def recordable(word: str) -> str:
    """With no secret and no absolute path."""
    if os.path.isabs(word) and os.path.isfile(word):
        is_ours = Path(word).resolve().is_relative_to(Path.cwd())
        return f"./{portable_path(Path(word))}" if is_ours else os.path.basename(word)
    return without_absolute_paths(without_secrets(word))
