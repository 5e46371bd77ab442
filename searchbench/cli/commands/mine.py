from pathlib import Path
from typing import Any

import click

from searchbench.cli.options import FILE, FOLDER, POSITIVE, json_option
from searchbench.cli.output import GATE_NOT_MET, print_json, warn


@click.command("mine")
@click.option(
    "--repo",
    "repos",
    type=FOLDER,
    multiple=True,
    default=["."],
    help="A clone, bare or not. Give several for tasks that span them.  [default: .]",
)
@click.option("--out", type=FILE, help="The task file to write.")
@click.option("--rev", "revisions", metavar="REV", multiple=True, help="Mine up to it.  [default: HEAD]")
@click.option(
    "--name", "names", metavar="NAME", multiple=True, help="[default: the remote's, or the folder's]"
)
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(["fix", "symbol-use", "removed-code"]),
    multiple=True,
    default=["fix"],
    help="May be repeated.  [default: fix]",
)
@click.option("--issues", type=FILE, multiple=True, help="Issues or pull requests, as gh exports them.")
@click.option("--limit", type=POSITIVE, default=200, metavar="N", help="Tasks of each kind.  [default: 200]")
@click.option("--all", "everything", is_flag=True, help="No limit.")
@click.option("--match", metavar="REGEX", help="What a fix's subject holds.  [default: fix, bug, crash...]")
@click.option("--max-files", type=POSITIVE, default=10, metavar="N", help="Of code a task.  [default: 10]")
@click.option("--exclude-tag", "exclude_tags", metavar="TAG", multiple=True, help="Such as names-file.")
@click.option(
    "--max-disagreement",
    type=click.FloatRange(0, 1),
    default=0.5,
    metavar="SHARE",
    help="Exit with 3 if graph and text search differ on more of the symbols.  [default: 0.5]",
)
@click.option("--dry-run", is_flag=True, help="Say whether there are enough tasks. Write nothing.")
@json_option
def command(out: Path | None, dry_run: bool, as_json: bool, **flags: Any) -> None:
    """Make tasks from a repository's history."""
    from searchbench.api.mining import mine, open_clones
    from searchbench.core.errors import SearchBenchError
    from searchbench.core.escaping import printable
    from searchbench.mining.harvest import Criteria
    from searchbench.reports import wording
    from searchbench.reports.task_sets import mining_account
    from searchbench.reports.terminal import show
    from searchbench.tasks.saving import refuse_to_overwrite

    if out is None and not dry_run:
        raise click.UsageError("Give --out FILE, or --dry-run.")
    out = None if dry_run else out
    if out:
        refuse_to_overwrite(out)
    limit = None if flags["everything"] else flags["limit"]
    criteria = Criteria(limit, flags["max_files"], flags["match"], flags["exclude_tags"], flags["issues"])
    mining = mine(open_clones(flags["repos"], flags["revisions"], flags["names"]), flags["kinds"], criteria)
    account = mining.account()
    print_json(account) if as_json else show(mining_account(account))
    if (mining.disagreement or 0) > flags["max_disagreement"]:
        warn(
            f"That disagreement is above --max-disagreement {flags['max_disagreement']}. Nothing was written."
        )
        raise click.exceptions.Exit(GATE_NOT_MET)
    if out and not account["tasks"]:
        raise SearchBenchError("no task was found, so nothing was written")
    if out:
        mining.save(out)
        round_ = wording.command("round", "--tasks", out, "--incumbent", "bm25", "--challenger", "default")
        click.echo(printable(f"Next: {round_}"), err=as_json)
