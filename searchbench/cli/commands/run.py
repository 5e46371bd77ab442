from pathlib import Path
from typing import Any

import click

from searchbench.cli.launch import launch
from searchbench.cli.options import FILE, run_options, settings, task_options


@click.command("run")
@click.argument("file", type=FILE, required=False)
@click.option("--system", metavar="SYSTEM", help="A built-in name, a file, or a table of FILE.")
@task_options
@run_options
def command(file: Path | None, **flags: Any) -> None:
    """Run one system on tasks and score it.

    Flags override the settings in FILE, a TOML file.
    """
    from searchbench.rounds.plan import plan_run

    launch(plan_run(settings(file, flags)), flags)
