"""Untrusted text, made to stay text in a terminal, a spreadsheet or Markdown."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def printable(text: str) -> str:
    """Text from an issue, a path or a tool, with nothing left that a terminal would obey."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def fenced(code: str, language: str = "") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max(3, *(len(run) + 1 for run in ["", *re.findall("`+", code)]))
    return f"{fence}{language if language.isalnum() else ''}\n{code.rstrip()}\n{fence}"
