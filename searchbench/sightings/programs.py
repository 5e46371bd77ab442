"""Splits a command into program, options and operands, and says which lines a viewer prints."""

import posixpath
import re
from dataclasses import dataclass, field

from searchbench.core.task import Lines
from searchbench.sightings.lines import END

_KEYWORDS = frozenset("do then else elif if while until ! { } time".split())
_WRAPPERS = frozenset("sudo env nice nohup timeout command exec stdbuf".split())
_RUNNERS = frozenset("uv poetry pipenv pdm hatch conda".split())
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_ALIASES = {
    **dict.fromkeys(("egrep", "fgrep", "ggrep", "ugrep", "git grep"), "grep"),
    **dict.fromkeys(("ag", "ack"), "rg"),
    **dict.fromkeys(("less", "more", "bat", "batcat", "Get-Content"), "cat"),
    **dict.fromkeys(("gawk", "mawk"), "awk"),
    **dict.fromkeys(("sh", "zsh", "dash"), "bash"),
    **dict.fromkeys(("fd", "fdfind", "git ls-files"), "find"),
    "gsed": "sed",
    "pushd": "cd",
    "ll": "ls",
    "git apply": "patch",
    "applypatch": "apply_patch",
    "git rm": "rm",
    "git mv": "mv",
}
_CONTEXT = "after-context before-context context max-count regexp file"
# The options that take a value: letters, then long names.
_VALUED = {
    "grep": ("efABCmdD", f"{_CONTEXT} include exclude exclude-dir"),
    "rg": (
        "efABCmgtTjMrEdG",
        f"{_CONTEXT} glob iglob type type-not max-depth max-columns color sort replace",
    ),
    "head": ("nc", "lines bytes"),
    "tail": ("nc", "lines bytes"),
    "sed": ("ef", "expression file"),
    "awk": ("Fvf", ""),
    "cut": ("cfdb", ""),
    "nl": ("bwsvni", ""),
    "cat": ("r", "line-range"),
    "ls": ("Iw", "ignore"),
    "tree": ("LIP", ""),
    "patch": ("pid", "input directory"),
    "python": ("cmWX", ""),
    "perl": ("e", ""),
    "ruby": ("eIr", ""),
    "node": ("e", "eval"),
    "xargs": ("InPLd", ""),
}
VIEWERS = frozenset(("cat", "nl", "head", "tail", "sed", "awk", "tac", "git show", "git blame"))

_KEEP_EVERY_LINE = ("cat", "nl", "tee", "git show", "cut", "expand")
_WHOLE = [(1, END)]
_SED_PRINT = re.compile(r"(\d{1,9})(?:\s*,\s*(\+?\d{1,9}|\$))?\s*(?:p|\{\s*p\s*\}?)")
_AWK_BOUND = re.compile(r"NR\s*(>=|<=|==|>|<)\s*(\d{1,9})")


@dataclass
class Invocation:
    """A program as it was called. Options have no dashes: `head -20` has the option `n` with value 20."""

    program: str = ""
    arguments: list[str] = field(default_factory=list)
    options: dict[str, list[str]] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)
    folder: str = "."

    def has(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]


def is_assignment(word: str) -> bool:
    return _ASSIGNMENT.match(word) is not None


def invocation(words: list[str]) -> Invocation:
    words = _unwrapped(words)
    if not words:
        return Invocation()
    name, arguments, folder = posixpath.basename(words[0]), words[1:], "."
    if name == "git":
        while arguments and arguments[0].startswith("-"):
            folder = "".join(arguments[1:2]) if arguments[0] == "-C" else folder
            arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
        name, arguments = " ".join([name, *arguments[:1]]), arguments[1:]
        arguments = ["-rH", *arguments] if name == "git grep" else arguments
    name = "python" if re.fullmatch(r"python[\d.]*", name) else _ALIASES.get(name, name)
    called = Invocation(name, arguments, folder=folder)
    _split(called)
    return called


def _unwrapped(words: list[str]) -> list[str]:
    at = 0
    while at < len(words):
        if words[at] in _KEYWORDS or is_assignment(words[at]):
            at += 1
        elif words[at] in _WRAPPERS or (words[at] in _RUNNERS and words[at + 1 : at + 2] == ["run"]):
            is_runner = words[at] in _RUNNERS
            at += 1 + is_runner
            while at < len(words) and re.match(r"-|\d", words[at]):
                at += 1 + (is_runner and words[at] in ("-n", "--with"))
        else:
            break
    return words[at:]


def _split(called: Invocation) -> None:
    letters, names = _VALUED.get(called.program, ("", ""))
    words = iter(called.arguments)
    for word in words:
        if word == "--":
            called.operands += words
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            value = next(words, "") if not equals and name in names.split() else value
            called.options.setdefault(name, []).append(value)
        elif re.fullmatch(r"-\d+", word) and called.program in ("head", "tail"):
            called.options["n"] = [word[1:]]
        elif word.startswith("-") and word != "-":
            for at, letter in enumerate(word[1:], 2):
                # What follows -i is the suffix of a backup.
                is_last = letter in letters or (letter == "i" and called.program in ("sed", "perl"))
                value = (word[at:] or next(words, "")) if letter in letters else ""
                called.options.setdefault(letter, []).append(value)
                if is_last:
                    break
        else:
            called.operands.append(word)
            if called.program in ("xargs", "python", "node"):
                called.operands += words


def script_and_files(called: Invocation) -> tuple[str, list[str]]:
    """Splits the operands of sed, awk or grep. The first is the script, unless an option gives that."""
    # An empty word is a pattern to grep, and the suffix of no backup to macOS's `sed -i ''`.
    operands = [operand for operand in called.operands if operand or called.program != "sed"]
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
    """Returns the lines of its input that a program prints, or None if that depends on the input."""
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
    is_whole = called.program in _KEEP_EVERY_LINE and not called.has("r", "line-range")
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
