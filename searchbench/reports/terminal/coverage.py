"""What `graph stats` prints."""

from collections.abc import Iterator

from rich.console import RenderableType

from searchbench.index.coverage import Coverage
from searchbench.reports.terminal import line, table

_HEADERS = ("language", "files", "parsed", "definitions", "imports", "linked", "source files", "with no edge")


def coverage_report(coverage: Coverage) -> Iterator[RenderableType]:
    edges = ", ".join(f"{kind} {count:,}" for kind, count in coverage.edges.items())
    yield line(f"Text files: {coverage.files:,}. Edges between them: {edges}.")
    if coverage.languages:
        rows = [list(vars(each).values()) for each in coverage.languages]
        yield line()
        yield table(_HEADERS, [[name, *(f"{n:,}" for n in counts)] for name, *counts in rows], "lrrrrrrr")
    sections = {
        "Read in part, for syntax that the parser does not know": coverage.syntax_errors,
        "Skipped": [f"{each.file}: {each.reason}" for each in coverage.skipped],
    }
    for title, entries in sections.items():
        if entries:
            yield line()
            yield line(f"{title} ({len(entries):,})", "bold")
            yield from (line("  " + entry.replace("\n", "\\n")) for entry in entries)
