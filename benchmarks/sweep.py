"""The CPU time of a sweep of 180 settings over that of one run on the same tasks, whole commands both."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import orjson

# Stopping rules share a search, so the grid has 9 searches a task. No two random settings share one.
SWEEPS = {
    "grid": (
        "--vary=anchor.top=5,10,30",
        "--vary=lookahead.weight=0.5,1,2",
        "--vary=stopping.per_thousand_tokens=0.02,0.05,0.1,0.2,0.4",
        "--vary=stopping.tokens=1000,2000,4000,8000",
    ),
    "random": (
        "--vary=lookahead.weight=0.5..2",
        "--vary=stopping.per_thousand_tokens=0.02..0.4",
        "--trials=180",
    ),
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
    flags = [*task_flags, "--workers=1"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for state in ("cold", "warm"):
            run = ["run", "--system=default", f"--out={folder / state}", *flags]
            one = cpu_seconds(run, folder / "cache-run")
            for name, vary in SWEEPS.items():
                out = folder / f"{name}-{state}"
                tune = ["tune", *vary, f"--out={out}", f"--save={out}.toml", *flags]
                many = cpu_seconds(tune, folder / f"cache-{name}")
                settings = len(orjson.loads((out / "manifest.json").read_bytes())["systems"]) - 1
                size = sum(file.stat().st_size for file in out.rglob("*")) / 1e6
                click.echo(
                    f"{state} cache, {name}: one run {one:.1f} s, {settings} settings {many:.1f} s, "
                    f"ratio {many / one:.2f}, bundle {size:.0f} MB"
                )


if __name__ == "__main__":
    main()
