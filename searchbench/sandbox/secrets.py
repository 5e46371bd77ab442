"""Keeps keys out of bundles, out of what a model is sent, and out of the programs that tools start."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from searchbench.core.trace import Answer, Event, Note, Step, Trace

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)_"
    r"|(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(?:API|ACCESS|SECRET|PRIVATE)KEY|AUTHORIZATION|_PWD|_AUTH)$"
    r"|(?:^|_)(?:KEY|PAT|PASS|CREDENTIALS?)$",
    re.I,
)
# Keys that their issuers mark with a prefix, private keys, and passwords in addresses and headers.
# Each starts with plain text, which makes the search fast. The key is all of it, or the last group.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"sk-(?<![\w-]...)(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})",
        r"(?:sk|rk)_live_[A-Za-z0-9]{20,}",
        r"gh[pousr]_[A-Za-z0-9]{30,}",
        r"github_pat_\w{40,}",
        r"glpat-[\w-]{20,}",
        r"A[KS]IA(?<!\w....)[A-Z0-9]{16}\b",
        r"AIza[\w-]{35}",
        r"xox[abeprs]-[A-Za-z0-9-]{20,}",
        r"xai-[A-Za-z0-9]{40,}",
        r"gsk_[A-Za-z0-9]{40,}",
        r"hf_(?<!\w...)[A-Za-z0-9]{34,}",
        r"npm_[A-Za-z0-9]{36}",
        r"pypi-AgE[\w-]{50,}",
        r"eyJ(?<![\w-]...)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?s:.){40,8000}?)(?=-----END )",
        r"://[\w.%-]{0,100}:([^\s/@\"'{}$<>\[\]]{6,200})@",
        r"Bearer (?=[\w.~+/-]{0,200}\d)([\w.~+/-]{20,}=*)",
    )
]
_HARMLESS = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT")
SHORTEST_SECRET = 12


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name.replace("-", "_")))


def is_secret_value(value: str) -> bool:
    """A short value is a placeholder, such as "none" or "postgres", and may well be a word of the code."""
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= (8 if is_mixed else SHORTEST_SECRET)


def value_masker(environment: Mapping[str, str], *variables: str) -> Callable[[str], str]:
    """Make a function that masks the values of these variables, and of any whose name suggests a secret."""
    named = {v.strip(): k for k, v in sorted(environment.items()) if k in variables or is_secret_name(k)}
    # The longest goes first, as one value may hold another.
    values = sorted(filter(is_secret_value, named), key=len, reverse=True)

    def mask(text: str) -> str:
        for value in values:
            text = text.replace(value, f"[{named[value]}]")
        return text

    return mask


def without_secrets(text: str, *variables: str) -> str:
    """Mask this process's own secrets in text that is about to be cut short or sent to a model."""
    return value_masker(os.environ, *variables)(text)


def without_key_shapes(text: str) -> str:
    """Mask anything that has the shape of a well-known key. Lines keep their numbers."""

    def masked(found: re.Match[str]) -> str:
        start, end = (place - found.start() for place in found.span(found.lastindex or 0))
        return found[0][:start] + "[secret]" + "\n" * found[0].count("\n") + found[0][end:]

    for shape in _SHAPES:
        text = shape.sub(masked, text)
    return text


def text_masker() -> Callable[[str], str]:
    """Make a function that masks secrets both by value and by shape."""
    by_value = value_masker(os.environ)
    return lambda text: without_key_shapes(by_value(text))


def masked_trace(trace: Trace) -> Trace:
    """Mask secrets in all free text. Every trace passes here to enter a bundle."""
    mask_text = text_masker()

    def mask(value: Any) -> Any:
        if isinstance(value, str):
            return mask_text(value) if len(value) >= 8 else value
        if isinstance(value, dict):
            return {mask(key): mask(item) for key, item in value.items()}
        return [*map(mask, value)] if isinstance(value, list | tuple) else value

    def masked(event: Event) -> Event:
        if isinstance(event, Step):
            return replace(
                event, input=mask(event.input), output=mask(event.output), reason=mask(event.reason)
            )
        if isinstance(event, Answer):
            return replace(event, reason=mask(event.reason))
        return replace(event, data=mask(event.data)) if isinstance(event, Note) else event

    return replace(trace, events=tuple(map(masked, trace.events)), error=mask(trace.error))


def plain_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _HARMLESS if name in os.environ}
