"""Runs any program as a system: it gets the prompt in a fresh workspace, and its output is imported."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from searchbench.core.answers import answer_in_reply
from searchbench.core.errors import InfrastructureError, InputError, RunFailure
from searchbench.core.folders import cache_folder, shipped_folder, without_absolute_paths
from searchbench.core.paths import WORKSPACE
from searchbench.core.task import DEFAULT_TIMEOUT, Brief
from searchbench.core.trace import Answer, Event, Note
from searchbench.importers.trajectories.events import read_events
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.sandbox.bubblewrap import agent_sandbox, sandbox_problem
from searchbench.sandbox.commands import digest_of_files, filled, read_command, read_variables, recordable
from searchbench.sandbox.processes import Finished, run_program, scratch_root
from searchbench.sandbox.secrets import is_secret_name, without_secrets
from searchbench.sandbox.workspace import OwnWorkspace, changed_files, origins, own_workspace
from searchbench.systems.model_system import (
    AGENT_KEYS,
    LOCATE,
    Access,
    layout_sentences,
    read_access,
    read_preamble,
)
from searchbench.systems.presets import PRESETS, Preset
from searchbench.systems.system import SystemSpec
from searchbench.tools.lookups.places import file_names

_PREAMBLES = {"locate": LOCATE, "fix": "Fix this issue in the repository in the current folder."}
_MOST_OUTPUT = 64 << 20
_OUTPUT_KEPT = 2000
_SET_UP_SECONDS = 120.0


@dataclass(frozen=True)
class CommandSystem(SystemSpec):
    """A program's settings. Its sandbox hides the `private` paths, such as the task file."""

    command: tuple[str, ...]
    env: dict[str, str]
    preamble: str
    verifier: tuple[str, ...]
    seconds: float
    sandbox: bool
    access: Access
    sha256: str | None
    private: tuple[Path, ...] = field(default=(), compare=False)
    uses_model = True
    crash_status = "tool-error"

    @property
    def extra_seconds(self) -> float:
        """Allow for set-up. The command is timed here, so that a run that times out still has its steps."""
        return _SET_UP_SECONDS + (self.seconds if self.verifier else 0)

    @property
    def lacks_sandbox(self) -> bool:
        return not self.sandbox or bool(sandbox_problem())

    def check(self) -> None:
        path = self._environment({}).get("PATH")
        for program in (*self.command[:1], *self.verifier[:1]):
            is_in_workspace = "{" in program or ("/" in program and not os.path.isabs(program))
            if not is_in_workspace and not shutil.which(program, path=path):
                raise InfrastructureError(
                    f"{program} is not a program that can be run. Install it, or put it on PATH."
                )

    def describe(self) -> dict[str, object]:
        optional = {
            "env": {name: recordable(value) for name, value in self.env.items()},
            "verifier": list(map(recordable, self.verifier)),
            "sha256": self.sha256,
        }
        return {
            "command": list(map(recordable, self.command)),
            "preamble": self.preamble,
            "sandbox": self.sandbox,
            **self.access.describe(),
            **{name: value for name, value in optional.items() if value},
        }

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        preamble = "\n\n".join(filter(None, [self.preamble, *layout_sentences(index)]))
        yield from self.access.notes(index)
        yield Note("prompt", {"preamble": preamble, "question": brief.problem_statement})
        with own_workspace(index, self.access.source) as own:
            places = _places(own, brief, "\n\n".join(filter(None, [preamble, brief.problem_statement])))
            with (own.scratch / "stderr").open("w+b") as errors:
                words = [*self._sandbox(index, own), *(filled(word, places) for word in self.command)]
                stdin = "" if any("{prompt" in word for word in self.command) else places["prompt"]
                environment = self._environment(places)
                done = run_program(words, own.root, environment, self.seconds, _MOST_OUTPUT, stdin, errors)
                errors.seek(max(errors.seek(0, os.SEEK_END) - _OUTPUT_KEPT, 0))
                complaint = _tail(errors.read().decode(errors="replace") or done.output, own)
            changed = changed_files(index, self.access.source, own.root)
            yield Note("command", {"status": done.status, "changed": changed, "stderr": complaint})
            yield from _imported(done, Path(places["trajectory"]), changed, own, index)
            if self.verifier:
                yield self._verdict(bool(changed) and done.status == 0, own, places)
        if done.status is None:
            raise RunFailure("timeout", f"no answer after {self.seconds:g} s")
        if done.status:
            raise RunFailure("tool-error", f"the command ended with status {done.status}: {complaint[-300:]}")

    def _environment(self, places: dict[str, str]) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if name not in ("OLDPWD", "PWD")}
        return inherited | {name: filled(value, places, variables=True) for name, value in self.env.items()}

    def _sandbox(self, index: Index, own: OwnWorkspace) -> list[str]:
        if self.lacks_sandbox:
            return []
        private = [
            *self.private,
            *origins(index.snapshot),
            cache_folder(),
            shipped_folder("tasks"),
            scratch_root(),
        ]
        named = [Path(word) for word in self.command if os.path.isabs(word) and os.path.isfile(word)]
        return agent_sandbox([path.resolve() for path in private], [own.root, own.scratch, *named])

    def _verdict(self, has_work: bool, own: OwnWorkspace, places: dict[str, str]) -> Note:
        """Run the verifier. It may pass on unchanged code, so a run that changed nothing fails."""
        if not has_work:
            return Note("verifier", {"resolved": False, "reason": "no finished change to verify"})
        environment = {name: value for name, value in os.environ.items() if not is_secret_name(name)}
        words = [filled(word, places) for word in self.verifier]
        done = run_program(words, own.root, environment, self.seconds, 4 * _OUTPUT_KEPT)
        verdict = {"resolved": done.status == 0, "status": done.status, "output": _tail(done.output, own)}
        return Note("verifier", verdict)


