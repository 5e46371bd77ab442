from pathlib import Path

import click

from searchbench.cli.options import FOLDER, given_bundle, json_option
from searchbench.cli.output import print_json


@click.command("what-if")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
@click.option(
    "--stop",
    "rules",
    multiple=True,
    metavar="RULE",
    help="Such as token-budget,tokens=4000 or file.py:Name. Repeatable.  [default: eight budgets]",
)
@click.option("--policy", "policies", multiple=True, metavar="NAME", help="Try this policy's stopping rules.")
@click.option("--system", help="Only this system.")
@json_option
def command(
    path: Path, rules: tuple[str, ...], policies: tuple[str, ...], system: str | None, as_json: bool
) -> None:
    """Try stopping rules on recorded runs: tokens saved against hits lost."""
    from searchbench.api.what_if import read_rules, what_if
    from searchbench.reports.terminal import show
    from searchbench.reports.terminal.what_if import what_if_report

    result = what_if(given_bundle(path), read_rules(rules, policies), system)
    if as_json:
        print_json(result)
    else:
        show(what_if_report(result))
