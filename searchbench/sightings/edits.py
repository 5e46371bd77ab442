"""Finds the files that a shell pipeline, a script or a patch changes. Nothing is run."""

import ast
import posixpath
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

from searchbench.sightings.output import Output
from searchbench.sightings.programs import Invocation, script_and_files
from searchbench.sightings.sighting_set import SightingSet
from searchbench.sightings.syntax import Command
from searchbench.sightings.workspace import Workspace, absolute, looks_like_file
from searchbench.tasks.patch import read_patch

Stage = tuple[Command, Invocation]

_INTERPRETERS = ("python", "node", "ruby")
_TOUCHES_FILES = re.compile(r"open\(|(?:read|write)_(?:text|bytes)\(")
_OTHER_WRITE = re.compile(r"""(?:writeFile(?:Sync)?|File\.write)\(\s*(?:['"]([^'"\n]+)['"]|(\w+))""")
_CRASH = re.compile(r'Traceback \(most recent call last\):\n\s+File "[^"\n]*", line (\d{1,8})')
_ENVELOPE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+?)\r?$", re.MULTILINE)
_REFUSED = re.compile(
    r"^(?:error: |patch: \*\*\*|Invalid |apply_patch.{0,30}failed|can't find file)", re.MULTILINE
)
_NOTHING_FITS = re.compile(r"^(?:(\d+) out of \1 hunks? |patch: \*\*\*)", re.MULTILINE)
_PATH_BUILDERS = ("Path", "join", "str", "abspath", "resolve")
_MOST_PATHS = 100


def edits_in_place(called: Invocation) -> bool:
    return called.program in ("sed", "perl") and called.has("i", "in-place")


def read_edits(stages: Sequence[Stage], output: Output, folder: str, sighted: SightingSet) -> None:
    workspace = sighted.workspace
    piped = ""
    for command, called in stages:
        given = command.text or _written(workspace, [command.source or ""], folder) or piped
        if edits_in_place(called):
            for word in script_and_files(called)[1]:
                for path in workspace.expand(word, folder):
                    sighted.edit(workspace.mentioned_file(path, folder))
        elif called.program in _INTERPRETERS and not called.has("m"):
            inline = "\n".join(called.values("c", "e", "eval"))
            script = inline or _written(workspace, called.operands[:1], folder) or given
            read_script(script, output, folder, sighted)
        elif called.program in ("patch", "apply_patch") and not called.has("check", "dry-run", "stat"):
            files = [*called.values("i", "input"), *called.operands]
            patch = given or _written(workspace, files, folder) or "\n".join(called.operands)
            read_applied_patch(patch, output, absolute(called.folder, folder), sighted)
        elif called.program in ("cp", "mv", "rm"):
            _read_file_operation(called, folder, sighted)
        piped = _printed(called, given, workspace, folder)
        for path in called.operands if called.program == "tee" else ():
            sighted.edit(workspace.overwrite(path, folder, piped))
        if command.target:
            before = _written(workspace, [command.target], folder) if command.appends else ""
            sighted.edit(workspace.overwrite(command.target, folder, before + piped))


def _written(workspace: Workspace, paths: Sequence[str], folder: str) -> str:
    return "".join(workspace.written.get(absolute(path, folder), "") for path in paths if path)


def _printed(called: Invocation, given: str, workspace: Workspace, folder: str) -> str:
    """Returns the text that a program prints, if the command itself holds it."""
    if called.program in ("echo", "printf"):
        return " ".join(called.operands) + "\n"
    if called.program == "cat" and called.operands:
        return _written(workspace, called.operands, folder)
    return given if called.program in ("cat", "tee") else ""


def _read_file_operation(called: Invocation, folder: str, sighted: SightingSet) -> None:
    workspace = sighted.workspace
    sources = called.operands if called.program == "rm" else called.operands[:-1]
    for source in sources:
        # Agents mostly remove their own temporary files. Only a snapshot tells those from the project's.
        if called.program != "cp" and workspace.snapshot:
            sighted.edit(workspace.file(source, folder))
        if called.program != "rm":
            target = called.operands[-1]
            if not looks_like_file(target):
                target = posixpath.join(target, posixpath.basename(source))
            sighted.edit(workspace.overwrite(target, folder, _written(workspace, [source], folder)))


@dataclass
class _FileUses:
    """Paths by the names that hold them, and the paths that were read and written."""

    names: dict[str, list[str]] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)