def _places(own: OwnWorkspace, brief: Brief, prompt: str) -> dict[str, str]:
    (own.scratch / "prompt.txt").write_bytes(prompt.encode())
    return {
        "prompt": prompt,
        "prompt_file": str(own.scratch / "prompt.txt"),
        "trajectory": str(own.scratch / "trajectory.json"),
        "workspace": str(own.root),
        "scratch": str(own.scratch),
        "instance_id": brief.instance_id,
    }


def _tail(text: str, own: OwnWorkspace) -> str:
    return without_absolute_paths(without_secrets(own.as_shown(text)))[-_OUTPUT_KEPT:].strip()


def _imported(
    done: Finished, trajectory: Path, changed: list[str], own: OwnWorkspace, index: Index
) -> Iterator[Event]:
    """Read the program's log. The answer is the files that it named, or else those that it changed."""
    written = trajectory.read_bytes().decode(errors="replace") if trajectory.is_file() else done.output
    text = without_secrets(own.as_shown(written))
    try:
        events = read_events(text, "the output", index.snapshot, WORKSPACE)
        answer = next((event for event in reversed(events) if isinstance(event, Answer)), None)
    except InputError as error:
        events = [Note("output", {"text": _tail(written, own), "not_a_trajectory": str(error)})]
        answer = answer_in_reply(text, file_names(index))
    yield from (event for event in events if not isinstance(event, Answer))
    edited = tuple(file for file in changed if file in index.snapshot.files)
    if answer := answer or (Answer(edited, reason="the files that it changed") if edited else None):
        yield answer


def read(table: Table, round_table: Table) -> CommandSystem:
    keys = ("description", "command", "preset", "args", "env", "goal", "preamble", "verifier", "sandbox")
    table.allow(*keys, "sha256", *AGENT_KEYS)
    if "preset" in table.values and "command" in table.values:
        raise table.error(
            "preset", "give a preset or a command, not both. A preset takes more words in args."
        )
    preset = PRESETS[table.choice("preset", tuple(PRESETS), "")] if "preset" in table.values else Preset("")
    given = table.child({"command": preset.command, **table.values})
    command = (
        *read_command(given, "command"),
        *(read_command(table, "args") if table.values.get("args") else ()),
    )
    verifier = read_command(table, "verifier", dotted_only=True) if "verifier" in table.values else ()
    goal = table.choice("goal", tuple(_PREAMBLES), "fix" if verifier else preset.goal)
    sha256 = digest_of_files([*command, *verifier], table.folder)
    if table.get("sha256", str, sha256) != sha256:
        raise table.error("sha256", "the command's files have changed: their sha256 is not the recorded one")
    named = [round_table.get(key, str, None) for key in ("tasks", "out")]
    return CommandSystem(
        command=command,
        env=preset.env | read_variables(table.table("env")),
        preamble=read_preamble(table, _PREAMBLES[goal]),
        verifier=verifier,
        seconds=round_table.positive("timeout", float, DEFAULT_TIMEOUT),
        sandbox=table.get("sandbox", bool, True),
        access=read_access(table),
        sha256=sha256,
        private=(Path("artifacts").absolute(), *((round_table.folder / n).absolute() for n in named if n)),
    )
