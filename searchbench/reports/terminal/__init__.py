"""Reports for the terminal, and their building blocks. All text goes in as text, never as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from searchbench.reports.tables.table import Table
from searchbench.reports.wording import printable

_PIPE_WIDTH = 200


def line(text: str = "", style: str = "") -> Text:
    return Text(printable(text), style=style)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> Grid:
    """`align` has an l or an r for each column."""
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header, side in zip(headers, align, strict=True):
        grid.add_column(line(header), justify="right" if side == "r" else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(line, row))
    return grid


def drawn(plain: Table) -> Grid:
    return table(plain.headers, plain.rows, plain.align)


def show(parts: Iterable[RenderableType]) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    for part in parts:
        # Soft wrapping keeps a command or a path whole for copying.
        console.print(part, soft_wrap=isinstance(part, Text))
