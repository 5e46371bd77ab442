from pathlib import Path
from typing import Any

import click

from searchbench.cli.launch import launch
from searchbench.cli.options import FILE, FOLDER, given_bundle, run_options, settings, task_options


@click.command("round")
@click.argument("file", type=FILE, required=False)
@click.option("--incumbent", metavar="SYSTEM", help="A built-in name, a file, or a table of FILE.")
@click.option("--challenger", metavar="SYSTEM", help="The system that would replace it.")
@click.option("--continue", "parent", type=FOLDER, metavar="BUNDLE", help="Start from that round's winner.")
@click.option(
    "--require",
    type=click.Choice(["promote", "hold"]),
    multiple=True,
    help="Exit with 3 on any other verdict. Give both to fail only on reject or invalid.",
)
@task_options
@run_options
def command(file: Path | None, parent: Path | None, **flags: Any) -> None:
    """Decide whether a challenger should replace the incumbent.

    Flags override the settings in FILE, a round.toml.
    """
    from searchbench.rounds.continuation import plan_continuation
    from searchbench.rounds.plan import plan_round

    given = settings(file, flags)
    launch(plan_continuation(given_bundle(parent), given) if parent else plan_round(given), flags)
