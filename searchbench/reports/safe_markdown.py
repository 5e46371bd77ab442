"""A model's Markdown, made safe to show. An image in it could send what the model read to a server."""

import re
from collections.abc import Callable
from itertools import groupby

from markdown_it import MarkdownIt

from searchbench.core.escaping import fenced

_CODE_OR_MARKUP = re.compile(r"(`+)[^\n]*?\1|\\.|(<|!(?=\[))")
_ACTIVE = ("image", "html_inline", "html_block")


def inert_markdown(text: str, decorate: Callable[[str], str]) -> str:
    """HTML and images become text, and `decorate` changes what is not in a code block.

    What the parser still finds active, or leaves open, is shown whole as a code block.
    """
    parser, lines = MarkdownIt("commonmark", {"html": False}), text.split("\n")
    spans = [token.map for token in parser.parse(text) if token.type in ("fence", "code_block")]
    in_code = {number for span in spans if span for number in range(*span)}
    parts = []
    for is_code, numbers in groupby(range(len(lines)), in_code.__contains__):
        part = "\n".join(lines[number] for number in numbers)
        parts.append(part if is_code else decorate(_CODE_OR_MARKUP.sub(_escaped, part)))
    shown = "\n".join(parts)
    # A reply that was cut short may end inside a fence.
    last_fence = next((t.markup for t in reversed(parser.parse(shown)) if t.type == "fence"), "")
    return next(filter(_is_inert, (shown, f"{shown}\n{last_fence}")), fenced(text))


def _escaped(match: re.Match[str]) -> str:
    return f"\\{match[2]}" if match[2] else match[0]


def _is_inert(text: str) -> bool:
    """With and without tables, which split a code span at each bar."""
    for parser in (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")):
        blocks = parser.parse(f"{text}\n\n---")
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        if blocks[-1].type != "hr" or any(token.type in _ACTIVE for token in tokens):
            return False
    return True
