"""What every format is read into."""

from dataclasses import dataclass, field
from typing import Any

from searchbench.core.trace import Usage


@dataclass
class LoggedCall:
    """`output` is None if no result came back. `folder` is where the call ran, if that was recorded.

    `is_summary` marks a subagent's report on steps that the trajectory holds as well.
    """

    tool: str
    arguments: dict[str, Any]
    output: str | None = None
    failed: bool = False
    folder: str | None = None
    is_summary: bool = False


@dataclass
class LoggedTurn:
    """One call to the model."""

    text: str = ""
    calls: list[LoggedCall] = field(default_factory=list)
    usage: Usage | None = None


@dataclass
class Trajectory:
    """`total` is the usage stated for the whole run, and `folder` is where the agent started.

    `ending` is the agent's own word for how the run ended. `patch` is the one that it submitted.
    """

    agent: str
    turns: list[LoggedTurn]
    model_calls: int | None
    model: str = ""
    instance_id: str = ""
    prompt: str = ""
    folder: str = ""
    keeps_directory: bool = True
    total: Usage | None = None
    lacks_usage: bool = False
    reply: str = ""
    patch: str = ""
    ending: str = ""
    resolved: bool | None = None

    @property
    def calls(self) -> list[LoggedCall]:
        return [call for turn in self.turns for call in turn.calls]
