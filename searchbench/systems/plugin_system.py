"""Runs a System that the user wrote. Its evidence is counted here, and never taken on trust."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from searchbench.core.errors import InfrastructureError, InputError
from searchbench.core.task import Brief
from searchbench.core.tokens import count_tokens
from searchbench.core.trace import Event, Sighting, Step
from searchbench.core.workers.loop import Send, described
from searchbench.core.workers.process import WorkerDied, WorkerProcess, WorkerTimeout
from searchbench.index.index import Index
from searchbench.inputs.plugins import Part
from searchbench.inputs.settings import Table
from searchbench.sandbox.secrets import without_key_shapes, without_secrets
from searchbench.systems.events import checked
from searchbench.systems.system import PLUGINS, SystemSpec

_BUILD_SECONDS = 600.0


@dataclass(frozen=True)
class PluginSystem(SystemSpec):
    part: Part

    def describe(self) -> dict[str, object]:
        return self.part.describe()

    def check(self) -> None:
        check_plugins([(self.part, "run", ("brief", "index"))])

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        for event in self.part.build().run(brief, index):
            yield _counted(checked(event), index) if isinstance(event, Step) else event


def _counted(step: Step, index: Index) -> Step:
    """Count a step's output, with the code that its sightings claim and the output lacks."""
    lacking = [text for seen in step.sightings if (text := _unshown(seen, step.output, index))]
    output = "\n".join(filter(None, [step.output, *lacking]))
    # A step that gives no output may have seen more than we can count, but not less.
    tokens = max(count_tokens(output), 0 if step.output else step.evidence_tokens)
    return replace(step, output=output, evidence_tokens=tokens)


def _unshown(seen: Sighting, output: str, index: Index) -> str:
    if seen.path not in index.facts:
        return ""
    lines = index.read(seen.path).split("\n") if seen.lines or seen.level == "opened" else []
    claimed = [line for first, last in seen.lines for line in lines[first - 1 : last]] or lines
    written = [line.strip() for line in claimed if line.strip()]
    # With no line numbers, any part of the file may be what it showed.
    needed = (len(written) + 1) // 2 if seen.lines else 1
    if written and sum(line in output for line in written) < needed:
        return "\n".join(claimed)
    return "" if output else seen.path


def check_plugins(uses: Sequence[tuple[Part, str, tuple[str, ...]]]) -> None:
    """Build each part, and see that its method takes these arguments. The user's code runs in a worker."""
    worker = WorkerProcess(_Builder)
    try:
        for part, method, arguments in uses:
            try:
                problem = worker.ask("problem", part, method, arguments, timeout=_BUILD_SECONDS)
            except (InfrastructureError, WorkerDied, WorkerTimeout) as error:
                problem = f"cannot be built: {str(error) or f'it took over {_BUILD_SECONDS:g} s'}"
            if problem:
                raise InputError(f"the plug-in {part.use} {without_key_shapes(without_secrets(problem))}")
    finally:
        worker.kill()


class _Builder:
    def __init__(self, send: Send) -> None:
        pass

    def problem(self, part: Part, method: str, arguments: tuple[str, ...]) -> str | None:
        try:
            built = part.build()
        except (Exception, SystemExit) as error:
            return f"cannot be built: {described(error)}"
        wanted = f"cannot be called: it needs a method {method}({', '.join(('self', *arguments))})"
        function = getattr(built, method, None)
        if not callable(function):
            return wanted
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            return f"{wanted} that is not async"
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError:
            return wanted
        except ValueError:  # Compiled code may have no signature.
            pass
        return None


def read(table: Table, round_table: Table) -> PluginSystem:
    return PluginSystem(PLUGINS.read(table.values, table))
