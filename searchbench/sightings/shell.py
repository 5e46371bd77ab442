"""Follows a shell command: which of its parts ran, in which folder, and which output is whose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from searchbench.sightings.edits import Stage, edits_in_place, read_edits
from searchbench.sightings.listings import is_path_error
from searchbench.sightings.output import Output
from searchbench.sightings.printing import SEARCHES, PipelineOutput, read_printed
from searchbench.sightings.programs import VIEWERS, Invocation, invocation, is_assignment
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.syntax import LITERAL_DOLLAR, Command, Pipeline, parse
from searchbench.sightings.workspace import absolute

_SILENT = frozenset(
    "cd popd export set source . mkdir cp mv rm touch chmod true sleep test [ [[ fi done".split()
)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_BRACES = re.compile(r"([^{}\s]*)\{([^{}\s]*,[^{}\s]*)\}([^{}\s]*)")
_REJECTED = re.compile(r"\S*sh: (?:-c: |eval: )?(?:line \d+: )?(?:syntax error|unexpected EOF)")
_NOT_RUN = re.compile(
    r"(?:bwrap|sandbox-exec|nsjail): |<tool_use_error>|(?:exec_command|execution) (?:failed|error)"
    r"|The user (?:doesn't want|rejected)|Permission (?:to use|for this)|.{0,80}\bhook (?:error|blocked)"
    r"|.{0,200}\b(?:requires? approval|was blocked|rejected by|denied by|not allowed)"
)
_MISUSED = re.compile(r"-e expression|(?:invalid|unrecognized|illegal) option|regex parse error|Unmatched ")
_MOST_PARTS = 500
_DEEPEST_SHELL = 4
_LONGEST_VALUE = 4096


@dataclass
class _Part:
    """A pipeline with its words expanded."""

    stages: list[Stage]
    after: str

    @property
    def first(self) -> Invocation:
        return self.stages[0][1] if self.stages else Invocation()

    @property
    def prints(self) -> bool:
        is_silent = not self.first.program or self.first.program in _SILENT or edits_in_place(self.first)
        return not is_silent and self.stages[-1][0].target is None

    @property
    def echoed(self) -> str | None:
        is_echo = self.first.program in ("echo", "printf") and len(self.stages) == 1 and self.prints
        words = [word for word in self.first.arguments if word not in ("-e", "-n")]
        return " ".join(words).replace("\\n", "\n").strip() if is_echo else None


def read_shell_call(script: str, output: Output, folder: str, sighted: SightingSet) -> str:
    """Adds what the command did to `sighted`, and returns the folder in which it left the shell."""
    if any(_REJECTED.match(line) or (output.failed and _NOT_RUN.match(line)) for line in output.lines[:2]):
        return folder
    parts = list(_parts(parse(script), {}, _DEEPEST_SHELL))[:_MOST_PARTS]
    if output.failed:
        parts = _without_unreached(parts)
    errors = [
        line for line in output.lines if ": " in line and (is_path_error(line) or _MISUSED.search(line))
    ]
    outer: list[str] = []
    previous = folder
    succeeded: bool | None = None
    suspects = _suspects(parts) if output.failed else []
    for part, (own, is_alone) in zip(parts, _split_output(parts, output), strict=True):
        called = part.first
        if part.after == "(" or called.program == "popd" or part.after == ")":
            outer, folder = (
                ([*outer, folder], folder) if part.after == "(" else (outer[:-1], [folder, *outer][-1])
            )
            folder = previous if called.program == "popd" else folder
        elif (part.after, succeeded) in (("&&", False), ("||", True)):
            continue
        elif _failed_to_run(called, errors):
            succeeded = False if len(part.stages) == 1 else None
        elif called.program == "cd":
            target = "".join(called.operands[:1]) or "~"
            if "$" not in target:
                previous, folder = folder, previous if target == "-" else absolute(target, folder)
            succeeded = True
        else:
            before = sighted.additions
            has_failed = any(part is suspect for suspect in suspects)
            if not has_failed or part.prints or _wrote_in_spite_of(errors, part):
                read_edits(part.stages, own if part.prints else replace(own, lines=[]), folder, sighted)
            if part.prints:
                programs = [program for _, program in part.stages]
                read_printed(
                    PipelineOutput(programs, part.stages[0][0].source, own, is_alone, has_failed, folder),
                    sighted,
                )
            found = sighted.additions > before and called.program in (*VIEWERS, *SEARCHES)
            succeeded = True if found else None
    return folder


def _failed_to_run(called: Invocation, errors: list[str]) -> bool:
    """Whether the program was missing or misused, or could use none of its paths."""
    own = [
        line for line in errors if re.search(rf"(?:^|[ /:]){re.escape(called.program)}[\d.]*: ", line[:80])
    ]
    if any("command not found" in line or _MISUSED.search(line) for line in own):
        return True
    paths = called.operands[called.program in ("sed", "awk", *SEARCHES) and not called.has("e") :]
    blamed = [path for path in paths if any(re.search(rf"[ '‘]{re.escape(path)}(?:[:'’]|$)", e) for e in own)]
    return bool(blamed) and (blamed == paths or called.program in ("cp", "mv"))


def _without_unreached(parts: list[_Part]) -> list[_Part]:
    """Drops parts that never ran, such as the `cat` of a failed `make && cat log`."""
    end = len(parts)
    while end > 1 and parts[end - 1].after == "&&" and parts[end - 1].first.program in VIEWERS:
        end -= 1
    can_fail = end and parts[end - 1].first.program not in (*VIEWERS, "cd", "echo")
    return parts[:end] if can_fail else parts


def _wrote_in_spite_of(errors: list[str], part: _Part) -> bool:
    """Whether a failed edit has errors that blame only some of its input, as in `sed -i ... a.py missing`."""
    target = part.stages[-1][0].target
    return bool(errors) and not (target and any(f" {target}: " in line for line in errors))


def _suspects(parts: list[_Part]) -> list[_Part]:
    """Returns the parts to blame for a failure: the last, and the viewers just before it if it is one."""
    ran = [part for part in parts if part.stages and part.echoed is None]
    viewers = list(takewhile(lambda part: part.first.program in VIEWERS, reversed(ran)))
    return viewers or ran[-1:]


def _split_output(parts: list[_Part], output: Output) -> list[tuple[Output, bool]]:
    """Returns each part's output, split at what `echo` printed, and whether it was the only writer."""
    shares: list[tuple[Output, bool]] = []
    position = 0

    def close(end: int, stop: int) -> None:
        own = Output(output.lines[position:stop], output.failed and end == len(parts))
        writers = sum(part.prints for part in parts[len(shares) : end])
        shares.extend([(own, writers == 1)] * (end - len(shares)))

    stripped = [line.strip() for line in output.lines] if len(parts) > 1 else []
    for at, part in enumerate(parts):
        if part.echoed and part.echoed in stripped[position:]:
            mark = stripped.index(part.echoed, position)
            close(at, mark)
            shares.append((Output([]), False))
            position = mark + 1
    close(len(parts), len(output.lines))
    return shares


