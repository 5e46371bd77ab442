"""Finds the folders in which coding agents keep their settings and their logs."""

import os
from pathlib import Path


def claude_home() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", ".claude")


def codex_home() -> Path:
    return _folder("CODEX_HOME", ".codex")


def gemini_home() -> Path:
    return _folder("GEMINI_CLI_HOME", "") / ".gemini"


def opencode_config() -> Path:
    return _folder("XDG_CONFIG_HOME", ".config") / "opencode"


def opencode_data() -> Path:
    return _folder("XDG_DATA_HOME", ".local/share") / "opencode"


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()
