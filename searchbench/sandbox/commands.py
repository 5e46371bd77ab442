"""Reading a command and its variables from a user's table."""

import hashlib
import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from searchbench.inputs.settings import Table
from searchbench.sandbox.secrets import SHORTEST_SECRET, is_secret_name
from searchbench.sandbox.words import beside

_SHELL_SYNTAX = {"&&", "||", "|", ";", ">", ">>", "<", "&", "2>&1"}


def read_command(table: Table, key: str, dotted_only: bool = False) -> tuple[str, ...]:
    """A list of words, or a line to split. With `dotted_only`, only ./ and ../ name the user's files."""
    value = table.values[key]
    try:
        words = shlex.split(value) if isinstance(value, str) else table.strings(key)
    except ValueError as error:
        raise table.error(key, f"{key} cannot be split into words: {error}") from error
    if not words:
        raise table.error(key, f"{key} is empty")
    if isinstance(value, str) and _SHELL_SYNTAX.intersection(words):
        raise table.error(key, f'{key} does not run in a shell. For one, write ["sh", "-c", "..."]')
    return tuple(
        word if dotted_only and not word.startswith(("./", "../")) else beside(table.folder, word)
        for word in words
    )


def read_variables(table: Table) -> dict[str, str]:
    variables = {name: table.require(name, str) for name in table.values}
    for name, value in variables.items():
        if is_secret_name(name) and len(value) >= SHORTEST_SECRET and "${" not in value:
            raise table.error(
                name, f'env is recorded, so it may hold no secret. Write {name} = "${{VARIABLE}}"'
            )
    return variables


def digest_of_files(words: Iterable[str], folder: Path) -> str | None:
    """Of the user's own files among the words, so that a changed script is a changed system."""
    files = [Path(word) for word in words if os.path.isabs(word) and os.path.isfile(word)]
    own = [file for file in files if file.resolve().is_relative_to(folder.resolve())]
    return hashlib.sha256(b"".join(file.read_bytes() for file in own)).hexdigest() if own else None
