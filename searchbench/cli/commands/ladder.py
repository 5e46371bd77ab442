from pathlib import Path
from typing import Any

import click

from searchbench.cli.launch import launch
from searchbench.cli.options import FILE, run_options, settings, task_options
from searchbench.cli.output import warn


@click.command("ladder")
@click.argument("file", type=FILE, required=False)
@click.option("--base", metavar="SYSTEM", help="The first rung.  [default: bm25]")
@click.option(
    "--to", metavar="POLICY", help="Take its parts one by one.  [default: default, if no change is listed]"
)
@click.option(
    "--change", "changes", metavar="KEY=VALUE", multiple=True, help="A rung, such as lookahead=none."
)
@click.option(
    "--mode",
    type=click.Choice(["cumulative", "leave-one-out"]),
    help="Add the changes in turn, or drop each from the whole.  [default: cumulative]",
)
@click.option("--fresh", is_flag=True, help="Do not reuse runs from the numbered bundles in artifacts/.")
@task_options
@run_options
def command(file: Path | None, fresh: bool, **flags: Any) -> None:
    """Find out which of several changes helps.

    Flags override the settings in FILE, a ladder.toml. With only --tasks, the ladder is bm25, then the
    anchor, lookahead and stopping of default.
    """
    from searchbench.experiments.ladder import earlier_bundles, plan_ladder
    from searchbench.reports.findings.ladder import ladder_findings
    from searchbench.reports.terminal import line, show

    plan = plan_ladder(settings(file, flags))
    for name, change in plan.details["changes"].items():
        warn(f"{name}: {change}")
    donors = dict.fromkeys([*flags["reuse"], *(() if fresh else earlier_bundles(plan))])
    bundle = launch(plan, {**flags, "reuse": list(donors)})
    if bundle and flags["as_json"]:
        warn("\n".join(ladder_findings(bundle)))
    elif bundle:
        show([line(), line("Which change helped", "bold"), *map(line, ladder_findings(bundle))])
