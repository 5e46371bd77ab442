"""Tells a failure of a model's provider from a failure of the system under test."""

import re

# A wrong key, address or quota says nothing of the system, and neither does a server that is down.
_STATUSES = frozenset((401, 402, 403, 404, 407, 408, 409, 429, *range(500, 600)))
_STATUS_IN_TEXT = re.compile(r"(?:error|status|code|http(?:/[\d.]+)?)\W{1,4}(\d{3})\b(?![.,]\d)", re.I)
_THROTTLED = r"rate[ _-]?limit|usage limit|hit your limit|too many requests|throttling|please wait before"
# Some providers answer these with 400, and agent programs print them with no status.
_OUTAGE = re.compile(
    "|".join(
        (
            r"(?:invalid|incorrect|missing|expired|no|valid)[ _](?:x-)?api[ _-]?key",
            r"api[ _-]?key[ _](?:is )?(?:not valid|invalid|expired|missing|not found|not set)",
            r"authentication[ _](?:error|failed)|unauthori[sz]ed|not logged in|token has expired",
            r"credit balance|out of credits|insufficient[ _](?:credit|balance|funds|quota)|payment required",
            r"exceeded your (?:current )?quota|quota exceeded|resource[ _]exhausted",
            _THROTTLED,
            r"overloaded|service unavailable|bad gateway|gateway time-?out|server[ _]error|high demand",
            r"connection (?:error|refused|reset)|unable to connect|cannot connect|stream disconnected",
            r"error sending request|fetch failed|\bE(?:CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN)\b",
        )
    ),
    re.I,
)
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window|limit)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|input token count|maximum prompt length|reduce the length of the messages",
    re.I,
)


def is_outage(message: str, status: int | None = None) -> bool:
    """Whether an error says that the provider is down, or that the key, credit or address is wrong.

    With no HTTP `status`, one is looked for in the message. Give only errors, never a tool's output.
    """
    statuses = [status] if status else map(int, _STATUS_IN_TEXT.findall(message))
    is_failure = bool(_STATUSES.intersection(statuses) or _OUTAGE.search(message))
    return is_failure and not is_overflow(message, status)


def is_overflow(message: str, status: int | None = None) -> bool:
    """Whether an error says that the conversation is too long. A rate limit may also speak of tokens."""
    is_throttled = status == 429 or re.search(_THROTTLED, message, re.I)
    return not is_throttled and (status == 413 or bool(_OVERFLOW.search(message)))
