"""ask.toml: the model, the policy and the named scopes."""

import os
from pathlib import Path
from typing import Any

import platformdirs

from searchbench.core.settings import Table, read_table


def read_setup(file: Path | None, model_flags: dict[str, Any] | None = None) -> Table:
    """Never a file found in a repository, which could send a question and a key to a server of its own."""
    usual = (
        os.environ.get("SEARCHBENCH_ASK_CONFIG") or platformdirs.user_config_path("searchbench") / "ask.toml"
    )
    path = file or Path(usual)
    table = read_table(path) if file or path.exists() else Table({})
    table.allow("model", "limits", "policy", "context_tokens", "default_scope", "scopes")
    given = {key: value for key, value in (model_flags or {}).items() if value is not None}
    return table.child(table.values | {"model": table.table("model").values | given})
