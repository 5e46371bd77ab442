"""What the runner asks of anything that searches."""

from collections.abc import Iterable
from typing import Any, Protocol

from searchbench.core.task import Brief
from searchbench.core.trace import Event
from searchbench.index.index import Index

DEFAULT_TIMEOUT = 600.0


class System(Protocol):
    def run(self, brief: Brief, index: Index) -> Iterable[Event]:
        """Steps as they happen, then an Answer. Raise RunFailure to end with another status."""


class SystemSpec(Protocol):
    """A system's resolved settings. It is pickled to a worker, which builds a fresh system for each run."""

    @property
    def uses_model(self) -> bool:
        """Such a system varies between runs, so it is repeated by default."""

    @property
    def crash_status(self) -> str:
        """The status of a run that raises something other than RunFailure, or kills its process."""

    def build(self) -> System: ...

    def describe(self) -> dict[str, Any]:
        """A table that `read_system` reads back, with no secret and no absolute path."""
