"""Which model, where, at what price, and within what limits."""

import os
from dataclasses import asdict, dataclass, field, fields
from typing import Any
from urllib.parse import urlsplit

from searchbench.core.errors import InfrastructureError, import_extra
from searchbench.core.task import DEFAULT_TIMEOUT
from searchbench.core.trace import Usage
from searchbench.inputs.settings import Table
from searchbench.models.messages import Reply

_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
# The rest of a run's time is for its last turn.
_SHARE_OF_TIMEOUT = 0.8


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens. `cached` is for reading the prompt cache."""

    input: float
    output: float
    cached: float
    cache_write: float

    def cost(self, tokens_in: int, tokens_out: int, cached: int = 0, written: int = 0) -> float:
        fresh = (tokens_in - cached - written) * self.input + written * self.cache_write
        return (fresh + cached * self.cached + tokens_out * self.output) / 1e6


@dataclass(frozen=True)
class ModelSpec:
    """`options` go into each request as they are. With `recorded` replies, no provider is asked."""

    api: str
    name: str
    key_env: str
    base_url: str | None = None
    max_output_tokens: int = 4096
    retries: int = 5
    options: dict[str, Any] = field(default_factory=dict)
    prices: Prices | None = None
    recorded: tuple[Reply, ...] | None = None

    def check(self) -> None:
        """Fail before a round starts, rather than once in each of its runs."""
        self.key()
        import_extra(self.api, "models")

    def key(self) -> str:
        """A local server needs none, but the SDKs insist on one."""
        key = os.environ.get(self.key_env, "").strip()
        if not key and not (self.base_url and self.key_env == _KEY_VARIABLES[self.api]):
            raise InfrastructureError(
                f"model {self.name} needs a key. Put it in the variable {self.key_env}."
            )
        return key or "none"

    def usage(self, tokens_in: int, tokens_out: int, cached: int | None, written: int = 0) -> Usage:
        cost = (
            round(self.prices.cost(tokens_in, tokens_out, cached or 0, written), 9) if self.prices else None
        )
        return Usage(tokens_in, cached, tokens_out, cost)

    def describe(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if k != "recorded" and v is not None and v != {}}


@dataclass(frozen=True)
class RunLimits:
    """For one run. `turns` includes the last, which asks for an answer. `tokens` are billed tokens."""

    turns: int = 20
    tool_calls: int = 60
    tokens: int = 400_000
    seconds: float = DEFAULT_TIMEOUT * _SHARE_OF_TIMEOUT

    def describe(self) -> dict[str, Any]:
        return asdict(self)


def read_model(system: Table, round_table: Table) -> ModelSpec:
    """The system's `model` table over the round's."""
    table = _merged("model", system, round_table)
    if not table.values:
        raise system.error("tools", 'no model given. Add model = { api = "openai", name = "..." }')
    table.allow(*(each.name for each in fields(ModelSpec) if each.name != "recorded"))
    api = table.choice("api", tuple(_KEY_VARIABLES), "openai")
    key_env = table.get("key_env", str, _KEY_VARIABLES[api])
    if not (key_env.isidentifier() and key_env.isupper()):
        raise table.error("key_env", "key_env must name a variable, in capitals, and not hold the key")
    if "name" not in table.values:
        raise table.error("model", "the model has no name")
    return ModelSpec(
        api=api,
        name=table.require("name", str),
        key_env=key_env,
        base_url=_base_url(table),
        max_output_tokens=table.positive("max_output_tokens", int, ModelSpec.max_output_tokens),
        retries=int(_not_negative(table, "retries", int, ModelSpec.retries)),
        options=table.table("options").values,
        prices=_prices(table.table("prices")) if "prices" in table.values else None,
    )


def read_limits(system: Table, round_table: Table) -> RunLimits:
    """The system's `limits` table over the round's."""
    table = _merged("limits", system, round_table)
    table.allow(*(each.name for each in fields(RunLimits)))
    counts = {
        key: table.positive(key, int, getattr(RunLimits, key)) for key in ("turns", "tool_calls", "tokens")
    }
    seconds = round_table.positive("timeout", float, DEFAULT_TIMEOUT) * _SHARE_OF_TIMEOUT
    return RunLimits(**counts, seconds=table.positive("seconds", float, seconds))


def _merged(key: str, system: Table, round_table: Table) -> Table:
    holder = system if key in system.values else round_table
    return holder.child(round_table.table(key).values | system.table(key).values)


def _base_url(table: Table) -> str | None:
    url = table.get("base_url", str, None)
    if url is None:
        return None
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise table.error("base_url", "base_url must be an address such as http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query:
        raise table.error(
            "base_url", "base_url is recorded, so it may hold no password or query. Use key_env."
        )
    return url


def _prices(table: Table) -> Prices:
    table.allow(*(each.name for each in fields(Prices)))
    fresh, _ = table.require("input", float), table.require("output", float)
    return Prices(*(_not_negative(table, each.name, float, fresh) for each in fields(Prices)))


def _not_negative(table: Table, key: str, kind: type[float], default: float) -> float:
    value = table.get(key, kind, default)
    if not 0 <= value < float("inf"):
        raise table.error(key, f"{key} must be 0 or more, found {value!r}")
    return value
