"""Plain building blocks for the terminal. All text goes in as text, never as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from searchbench.reports.wording import printable

_PIPE_WIDTH = 200


def line(text: str = "", style: str = "") -> Text:
    return Text(printable(text), style=style)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> Table:
    """`align` has an l or an r for each column."""
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, side in zip(headers, align, strict=True):
        drawn.add_column(line(header), justify="right" if side == "r" else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*map(line, row))
    return drawn


def show(parts: Iterable[RenderableType]) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    for part in parts:
        # Soft wrapping keeps a command or a path whole for copying.
        console.print(part, soft_wrap=isinstance(part, Text))
