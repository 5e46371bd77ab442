"""Keeps keys out of traces and out of the programs that tools start."""

import os
import re

_SECRET_NAME = re.compile(r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)(?:_|$)", re.I)
# A shorter value is a placeholder, such as "none" or "test-key", and may well be a word of the code.
SHORTEST_SECRET = 12
_HARMLESS = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.replace("-", "_"))) or name.lower() == "authorization"


def without_secrets(text: str, *variables: str) -> str:
    """Mask the values of these variables, and of any whose name suggests a secret."""
    for name in sorted(os.environ):
        if name in variables or is_secret_name(name):
            value = os.environ[name].strip()
            text = text.replace(value, f"[{name}]") if len(value) >= SHORTEST_SECRET else text
    return text


def plain_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _HARMLESS if name in os.environ}