def read_script(script: str, output: Output, folder: str, sighted: SightingSet) -> None:
    """Adds the files that a script writes before any crash, and those that it reads and prints."""
    workspace = sighted.workspace
    crash = _CRASH.search(output.text)
    uses = _python_uses(script, int(crash[1]) if crash else None)
    for quoted, name in [] if output.failed else _OTHER_WRITE.findall(script):
        uses.written += [quoted] if quoted else re.findall(rf"""\b{name}\s*=\s*['"]([^'"\n]+)""", script)[:1]
    for path in uses.read:
        if file := workspace.mentioned_file(path, folder):
            if path in uses.written:
                sighted.edit(file)
            elif workspace.snapshot:
                sighted.add_if_quoted(file, "opened", output.lines)
            elif "print(" in script and not (output.is_blank or crash):
                sighted.add(file, "opened", printed=None)
    for path in uses.written:
        sighted.edit(workspace.overwrite(path, folder))


def _python_uses(script: str, crash_line: int | None) -> _FileUses:
    uses = _FileUses()
    if not _TOUCHES_FILES.search(script):
        return uses
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = [n for n in ast.walk(ast.parse(script)) if isinstance(n, ast.Assign | ast.For | ast.Call)]
        for node in sorted(nodes, key=_run_order):
            if crash_line is None or node.lineno < crash_line:
                _follow(node, uses)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _FileUses()
    return uses


def _run_order(node: ast.Assign | ast.For | ast.Call) -> tuple[int, int]:
    """Orders nodes as they run: a call's arguments come before it, and a loop's head before its body."""
    last = node.iter if isinstance(node, ast.For) else node
    return last.end_lineno or 0, last.end_col_offset or 0


def _follow(node: ast.Assign | ast.For | ast.Call, uses: _FileUses) -> None:
    if not isinstance(node, ast.Call):
        target, value = (
            (node.target, node.iter) if isinstance(node, ast.For) else (node.targets[0], node.value)
        )
        if isinstance(target, ast.Name):
            uses.names[target.id] = _paths(value, uses)
        return
    name = _called_name(node)
    owner = _paths(node.func.value, uses) if isinstance(node.func, ast.Attribute) else []
    if name in ("read_text", "read_bytes"):
        uses.read += [path for path in owner if path not in uses.written]
    elif name in ("write_text", "write_bytes"):
        uses.written += owner
    elif name == "open" and (owner or node.args):
        modes = [*node.args[0 if owner else 1 :][:1], *(k.value for k in node.keywords if k.arg == "mode")]
        mode = "".join(text for each in modes for text in _paths(each, uses)) or "r"
        paths = owner or _paths(node.args[0], uses)
        uses.read += [path for path in paths if "r" in mode and path not in uses.written]
        uses.written += paths if set(mode) & set("wax+") else []


def _called_name(node: ast.Call) -> str:
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", ""))


def _paths(node: ast.expr, uses: _FileUses) -> list[str]:
    """Returns the strings that an expression may be, if that is clear without running it."""
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str) else []
    if isinstance(node, ast.Name):
        return uses.names.get(node.id, [])
    if isinstance(node, ast.List | ast.Tuple):
        return [path for item in node.elts for path in _paths(item, uses)][:_MOST_PATHS]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        parts = [node.left, node.right]
    elif isinstance(node, ast.Call) and _called_name(node) in _PATH_BUILDERS:
        parts = node.args or ([node.func.value] if isinstance(node.func, ast.Attribute) else [])
    else:
        return []
    paths = [""]
    for part in parts:
        paths = [posixpath.join(a, b)[:1024] for a in paths for b in _paths(part, uses)][:_MOST_PATHS]
    return paths


def read_applied_patch(patch: str, output: Output, folder: str, sighted: SightingSet) -> None:
    """Reads a unified diff, or the `*** Update File:` envelope of apply_patch."""
    workspace = sighted.workspace
    if output.failed or _REFUSED.search(output.text):
        # Unlike the others, `patch` keeps the hunks that fit.
        for report in output.text.split("patching file ")[1:]:
            if not _NOTHING_FITS.search(report):
                sighted.edit(workspace.file(report.partition("\n")[0], folder))
        return
    changes = [(path, kind == "Add") for kind, path in _ENVELOPE.findall(patch)] or [
        (change.old or change.new or "", change.old is None) for change in read_patch(patch)
    ]
    for path, is_new in changes:
        sighted.edit(workspace.overwrite(path, folder) if is_new else workspace.file(path, folder))
