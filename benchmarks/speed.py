"""CPU time of each command from a new process, over F: the time to just parse the commit's Python files.

Each figure is the median of --repeats passes, and F is measured again in each pass.
With --copies, also the first graph and first `locate` on a tree of that many renamed copies of those files.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
import tree_sitter_python
from tree_sitter import Language, Parser

from searchbench.snapshots.opening import open_path

_ISSUES = (
    "QuerySet.union() ignores ordering\nCalling order_by() after union() raises DatabaseError on SQLite.",
    "The admin drops list filters\nAfter saving an object, the change list no longer has the chosen filter.",
)


class Cost(NamedTuple):
    """`cpu` includes child processes, and `megabytes` is the peak of the largest one."""

    cpu: float
    wall: float
    megabytes: float


def parse_seconds(sources: list[bytes]) -> float:
    parser, started = Parser(Language(tree_sitter_python.language())), time.process_time()
    for source in sources:
        parser.parse(source)
    return time.process_time() - started


def measure(cache: Path, *arguments: object) -> Cost:
    command = [sys.executable, "-m", "searchbench", *map(str, arguments)]
    # An installed package has its bytecode compiled already.
    environment = {**os.environ, "SEARCHBENCH_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise click.ClickException(f"failed: {shlex.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024)


def on_commits(repo: Path, rev: str, next_rev: str, folder: Path) -> dict[str, Cost]:
    first, second = (("locate", "--issue", issue, "--repo", repo) for issue in write_issues(folder))
    return {
        "first graph": measure(folder / "a", "graph", "edges", "--repo", repo, "--rev", rev),
        "first locate, with history": measure(folder / "b", *first, "--rev", rev),
        "locate at the next commit": measure(folder / "b", *first, "--rev", next_rev),
        "repeated locate, another issue": measure(folder / "b", *second, "--rev", next_rev),
    }


def on_copies(files: dict[str, bytes], copies: int, folder: Path) -> dict[str, Cost]:
    write_copies(tree := folder / "tree", files, "django", copies)
    first, second = (("locate", "--issue", issue, "--repo", tree) for issue in write_issues(folder))
    return {
        f"x{copies}: first graph": measure(folder / "a", "graph", "edges", "--repo", tree),
        f"x{copies}: locate after it": measure(folder / "a", *first),
        f"x{copies}: repeated locate": measure(folder / "a", *second),
    }


def write_issues(folder: Path) -> list[Path]:
    paths = [folder / f"issue{number}.txt" for number in range(len(_ISSUES))]
    for path, issue in zip(paths, _ISSUES, strict=True):
        path.write_text(issue)
    return paths


def print_medians(one_pass: Callable[[Path], dict[str, Cost]], sources: list[bytes], repeats: int) -> None:
    rows = defaultdict(list)
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as scratch:
            before, costs, after = parse_seconds(sources), one_pass(Path(scratch)), parse_seconds(sources)
        unit = (before + after) / 2
        for label, cost in costs.items():
            rows[label].append((cost.cpu / unit, cost.wall / unit, cost.megabytes, unit))
    for label, passes in rows.items():
        cpu, wall, megabytes, unit = map(median, zip(*passes, strict=True))
        spread = f"({min(passes)[0]:.2f} to {max(passes)[0]:.2f})"
        print(
            f"{label:32} CPU {cpu:5.2f} F {spread}  wall {wall:5.2f} F  {megabytes:5.0f} MB  F {unit:.2f} s"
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
@click.option("--repeats", default=5)
def main(repo: Path, rev: str, next_rev: str, copies: int | None, repeats: int) -> None:
    snapshot = open_path(repo, rev)
    files = {file: snapshot.read(file) or b"" for file in snapshot.files if file.endswith(".py")}
    snapshot.close()
    print(f"F parses {len(files):,} files")
    print_medians(partial(on_commits, repo, rev, next_rev), list(files.values()), repeats)
    for size in (1, copies) if copies else ():
        print_medians(partial(on_copies, files, size), list(files.values()), repeats)


if __name__ == "__main__":
    main()
