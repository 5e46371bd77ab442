"""Defines what the runner needs from a system, and adapts the user's plug-ins to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Protocol

from searchbench.core.task import Brief
from searchbench.core.trace import Event
from searchbench.index.index import Index
from searchbench.inputs.plugins import Registry

PLUGINS = Registry("system")


class System(Protocol):
    def run(self, brief: Brief, index: Index) -> Iterable[Event]:
        """Yield Steps as they happen, then an Answer. Raise RunFailure to end with another status."""


class SystemSpec(ABC):
    """A system's resolved settings. A worker gets a fresh copy for each run."""

    uses_model: ClassVar[bool] = False
    """Such a system varies between runs, so it is repeated by default."""

    crash_status: ClassVar[str] = "policy-error"
    """The status of a run that raises something other than RunFailure, or kills its process."""

    @abstractmethod
    def run(self, brief: Brief, index: Index) -> Iterable[Event]: ...

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Return a table that `read_system` reads back, with no secret and no absolute path."""

    def check(self) -> None:  # noqa: B027
        """Raise an error before the round starts if every run would fail."""

    @property
    def extra_seconds(self) -> float:
        """The seconds that a run may take beyond the timeout."""
        return 0

    @property
    def lacks_sandbox(self) -> bool:
        """Whether an agent runs commands that could read the fix."""
        return False
