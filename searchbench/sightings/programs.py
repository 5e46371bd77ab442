"""A command's program, options and operands."""

import posixpath
import re
from dataclasses import dataclass, field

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


@dataclass
class Invocation:
    """Options are keyed without their dashes. `head -20` has the option `n` with the value 20."""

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
