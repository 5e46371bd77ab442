"""Reads the token counts that providers and agents report, under the many names that they use."""

from dataclasses import replace

from searchbench.core.trace import Usage, total_usage

# Anthropic and those who follow it count these beside `input_tokens`.
_READS = (
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "cache_read_tokens",
    "cacheReadTokens",
    "input_tokens_cache_read",
)
_WRITES = (
    "cache_creation_input_tokens",
    "cacheCreationInputTokens",
    "cache_write_tokens",
    "cacheWriteTokens",
    "cacheWriteInputTokens",
    "input_tokens_cache_write",
)
_INPUTS = ("input_tokens", "inputTokens")
_OUTPUTS = ("completion_tokens", "output_tokens", "outputTokens")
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
    stated = read_count(fields, *_WRITES, "cache_write_input_tokens")
    return stated or read_count(_input_details(fields), "cache_write_tokens") or 0


def read_usage(fields: object, cost: object = None) -> Usage | None:
    """Reads usage, with the cache counted in `input` and thinking in `output`.

    Returns None if there is none or it is impossible: a negative count, an empty prompt, or more tokens
    read from the cache than were sent.
    """
    if not isinstance(fields, dict):
        return None
    names = ("prompt_tokens", *_INPUTS, *_OUTPUTS, *_READS, *_WRITES)
    if any(fields.get(name) is not None and read_count(fields, name) is None for name in names):
        return None
    output, total = read_count(fields, *_OUTPUTS), read_count(fields, "total_tokens", "totalTokens")
    sent, cached = _sent(fields, output, total), _cached(fields)
    if sent == 0 or (sent is None and output is None) or (sent and cached and cached > sent):
        return None
    if sent and total and total - sent > (output or 0):
        output = total - sent  # Gemini and xAI report thinking only in the total.
    costs = map(read_cost, (cost, *map(fields.get, ("cost", "cost_usd", "costUSD", "total_cost"))))
    usage = Usage(sent, cached, output, next(filter(None, costs), None))
    # Claude's totals leave out what an advisor or a compaction used within the same request.
    parts = fields.get("iterations")
    others = (
        [p for p in parts if isinstance(p, dict) and p.get("type") != "message"]
        if type(parts) is list
        else []
    )
    return replace(total_usage([usage, *map(read_usage, others)]), cost_usd=usage.cost_usd)


def _sent(fields: object, output: int | None, total: int | None) -> int | None:
    read, written = read_count(fields, *_READS) or 0, read_count(fields, *_WRITES) or 0
    if (sent := read_count(fields, "prompt_tokens")) is not None:
        # Some versions of LiteLLM leave out what was written to the cache.
        return sent + written if sent < read + written else sent
    if (sent := read_count(fields, *_INPUTS)) is None:
        return None
    includes_cache = total == sent + (output or 0) and sent >= read + written
    return sent if includes_cache else sent + read + written


def _cached(fields: object) -> int | None:
    in_details = read_count(_input_details(fields), "cached_tokens")
    names = ("cached_tokens", "cached_input_tokens", "cached", *_READS)
    return read_count(fields, *names) if in_details is None else in_details


def _input_details(fields: object) -> object:
    if isinstance(fields, dict):
        return fields.get("prompt_tokens_details") or fields.get("input_tokens_details")
    return None
