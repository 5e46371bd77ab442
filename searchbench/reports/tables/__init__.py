"""Tables of plain text, which the terminal, the page and Markdown each draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from searchbench.reports.wording import UNKNOWN


class RunLink(str):
    """A cell's text, which on the page links to a run's replay."""

    task: str
    system: str | None
    step: int | None

    def __new__(cls, text: str, task: str, system: str | None = None, step: int | None = None) -> "RunLink":
        link = super().__new__(cls, text)
        link.task, link.system, link.step = task, system, step
        return link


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
