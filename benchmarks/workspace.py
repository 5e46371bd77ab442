"""CPU time to make a shell's workspace, over F: the time to just parse the commit's Python files.

One workspace is made for each of the task set's commits in this repository, in order, from an empty cache.
"""

import gc
import os
import tempfile
from pathlib import Path
from statistics import mean, median

import click

from benchmarks.speed import parse_seconds
from searchbench import load_tasks
from searchbench.core.cache import Cache
from searchbench.index.index import Index
from searchbench.sandbox.workspace import shared_workspace
from searchbench.snapshots.opening import open_path


def cpu_seconds() -> float:
    return sum(os.times()[:4])


@click.command(help=__doc__)
@click.option("--repo", type=Path, required=True, help="A clone of Django.")
@click.option("--tasks", type=Path, required=True)
@click.option("--name", default="django/django")
@click.option("--limit", default=40)
def main(repo: Path, tasks: Path, name: str, limit: int) -> None:
    commits = [task.sources[0].base_commit for task in load_tasks(tasks) if task.repo == name][:limit]
    with Index(open_path(repo, "fce90950be")) as index:
        sources = {
            file: index.snapshot.read(file) or b"" for file in index.snapshot.files if file.endswith(".py")
        }
    costs, units = [], []
    with tempfile.TemporaryDirectory() as cache:
        for number, commit in enumerate(commits):
            units += [parse_seconds(sources)] if number % 8 == 0 else []
            with Index(open_path(repo, commit), Cache(Path(cache))) as index:
                assert index.snapshot.files  # A round has listed them already.
                started = cpu_seconds()
                shared_workspace(index)
                costs.append(cpu_seconds() - started)
            del index
            gc.collect()
        megabytes = sum(file.stat().st_size for file in Path(cache).rglob("*")) / 1e6
    unit = median(units)
    print(f"{len(costs)} workspaces, F {unit:.2f} s, cache {megabytes:.0f} MB")
    print(
        f"first {costs[0] / unit:.2f} F, median {median(costs) / unit:.2f} F, mean {mean(costs) / unit:.2f} F"
    )


if __name__ == "__main__":
    main()
