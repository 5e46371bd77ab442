"""The one counter of evidence tokens. It needs no vocabulary, so it counts the same everywhere."""

import re

COUNTER = "wordpiece-1"

# The lengths are calibrated by benchmarks/token_counter.py. Any change needs a new COUNTER.
_PIECE = re.compile(
    r"[ _.(]?(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,4}(?![a-z]))|\d{1,3}"
    r"| ?[^\w\s]{1,3}\n*|\n+|[ \t]{1,64}(?!\S)|[ \t]|\S"
)


def count_tokens(text: str) -> int:
    return _PIECE.subn("", text)[1]
