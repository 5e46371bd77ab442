"""Reports for the terminal, and their building blocks. All text goes in as text, never as markup."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.measure import Measurement
from rich.table import Table as Grid
from rich.text import Text

from searchbench.core.escaping import printable
from searchbench.reports.tables import TextTable

_PIPE_WIDTH = 200
_GAP = 2
_LONGEST_WHOLE_WORD = 16


def line(text: str = "", style: str = "") -> Text:
    return Text(printable(text), style=style)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> RenderableType:
    """Build a table. In `align`, r marks figures, l text that may wrap, and c text that may be cut."""
    return drawn(TextTable("", list(headers), [list(row) for row in rows], align))


def drawn(plain: TextTable) -> RenderableType:
    return _Fitted(plain)


@dataclass(frozen=True)
class _Fitted:
    """A table whose headers and text shrink in a narrow terminal, so that no figure is broken."""

    plain: TextTable

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns = list(zip_longest(self.plain.headers, *self.plain.rows, fillvalue=""))
        is_tight = sum(_widest(column) + _GAP for column in columns) - _GAP > options.max_width
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for (header, *cells), kind in zip(columns, self.plain.align, strict=True):
            least = max(_widest(cells), min(_widest(header.split()), _LONGEST_WHOLE_WORD))
            width = least if is_tight and kind == "r" else None
            grid.add_column(
                line(header), justify="right" if kind == "r" else "left", overflow="fold", width=width
            )
        for row in self.plain.rows:
            kinds = zip(row, self.plain.align, strict=False)
            grid.add_row(*(_Cut(printable(cell)) if kind == "c" else line(cell) for cell, kind in kinds))
        yield grid


def _widest(texts: Iterable[str]) -> int:
    return max((line(text).cell_len for text in texts), default=0)


@dataclass(frozen=True)
class _Cut:
    """One line that loses its middle if it must: a path's name and a command's verb are at the ends."""

    text: str

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, _widest([self.text]))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        head = options.max_width // 3
        resumed = len(self.text) - (options.max_width - head - 1)
        fits = len(self.text) <= options.max_width
        yield Text(self.text if fits else f"{self.text[:head]}…{self.text[resumed:]}")


def show(parts: Iterable[RenderableType]) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    for part in parts:
        # Soft wrapping keeps a command or a path whole for copying.
        console.print(part, soft_wrap=isinstance(part, Text))
