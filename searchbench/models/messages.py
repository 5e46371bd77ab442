"""A conversation, in a form that belongs to neither API."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Protocol

import orjson

from searchbench.core.tokens import count_tokens
from searchbench.core.trace import Usage
from searchbench.tools.tool import Tool


@dataclass(frozen=True)
class Call:
    """`arguments` is the text that the model wrote, which need not be JSON."""

    id: str
    tool: str
    arguments: str

    def parsed(self) -> dict[str, Any] | None:
        try:
            value = orjson.loads(self.arguments.strip() or "{}")
        except orjson.JSONDecodeError:
            return None
        return value if isinstance(value, dict) else None


@dataclass(frozen=True)
class Message:
    """A `tool` message answers the call `call_id`. `native` is reasoning that a provider wants back."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    native: dict[str, Any] | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Message":
        return cls(**{**fields, "calls": tuple(Call(**call) for call in fields.get("calls", ()))})


def message_tokens(messages: Sequence[Message]) -> int:
    """An estimate, by the evidence counter."""
    return sum(count_tokens(m.text) + sum(count_tokens(c.arguments) for c in m.calls) for m in messages)


@dataclass(frozen=True)
class Reply:
    message: Message
    usage: Usage | None = None
    refused: bool = False


class ContextOverflow(Exception):
    """The conversation no longer fits the model."""


class Model(Protocol):
    def reply(
        self, preamble: str, messages: Sequence[Message], tools: Sequence[Tool], may_call: bool
    ) -> Reply:
        """Raises ContextOverflow, or RunFailure once its retries are spent."""
