from pathlib import Path
from typing import Any

import click

from searchbench.cli.options import FILE, execution, task_options
from searchbench.cli.output import print_result


@click.command("import")
@click.argument("trajectories", nargs=-1, required=True, type=click.Path(allow_dash=True, path_type=Path))
@task_options
@click.option("--instance-id", metavar="ID", help="The task of every run.  [default: found from each run]")
@click.option("--no-graph", is_flag=True, help="Open no repository. Hops and nearness are then null.")
@click.option(
    "--report", "reports", type=FILE, multiple=True, help="A SWE-bench report of which tasks were resolved."
)
@click.option("--system", metavar="NAME", help="The system of every run.  [default: agent+model]")
@click.option("--root", metavar="PATH", help="The checkout's folder as the agent saw it.  [default: found]")
def command(trajectories: tuple[Path, ...], no_graph: bool, as_json: bool, **flags: Any) -> None:
    """Turn the runs that other agents recorded into a bundle.

    TRAJECTORIES are files, folders or archives from SWE-agent, mini-swe-agent, OpenHands, Claude Code, Codex
    or Harbor (ATIF), or OpenAI or Anthropic message lists. `-` is standard input.
    """
    from searchbench.api.importing import import_trajectories

    settings = {name: value for name, value in flags.items() if name not in ("repos", "workers")}
    with execution(flags) as how:
        bundle = import_trajectories(trajectories, graph=not no_graph, execution=how, **settings)
    print_result(bundle, as_json)
