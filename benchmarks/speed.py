"""CPU time of each command from a new process, over F: the time to just parse the commit's Python files.

With --copies, also the first graph and first `locate` on a tree of that many renamed copies of those files.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import tree_sitter_python
from tree_sitter import Language, Parser

from searchbench.snapshots.opening import open_path

_ISSUE = "QuerySet.union() ignores ordering\nCalling order_by() after union() raises DatabaseError on SQLite."


def parse_seconds(sources: list[bytes]) -> float:
    parser, started = Parser(Language(tree_sitter_python.language())), time.process_time()
    for source in sources:
        parser.parse(source)
    return time.process_time() - started


def measure(label: str, unit: float, cache: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", "searchbench", *map(str, arguments)]
    started = time.perf_counter()
    environment = {**os.environ, "SEARCHBENCH_CACHE": str(cache)}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise click.ClickException(f"{label} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - started
    print(
        f"{label:34} {cpu / unit:6.2f} F {cpu:7.2f} s CPU {wall:7.2f} s wall {usage.ru_maxrss / 1024:6.0f} MB"
    )


def write_copies(folder: Path, files: dict[str, bytes], package: str, copies: int) -> None:
    """Each copy is renamed and marked, so that no blob is shared and imports stay within it."""
    for number in range(copies):
        name = f"{package}{number}"
        for file, source in files.items():
            path = folder / name / file.replace(package, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(source.replace(package.encode(), name.encode()) + f"\n# {name}\n".encode())


@click.command(help=__doc__)
@click.option("--repo", type=Path, required=True, help="A clone of Django.")
@click.option("--rev", default="fce90950be")
@click.option("--next-rev", default="4142739af1")
@click.option("--copies", type=int)
def main(repo: Path, rev: str, next_rev: str, copies: int | None) -> None:
    snapshot = open_path(repo, rev)
    files = {file: snapshot.read(file) or b"" for file in snapshot.files if file.endswith(".py")}
    snapshot.close()
    unit = parse_seconds(list(files.values()))
    print(f"F = {unit:.2f} s for {len(files):,} files")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (issue := folder / "issue.txt").write_text(_ISSUE)
        locate = ("locate", "--issue", issue, "--repo")
        measure("first graph", unit, folder / "a", "graph", "edges", "--repo", repo, "--rev", rev)
        measure("first locate, with history", unit, folder / "b", *locate, repo, "--rev", rev)
        measure("locate at the next commit", unit, folder / "b", *locate, repo, "--rev", next_rev)
        measure("repeated locate", unit, folder / "b", *locate, repo, "--rev", next_rev)
        for size in (1, copies) if copies else ():
            write_copies(tree := folder / f"tree{size}", files, "django", size)
            measure(f"x{size}: first graph", unit, folder / f"c{size}", "graph", "edges", "--repo", tree)
            measure(f"x{size}: locate after it", unit, folder / f"c{size}", *locate, tree)
            measure(f"x{size}: repeated locate", unit, folder / f"c{size}", *locate, tree)


if __name__ == "__main__":
    main()
