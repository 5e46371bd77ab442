"""Programs that print part of a file: which files, and which of their lines."""

import re

from searchbench.core.task import Lines
from searchbench.sightings.lines import END
from searchbench.sightings.programs import Invocation

VIEWERS = frozenset(("cat", "nl", "head", "tail", "sed", "awk", "tac", "git show", "git blame"))

_WHOLE = [(1, END)]
_SED_PRINT = re.compile(r"(\d{1,9})(?:\s*,\s*(\+?\d{1,9}|\$))?\s*(?:p|\{\s*p\s*\}?)")
_AWK_BOUND = re.compile(r"NR\s*(>=|<=|==|>|<)\s*(\d{1,9})")


def script_and_files(called: Invocation) -> tuple[str, list[str]]:
    """For sed, awk and grep, whose first operand is the script unless an option gives it."""
    operands = [operand for operand in called.operands if operand]
    if called.has("e", "expression", "regexp", "f", "file"):
        return "\n".join(called.values("e", "expression", "regexp")), operands
    return "".join(operands[:1]), operands[1:]


def viewed_paths(called: Invocation) -> list[str]:
    if called.program in ("sed", "awk"):
        return script_and_files(called)[1]
    if called.program == "git show":
        return [operand.partition(":")[2] for operand in called.operands if ":" in operand]
    return called.operands[-1:] if called.program == "git blame" else called.operands


def numbers_lines(called: Invocation) -> bool:
    return called.program == "nl" or (called.program == "cat" and called.has("n", "number"))


def printed_lines(called: Invocation) -> list[Lines] | None:
    """Positions in the program's input. None where they depend on its content or its length."""
    if called.program in ("head", "tail"):
        count = (called.values("n", "lines") or ["10"])[-1]
        if called.has("c", "bytes") or not re.fullmatch(r"\+?\d{1,9}", count):
            return _WHOLE if called.program == "head" else None
        if called.program == "head":
            return [(1, int(count))]
        return [(max(int(count), 1), END)] if count.startswith("+") else None
    if called.program == "sed":
        return _sed_lines(script_and_files(called)[0], called.has("n", "quiet", "silent"))
    if called.program == "awk":
        return _awk_lines(script_and_files(called)[0])
    is_whole = called.program in ("cat", "nl", "tee", "git show") and not called.has("r", "line-range")
    return _WHOLE if is_whole else None


def _sed_lines(script: str, is_quiet: bool) -> list[Lines] | None:
    if not is_quiet:
        if stop := re.fullmatch(r"(\d{1,9})q(;d)?", script):
            return [(int(stop[1]) if stop[2] else 1, int(stop[1]))]
        return _WHOLE if script.startswith("s") else None
    ranges = []
    for part in re.split(r"[;\n]", script):
        if match := _SED_PRINT.fullmatch(part.strip()):
            first, end = int(match[1]), match[2] or match[1]
            last = END if end == "$" else first + int(end) if end.startswith("+") else int(end)
            ranges.append((first, max(first, last)))
        elif not re.fullmatch(r"\d*q|\}?", part.strip()):
            return None
    return ranges


def _awk_lines(script: str) -> list[Lines] | None:
    condition = script.partition("{")[0]
    if _AWK_BOUND.sub("", condition).strip(" &,()") or not (bounds := _AWK_BOUND.findall(condition)):
        return None
    firsts = [int(number) + (sign == ">") for sign, number in bounds if sign[0] in ">="]
    lasts = [int(number) - (sign == "<") for sign, number in bounds if sign[0] in "<="]
    return [(min(firsts, default=1), max(lasts, default=END))]
