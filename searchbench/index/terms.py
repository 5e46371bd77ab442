"""Text to search terms. A term is a 32-bit hash, so postings can be cached with no shared vocabulary."""

import re
import zlib
from collections import Counter
from functools import lru_cache
from itertools import chain

VERSION = 1

_NOT_WORD = bytes(c if c > 127 or chr(c).isalnum() or c == ord("_") else ord(" ") for c in range(256))
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")
_LONGEST_WORD = 80
_STOP_WORDS = frozenset(
    "an and are as at be been but by can do does for from had has have how if in into is it its me my no not "
    "of on or our should so that the their then there these they this to was we were what when which will "
    "with would you your".split()
)


def split_identifier(word: str) -> list[str]:
    """`parseHTTPDate` gives parse, http, date and the whole, parsehttpdate."""
    parts = [part.lower() for part in _PART.findall(word)]
    kept = [_singular(part) for part in parts if len(part) > 1 and part not in _STOP_WORDS]
    return [*(part for part in kept if not part.isdigit()), *(["".join(parts)] if len(parts) > 1 else [])]


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-1] if len(word) > 3 and word.endswith("s") and word[-2] not in "sui" else word


@lru_cache(maxsize=1 << 18)
def _word_terms(word: bytes) -> tuple[int, ...]:
    if len(word) > _LONGEST_WORD or word[0] in b"0123456789":
        return ()
    return tuple(zlib.crc32(part.encode()) for part in split_identifier(word.decode(errors="ignore")))


def count_terms(text: str) -> Counter[int]:
    words = text.encode(errors="ignore").translate(_NOT_WORD).split()
    return Counter(chain.from_iterable(map(_word_terms, words)))
