"""Running a script in pydantic-monty, within limits."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from searchbench.core.errors import import_extra
from searchbench.core.task import Lines
from searchbench.index.index import Index
from searchbench.tools.lookups.searches import deadline_after
from searchbench.tools.scripts.host import Host
from searchbench.tools.scripts.outputs import Outputs, as_json
from searchbench.tools.scripts.watchdog import killed_at
from searchbench.tools.tool import ToolError

_LONGEST_ERROR = 600


@dataclass(frozen=True)
class ScriptLimits:
    """`seconds` includes the time in searches. `output_bytes` bounds the return value as JSON."""

    seconds: float = 30.0
    memory_mb: int = 256
    calls: int = 10_000
    output_bytes: int = 8_000


@dataclass(frozen=True)
class Evaluation:
    """`value` is the script's last expression as JSON. `calls` are its searches, as written in code."""

    value: str
    calls: list[str]
    seen: dict[str, set[Lines]]
    written: list[str]


def evaluate(code: str, index: Index, limits: ScriptLimits, folder: Path | None = None) -> Evaluation:
    """Raises ToolError if the script fails or passes a limit. With no folder it can write nothing."""
    monty = import_extra("pydantic_monty", "scripts")
    # Indexing is not the script's time.
    _ = index.graph, index.text if "keywords" in code else None
    deadline = deadline_after(limits.seconds)
    host, outputs = Host(index, deadline), Outputs(folder) if folder else None
    calls: list[str] = []
    functions = {name: _search(name, function, calls) for name, function in host.functions().items()}
    functions |= {"write": _catchable(outputs.write)} if outputs else {}
    bounds = {
        "max_memory": limits.memory_mb << 20,
        "max_suspensions": limits.calls,
        "max_total_sleep_secs": 0,
    }
    try:
        with (
            monty.Monty(max_processes=1) as pool,
            pool.checkout(limits=bounds) as session,
            killed_at(deadline, session.worker_pid),
        ):
            value = session.feed_run(code, external_lookup=functions, print_callback=lambda *_: None)
    except monty.MontyError as error:
        if time.monotonic() >= deadline:
            raise ToolError(f"the script passed its time limit of {limits.seconds:g} s") from error
        raise ToolError(_cause(error)[:_LONGEST_ERROR]) from error
    encoded = as_json(value)
    if len(encoded) > limits.output_bytes:
        raise ToolError(
            f"the result is {len(encoded):,} bytes, over the limit of {limits.output_bytes:,}. Return less."
        )
    return Evaluation(encoded.decode(), calls, host.seen, outputs.written if outputs else [])


def _cause(error: Any) -> str:
    """With the script's line, where it has one."""
    frames = error.traceback() if hasattr(error, "traceback") else None
    return f"line {frames[-1].line}: {error.display('type-msg')}" if frames else str(error)


def _search(name: str, function: Callable[..., object], calls: list[str]) -> Callable[..., object]:
    def call(*arguments: Any, **keywords: Any) -> object:
        written = [*(f"{each!r:.80}" for each in arguments), *(f"{k}={v!r:.80}" for k, v in keywords.items())]
        calls.append(f"{name}({', '.join(written)})")
        if not all(isinstance(each, str) for each in (*arguments, *keywords.values())):
            raise TypeError(f"{name} takes only strings")
        return function(*arguments, **keywords)

    return _catchable(call)


def _catchable(function: Callable[..., object]) -> Callable[..., object]:
    """A script can name only the built-in exceptions."""

    def call(*arguments: Any, **keywords: Any) -> object:
        try:
            return function(*arguments, **keywords)
        except ToolError as error:
            raise ValueError(str(error)) from None

    return call
