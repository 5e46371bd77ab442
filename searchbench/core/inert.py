"""Untrusted text, made to stay text in a spreadsheet or in Markdown."""

import re

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def fenced(code: str, language: str = "") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max(3, *(len(run) + 1 for run in ["", *re.findall("`+", code)]))
    return f"{fence}{language if language.isalnum() else ''}\n{code.rstrip()}\n{fence}"
