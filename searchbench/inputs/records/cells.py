"""Lists and objects that were written into one cell."""

import ast
import re

import orjson


def structured(value: object) -> object:
    """A cell that holds a JSON or Python list or object becomes that value; anything else is unchanged."""
    if isinstance(value, str) and value.strip()[:1] + value.strip()[-1:] in ("[]", "{}"):
        for parse in (orjson.loads, ast.literal_eval):
            try:
                return parse(value.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return value


def string_list(value: object, name: str) -> list[str]:
    """A list, or one cell with items between commas, semicolons, bars or line breaks. Raises ValueError."""
    value = structured(value)
    if value is None:
        return []
    if isinstance(value, str):
        return [item.strip() for item in re.split(r"[,;|\n]", value) if item.strip()]
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return list(value)
    raise ValueError(f"{name} must be a list of strings, found {value!r:.60}")
