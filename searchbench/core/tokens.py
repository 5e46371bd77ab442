"""The one counter of evidence tokens. It needs no vocabulary, so it counts the same everywhere."""

import re

COUNTER = "wordpiece-1"

_PIECE = re.compile(
    r"[ _.(]?(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,4}(?![a-z]))|\d{1,3}| ?[^\w\s]{1,3}\n*|\n+|[ \t]{1,64}|\S"
)


def count_tokens(text: str) -> int:
    return _PIECE.subn("", text)[1]