def _parts(pipelines: list[Pipeline], variables: dict[str, str], depth: int) -> Iterator[_Part]:
    """Expands variables, `for` loops over plain words, and `bash -c`."""
    remaining = iter(pipelines)
    for pipeline in remaining:
        commands = [_expanded(command, variables) for command in pipeline.commands]
        part = _Part([(command, invocation(command.words)) for command in commands], pipeline.after)
        called = part.first
        if commands and called.program in ("", "export"):
            assignments = (word.partition("=") for word in commands[0].words if is_assignment(word))
            variables.update({name: value[:_LONGEST_VALUE] for name, _, value in assignments})
        if called.program == "for" and called.operands[1:2] == ["in"] and depth:
            body = list(_loop_body(remaining))
            for value in called.operands[2 : 2 + _MOST_PARTS // max(len(body), 1)]:
                yield from _parts(body, {**variables, called.operands[0]: value}, 0)
        elif called.program == "bash" and called.has("c") and called.operands and depth:
            yield _Part([], "(")
            yield from _parts(parse(called.operands[0]), {}, depth - 1)
            yield _Part([], ")")
        else:
            yield part


def _loop_body(pipelines: Iterator[Pipeline]) -> Iterator[Pipeline]:
    for pipeline in pipelines:
        if pipeline.commands and pipeline.commands[0].words[:1] == ["done"]:
            return
        yield pipeline


def _expanded(command: Command, variables: dict[str, str]) -> Command:
    def expand(word: str) -> str:
        word = _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], match[0]), word)
        return word.replace(LITERAL_DOLLAR, "$")

    words: list[str] = []
    for word in map(expand, command.words):
        braces = _BRACES.fullmatch(word) if "/" in word and len(word) < 300 else None
        words += [braces[1] + item + braces[3] for item in braces[2].split(",")] if braces else [word]
    source, target = (word and expand(word) for word in (command.source, command.target))
    return replace(command, words=words, source=source, target=target)
