"""Tables of plain text, which the terminal, the page and Markdown each draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from searchbench.reports.wording import UNKNOWN


@dataclass(frozen=True)
class TextTable:
    """`align` has an l or an r for each column. A cell that starts with a space belongs to the row above."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    align: str

    @classmethod
    def of_columns(cls, title: str, columns: Mapping[str, Sequence[str]]) -> "TextTable":
        """Names, then figures. A column with no known figure is left out."""
        names, *figures = columns
        headers = [names, *(header for header in figures if set(columns[header]) != {UNKNOWN})]
        rows = [list(row) for row in zip(*(columns[header] for header in headers), strict=True)]
        return cls(title, headers, rows, "l" + "r" * (len(headers) - 1))
