"""The CPU time of a sweep of 180 settings over that of one run on the same tasks, whole commands both."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import orjson

GRID = {
    "anchor.named.weight": (0.1, 0.3, 1),
    "snippet_lines": (30, 45, 90),
    "lookahead.weight": (0, 0.5, 1, 2),
    "stopping.token-budget.tokens": (500, 1000, 2000, 4000, 8000),
}


def cpu_seconds(arguments: list[str], cache: Path) -> float:
    """Of the command and its workers."""
    before = os.times()
    environment = {**os.environ, "SEARCHBENCH_CACHE": str(cache)}
    command = [sys.executable, "-m", "searchbench", *arguments]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("task_flags", nargs=-1, required=True)
def main(task_flags: tuple[str, ...]) -> None:
    """TASK_FLAGS are those of `searchbench run`, such as --tasks train.jsonl --limit 30."""
    vary = [f"--vary={key}={','.join(map(str, values))}" for key, values in GRID.items()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for state in ("cold", "warm"):
            run, sweep = folder / f"run-{state}", folder / f"sweep-{state}"
            flags = [*task_flags, "--workers=1"]
            one = cpu_seconds(["run", "--system=default", f"--out={run}", *flags], folder / "cache-run")
            tune = ["tune", *vary, f"--out={sweep}", f"--save={sweep}.toml", *flags]
            many = cpu_seconds(tune, folder / "cache-sweep")
            settings = len(orjson.loads((sweep / "manifest.json").read_bytes())["systems"]) - 1
            size = sum(file.stat().st_size for file in sweep.rglob("*")) / 1e6
            click.echo(
                f"{state} cache: one run {one:.1f} s, {settings} settings {many:.1f} s, "
                f"ratio {many / one:.2f}, bundle {size:.0f} MB"
            )


if __name__ == "__main__":
    main()
