"""Tables of plain text, which the terminal, the page and Markdown each draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from searchbench.reports.wording import UNKNOWN


class Link(str):
    """A cell's text, which on the page links to `address`, such as `{"view": "tasks", "result": "lost"}`."""

    address: Mapping[str, object]

    def __new__(cls, text: str, **address: object) -> Self:
        link = super().__new__(cls, text)
        link.address = address
        return link


class RunLink(Link):
    """A link to a run's replay."""

    def __new__(cls, text: str, task: str, system: str | None = None, step: int | None = None) -> Self:
        return super().__new__(cls, text, task=task, system=system, step=step)


@dataclass(frozen=True)
class TextTable:
    """A table. `align` has l or r for each column. A cell that starts with a space is indented."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    align: str
    caption: str = ""

    @classmethod
    def of_columns(cls, title: str, columns: Mapping[str, Sequence[str]]) -> "TextTable":
        """Build a table of names, then figures, leaving out any column with no known figure."""
        names, *figures = columns
        headers = [names, *(header for header in figures if set(columns[header]) != {UNKNOWN})]
        rows = [list(row) for row in zip(*(columns[header] for header in headers), strict=True)]
        return cls(title, headers, rows, "l" + "r" * (len(headers) - 1))
