"""manifest.json: what was run, with which versions."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import orjson

from searchbench.core.errors import InputError
from searchbench.core.task import Task
from searchbench.core.tokens import COUNTER
from searchbench.core.version import __version__

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """`kind` is run, round, ladder, sweep, score or import; `details` holds what only that kind has.

    `comparisons` are pairs of incumbent and challenger. `lineage` has the rounds that this one continues,
    oldest first. `graph_builder` is None in a bundle made with no graph.
    """

    kind: str
    task_set: str
    systems: dict[str, dict[str, Any]]
    scorer: dict[str, Any]
    comparisons: list[tuple[str, str]] = field(default_factory=list)
    repeats: int = 1
    timeout: float | None = None
    graph_builder: str | None = None
    parent: dict[str, str] | None = None
    lineage: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    counter: str = COUNTER
    searchbench: str = __version__
    format: int = FORMAT_VERSION

    def to_json(self) -> dict[str, Any]:
        """As it reads back from the file."""
        document: dict[str, Any] = orjson.loads(orjson.dumps(asdict(self)))
        return document

    @classmethod
    def from_json(cls, document: Any, where: str) -> "Manifest":
        version = document.get("format") if isinstance(document, dict) else None
        if not isinstance(version, int):
            raise InputError(f"{where}: not a SearchBench manifest")
        try:
            return cls(**{**document, "comparisons": [(a, b) for a, b in document["comparisons"]]})
        except (TypeError, KeyError, ValueError) as error:
            raise InputError(f"{where}: the manifest is damaged: {error}") from error


def refuse_newer_format(manifest: bytes, where: str) -> None:
    try:
        version = orjson.loads(manifest).get("format")
    except (orjson.JSONDecodeError, AttributeError):
        return
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{where}: the bundle has format {version}, and this SearchBench reads up to {FORMAT_VERSION}. "
            "Upgrade SearchBench."
        )


def task_set_digest(tasks: Sequence[Task]) -> str:
    """The same for the same tasks in any order or file."""
    return hashlib.sha256("\n".join(sorted(task.instance_id for task in tasks)).encode()).hexdigest()[:16]
