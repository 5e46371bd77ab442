"""What changes did to files. Git compares the trees; only the few files that could be gold are read."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Indel

from searchbench.core.task import Lines
from searchbench.inputs.text import decode, split_lines
from searchbench.mining.clone import MergedChange
from searchbench.snapshots.git import decode_path, run_git
from searchbench.snapshots.snapshot import MAX_FILE_BYTES

_KEYWORD_DEFINITION = re.compile(
    r"\b(?:def|class|func|function|fn|fun|struct|enum|trait|interface|type|module|object)\b[ *]+"
    r"(?:\([^)]*\) *|self\.)?([A-Za-z_]\w*)"
)
_SIGNATURE = re.compile(r"^\s*(?:[\w<>\[\],*&:@?]+ +)*[*&]*(?:\w+::)*([A-Za-z_]\w*)\([^;]*[{,(]\s*$")
_C_SIGNATURE = re.compile(r"^\w[\w *&:<>]*?[ *&:](\w+)\([^;]*\)\s*$")
_NOT_A_START = ("#", "//", "*", "/*", ")", "{")


class Edit(NamedTuple):
    """`old` and `new` are blob ids; None where the file was added or deleted."""

    path: str
    old: str | None
    new: str | None


def edits_of(folder: Path, changes: Sequence[MergedChange]) -> dict[str, list[Edit]]:
    """By commit. Links, submodules and changes of mode alone are no edits."""
    pairs = "".join(f"{change.commit} {change.base}\n" for change in changes).encode()
    arguments = ("--stdin", "-r", "-z", "--raw", "--no-abbrev", "--no-renames")
    fields = iter(run_git(folder, "diff-tree", *arguments, stdin=pairs).split(b"\0")[:-1])
    edits: dict[str, list[Edit]] = {change.commit: [] for change in changes}
    current: list[Edit] = []
    for field in fields:
        if not field.startswith(b":"):
            current = edits[field.decode()]
            continue
        old_mode, new_mode, old, new, _ = field[1:].decode().split()
        blobs = (
            blob if mode.startswith("100") else None for mode, blob in ((old_mode, old), (new_mode, new))
        )
        edit = Edit(decode_path(next(fields)), *blobs)
        if edit.old != edit.new:
            current.append(edit)
    return edits


def read_texts(folder: Path, edits: Iterable[Edit]) -> dict[str, str]:
    """Both sides by blob id, less those that are binary, too large or missing from the store."""
    wanted = "\n".join({blob for edit in edits for blob in edit[1:] if blob}).encode()
    # In a partial clone, cat-file dies at a missing blob, which rev-list can pass over.
    lenient = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
    present = run_git(folder, "rev-list", *lenient, stdin=wanted)
    sizes = run_git(folder, "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=present)
    small = [blob for blob, size in map(bytes.split, sizes.splitlines()) if int(size) <= MAX_FILE_BYTES]
    stream = io.BytesIO(run_git(folder, "cat-file", "--batch", stdin=b"\n".join(small)))
    texts = {}
    for blob in small:
        size = int(stream.readline().split()[2])
        if (text := decode(stream.read(size + 1)[:-1])) is not None:
            texts[blob.decode()] = text
    return texts


class Difference(NamedTuple):
    """`old` are the file's lines before. As in `gold_hunks`, an insertion is the line that it follows."""

    old: list[str]
    hunks: tuple[Lines, ...]
    changed_lines: int


def difference(before: str, after: str) -> Difference:
    old, changed_lines = split_lines(before), 0
    spans: list[list[int]] = []
    for step in Indel.opcodes(old, split_lines(after)):
        if step.tag != "equal":
            changed_lines += step.src_end - step.src_start + step.dest_end - step.dest_start
            if spans and spans[-1][1] == step.src_start:
                spans[-1][1] = step.src_end
            else:
                spans.append([step.src_start, step.src_end])
    hunks = tuple((start + 1, end) if end > start else (max(start, 1),) * 2 for start, end in spans)
    return Difference(old, hunks, changed_lines)


def enclosing_names(lines: Sequence[str], hunks: Iterable[Lines]) -> Iterator[str]:
    """The definitions around each hunk, told by indentation: parsing a whole history takes minutes."""
    for first, _ in hunks:
        depth = math.inf
        for line in reversed(lines[:first]):
            code = line.lstrip()
            if code and len(line) - len(code) < depth and not code.startswith(_NOT_A_START):
                depth = len(line) - len(code)
                if name := defined_name(line):
                    yield name
                if not depth:
                    break


def defined_name(line: str) -> str | None:
    """The name that a line seems to define, in any of the usual languages."""
    head = line[:200]
    match = _KEYWORD_DEFINITION.search(head) or _SIGNATURE.match(head) or _C_SIGNATURE.match(head)
    return match[1] if match else None
