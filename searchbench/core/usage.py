"""Reads the token counts that providers and agents report, under the many names that they use."""

from searchbench.core.trace import Usage

_READS = ("cache_read_input_tokens", "cacheReadInputTokens", "cache_read_tokens")
_WRITES = ("cache_creation_input_tokens", "cacheCreationInputTokens", "cache_write_tokens")
_LARGEST = 10**15


def read_count(fields: object, *names: str) -> int | None:
    """Returns the first of these fields that holds a count."""
    values = [fields.get(name, "") for name in names] if isinstance(fields, dict) else []
    return next((int(v) for v in values if type(v) in (int, float) and 0 <= v < _LARGEST), None)


def read_cost(value: object) -> float | None:
    """Returns a cost in dollars. Agents write 0 where they know none."""
    return float(value) if isinstance(value, int | float) and 0 < value < _LARGEST else None


def cache_writes(fields: object) -> int:
    """Returns the input tokens that were written to the prompt cache, which have their own price."""
    return read_count(fields, *_WRITES) or 0


def read_usage(fields: object, cost: object = None) -> Usage | None:
    """Reads usage as OpenAI, Anthropic, LiteLLM or ATIF report it. `input` includes the cache."""
    if not isinstance(fields, dict):
        return None
    read, written = read_count(fields, *_READS), cache_writes(fields)
    if (sent := read_count(fields, "prompt_tokens")) is not None:
        # Some versions of LiteLLM leave out what was written to the cache.
        sent += written if sent < (read or 0) + written else 0
    elif (sent := read_count(fields, "input_tokens", "inputTokens")) is not None:
        sent += (read or 0) + written
    output = read_count(fields, "completion_tokens", "output_tokens", "outputTokens")
    if sent is None and output is None:
        return None
    details = fields.get("prompt_tokens_details") or fields.get("input_tokens_details")
    hits = (read_count(details, "cached_tokens"), read_count(fields, "cached_tokens", "cached_input_tokens"))
    costs = map(read_cost, (cost, *map(fields.get, ("cost", "cost_usd", "costUSD"))))
    return Usage(
        sent, next((n for n in hits if n is not None), read), output, next(filter(None, costs), None)
    )
