"""The values that all formats share, each in the many shapes that providers give it."""

from typing import Any

import orjson

from searchbench.core.trace import Usage

_UNCACHED = ("input_tokens", "inputTokens")
_READS = ("cache_read_input_tokens", "cacheReadInputTokens", "cache_read_tokens")
_WRITES = ("cache_creation_input_tokens", "cacheCreationInputTokens", "cache_write_tokens")
_LARGEST = 10**15


def at(value: Any, *keys: str | int) -> Any:
    """A nested value, or None if any level is missing."""
    for key in keys:
        try:
            value = value[key]
        except (KeyError, IndexError, TypeError):
            return None
    return value


def text_of(content: Any) -> str:
    """From a string, a part, or a list of parts. Parts with no text, such as images, add nothing."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return "" if content is None else str(content)


def arguments_of(given: Any) -> dict[str, Any]:
    """From an object or its JSON. Anything else is kept whole as `input`."""
    try:
        parsed = orjson.loads(given) if isinstance(given, str) else given
    except orjson.JSONDecodeError:
        parsed = given
    return parsed if isinstance(parsed, dict) else {"input": given} if given else {}


def count(fields: Any, *names: str) -> int | None:
    """The first of these fields that holds a count."""
    values = (at(fields, name) for name in names)
    return next((int(v) for v in values if type(v) in (int, float) and 0 <= v < _LARGEST), None)


def price(value: Any) -> float | None:
    """Agents write 0 where they know no price."""
    return float(value) if type(value) in (int, float) and 0 < value < _LARGEST else None


def usage_of(fields: Any, cost: Any = None) -> Usage | None:
    """Usage as OpenAI, Anthropic, LiteLLM or ATIF report it, with the cache counted in `input`."""
    read, written = count(fields, *_READS), count(fields, *_WRITES) or 0
    details = at(fields, "prompt_tokens_details") or at(fields, "input_tokens_details")
    cached = (count(details, "cached_tokens"), count(fields, "cached_tokens", "cached_input_tokens"), read)
    if (sent := count(fields, "prompt_tokens")) is not None:
        # Some versions of LiteLLM leave out what was written to the cache.
        sent += written if sent < (read or 0) + written else 0
    elif (sent := count(fields, *_UNCACHED)) is not None:
        sent += (read or 0) + written
    output = count(fields, "completion_tokens", "output_tokens", "outputTokens")
    if sent is None and output is None:
        return None
    costs = (cost, *(at(fields, name) for name in ("cost", "cost_usd", "costUSD")))
    known = next((value for value in cached if value is not None), None)
    return Usage(sent, known, output, next(filter(None, map(price, costs)), None))
