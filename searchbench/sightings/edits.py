"""The files that a shell pipeline changes."""

import posixpath
from collections.abc import Sequence

from searchbench.sightings.output import Output
from searchbench.sightings.programs import Invocation
from searchbench.sightings.scripts import read_applied_patch, read_script
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.syntax import Command
from searchbench.sightings.viewers import script_and_files
from searchbench.sightings.workspace import Workspace, absolute, looks_like_file

Stage = tuple[Command, Invocation]

_INTERPRETERS = ("python", "node", "ruby")


def edits_in_place(called: Invocation) -> bool:
    return called.program in ("sed", "perl") and called.has("i", "in-place")


def read_edits(stages: Sequence[Stage], output: Output, folder: str, findings: SightingSet) -> None:
    workspace = findings.workspace
    piped = ""
    for command, called in stages:
        given = command.text or _written(workspace, [command.source or ""], folder) or piped
        if edits_in_place(called):
            for word in script_and_files(called)[1]:
                for path in workspace.expand(word, folder):
                    findings.edit(workspace.mentioned_file(path, folder))
        elif called.program in _INTERPRETERS and not called.has("m"):
            inline = "\n".join(called.values("c", "e", "eval"))
            script = inline or _written(workspace, called.operands[:1], folder) or given
            read_script(script, output, folder, findings)
        elif called.program in ("patch", "apply_patch") and not called.has("check", "dry-run", "stat"):
            files = [*called.values("i", "input"), *called.operands]
            patch = given or _written(workspace, files, folder) or "\n".join(called.operands)
            read_applied_patch(patch, output, absolute(called.folder, folder), findings)
        elif called.program in ("cp", "mv", "rm"):
            _read_file_operation(called, folder, findings)
        piped = _printed(called, given, workspace, folder)
        for path in called.operands if called.program == "tee" else ():
            findings.edit(workspace.overwrite(path, folder, piped))
        if command.target:
            before = _written(workspace, [command.target], folder) if command.appends else ""
            findings.edit(workspace.overwrite(command.target, folder, before + piped))


def _written(workspace: Workspace, paths: Sequence[str], folder: str) -> str:
    return "".join(workspace.written.get(absolute(path, folder), "") for path in paths if path)


def _printed(called: Invocation, given: str, workspace: Workspace, folder: str) -> str:
    """The text that a program passes on, where the command itself holds it."""
    if called.program in ("echo", "printf"):
        return " ".join(called.operands) + "\n"
    if called.program == "cat" and called.operands:
        return _written(workspace, called.operands, folder)
    return given if called.program in ("cat", "tee") else ""


def _read_file_operation(called: Invocation, folder: str, findings: SightingSet) -> None:
    workspace = findings.workspace
    sources = called.operands if called.program == "rm" else called.operands[:-1]
    for source in sources:
        # What an agent removes is mostly its own litter, which only a snapshot tells from the project.
        if called.program != "cp" and workspace.snapshot:
            findings.edit(workspace.file(source, folder))
        if called.program != "rm":
            target = called.operands[-1]
            if not looks_like_file(target):
                target = posixpath.join(target, posixpath.basename(source))
            findings.edit(workspace.overwrite(target, folder, _written(workspace, [source], folder)))
