"""Rewrites `#if` so that a grammar with no preprocessor reads the code of every branch."""

import re
from itertools import pairwise

_DIRECTIVE = re.compile(r"\s*#\s*(if|elif|elseif|else|endif)\b")
_NOT_CODE = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|//.*|(?s:/\*.*?\*/)|(?m:^[ \t]*#.*)""")


def every_branch(text: str, endings: tuple[str, ...] = ("",)) -> str:
    """Blank out the directives. If a branch is only part of a construct, keep the first branch alone.

    A whole branch closes each bracket that it opens, and ends in one of `endings`.
    """
    if "#" not in text:
        return text
    lines, open_ifs = text.split("\n"), list[list[int]]()
    for number, line in enumerate(lines):
        if not (directive := _DIRECTIVE.match(line)):
            continue
        lines[number] = ""
        if directive[1] == "if":
            open_ifs.append([number])
        elif open_ifs:
            open_ifs[-1].append(number)
            if directive[1] == "endif" and len(marks := open_ifs.pop()) > 2:
                branches = ("\n".join(lines[start:end]) for start, end in pairwise(marks))
                if not all(_is_whole(_NOT_CODE.sub("", branch).strip(), endings) for branch in branches):
                    lines[marks[1] : number] = [""] * (number - marks[1])
    return "\n".join(lines)


def _is_whole(code: str, endings: tuple[str, ...]) -> bool:
    return not code or (
        code.endswith(endings) and all(code.count(a) == code.count(b) for a, b in ("{}", "()"))
    )
