"""Tells a failure of a model's provider from a failure of the system under test."""

import re

# A wrong key or quota says nothing of the system, and neither does a server that is down.
_STATUSES = frozenset((401, 402, 403, 408, 409, 429, *range(500, 600)))
_STATUS_IN_TEXT = re.compile(r"(?:error|status|code|http(?:/[\d.]+)?)\W{1,4}(\d{3})\b(?![.,]\d)", re.I)
# Some providers answer these with 400, and agent programs print them with no status.
_WORDINGS = (
    r"\b(?:invalid|incorrect|missing|expired|no|valid)[ _](?:x-)?api[ _-]?key",
    r"api[ _-]?key[ _](?:is )?(?:not valid|invalid|expired|missing|not found|not set)",
    r"authentication[ _]?(?:error|failed)|failed to authenticate|unauthori[sz]ed|token (?:has )?expired",
    r"not logged in|/login\b",
    r"credit balance|(?:insufficient|out of|more)[ _](?:credit|balance|funds|quota)|payment required",
    r"exceeded your (?:current )?quota|quota.?(?:exceeded|error)|resource.?exhausted|billing.(?:error|hard)",
    r"rate.?limit|usage.?limit|hit your (?:\w+ )?limit|too many requests|throttling",
    r"overloaded|high demand|at capacity|(?:service|temporarily|currently).?unavailable",
    r"bad gateway|gateway time.?out|server.?error|api.?timeout.?error",
    r"connection.?(?:error|failed|refused|reset)|(?:unable to|failed to|cannot) connect",
    r"stream disconnected|error sending request|fetch failed|\bE(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN)\b",
)
_OUTAGE = re.compile("|".join(_WORDINGS), re.IGNORECASE)


def is_outage(message: str, status: int | None = None) -> bool:
    """Whether an error says that the provider is down or out of reach, or that the key or credit is bad.

    With no HTTP `status`, one is looked for in the message. Give only errors, never a tool's output.
    """
    statuses = [status] if status else map(int, _STATUS_IN_TEXT.findall(message))
    return bool(_STATUSES.intersection(statuses) or _OUTAGE.search(message))
