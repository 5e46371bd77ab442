"""Which changed files a person wrote as code, and so could be gold."""

import re

from searchbench.core.roles import role_of

_GENERATED_PATH = re.compile(
    r"(^|/)(vendor|node_modules|third_party|dist|generated|__generated__)/"
    r"|\.(min\.(js|css)|pb\.(go|cc|h)|pb\.gw\.go|g\.(cs|dart)|lock|sum|map)$|_pb2(_grpc)?\.pyi?$"
    r"|[._-](generated|gen)\.\w+$|-lock\.(json|yaml)$"
)
_GENERATED_HEADER = re.compile(
    r"@generated\b|\bDO NOT EDIT\b|(?i:\b(?:file|code) (?:is|was) auto(?:matically |-)?generated)"
)
_CONFIGURATION = re.compile(
    r"(^|/)\.[^/]+(/|$)|\.(toml|ya?ml|ini|cfg|conf|json|txt|in|properties)$|(^|/)(go\.mod|Dockerfile|Makefile)$"
)
_HEADER_LINES = 25


def kind_of(path: str) -> str:
    """`code`, `generated`, `configuration`, `test`, `doc` or `data`."""
    role = role_of(path)
    if role in ("code", "data") and _GENERATED_PATH.search(path):
        return "generated"
    if role == "code" and _CONFIGURATION.search(path):
        return "configuration"
    return "doc" if role == "changelog" else role


def says_generated(text: str) -> bool:
    """A comment at the top says so. A generator's own source holds the same words, but in a string."""
    head = text[:3000].split("\n")[:_HEADER_LINES]
    return any(
        line.lstrip().startswith(("#", "/", "*", "<!--")) and _GENERATED_HEADER.search(line) for line in head
    )
