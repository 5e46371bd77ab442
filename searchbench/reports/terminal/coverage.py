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
        "Read in part, for syntax that the parser does not know": list(
            map(_one_line, coverage.syntax_errors)
        ),
        "Skipped": [f"{_one_line(each.file)}: {each.reason}" for each in coverage.skipped],
    }
    for title, entries in sections.items():
        if entries:
            yield line()
            yield line(f"{title} ({len(entries):,})", "bold")
            yield line("\n".join(f"  {entry}" for entry in entries))


def _one_line(file: str) -> str:
    return file.replace("\n", "\\n")
