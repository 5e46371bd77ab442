from pathlib import Path

import click

from searchbench.cli.options import FILE, POSITIVE, json_option
from searchbench.cli.output import print_json, progress_bar

_repos_option = click.option("--repos", type=FILE, help='A TOML table from "owner/name" to a clone or a URL.')


@click.group("tasks")
def command() -> None:
    """Audit a task set, or pin its commits."""


@command.command()
@click.argument("tasks")
@click.option("--against", metavar="TASKS", multiple=True, help="Another split, which must not overlap.")
@click.option("--only", type=FILE, help="Keep the tasks whose ids this file lists, one a line.")
@click.option("--limit", type=POSITIVE, metavar="N", help="Keep the first N tasks.")
@click.option(
    "--scorer", default="default", metavar="NAME", help="Whose gold rules apply.  [default: default]"
)
@_repos_option
@click.option("--no-graph", is_flag=True, help="Open no repository: check only the file.")
@json_option
def check(
    tasks: str,
    against: tuple[str, ...],
    only: Path | None,
    limit: int | None,
    scorer: str,
    repos: Path | None,
    no_graph: bool,
    as_json: bool,
) -> None:
    """Find missing commits and gold, leaks, duplicates and overlap. Exits with 1 on an error."""
    from searchbench.mining.audit import Audit
    from searchbench.mining.pinning import span_repositories
    from searchbench.reports.task_sets import audit_report
    from searchbench.reports.terminal import show
    from searchbench.scoring.scorer import load_scorer
    from searchbench.snapshots.repositories import Repositories
    from searchbench.tasks.loading import load_tasks

    loaded = load_tasks(tasks, only=only, limit=limit)
    repositories = None if no_graph else Repositories.from_file(repos)
    audit = Audit(load_scorer(scorer).rules.gold, repositories, {name: load_tasks(name) for name in against})
    with progress_bar() as progress:
        report = audit.report(span_repositories(loaded, repositories) if repositories else loaded, progress)
    print_json(report) if as_json else show(audit_report(report))
    if report["errors"]:
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("tasks")
@click.option("--out", type=FILE, required=True, help="The task file to write.")
@_repos_option
def pin(tasks: str, out: Path, repos: Path | None) -> None:
    """Write any task set in the native format, with a full commit id for each repository."""
    from searchbench.mining.pinning import pin_tasks
    from searchbench.reports.wording import count
    from searchbench.snapshots.repositories import Repositories
    from searchbench.tasks.loading import load_tasks
    from searchbench.tasks.saving import refuse_to_overwrite, save_tasks

    refuse_to_overwrite(out)
    pinned = pin_tasks(load_tasks(tasks), Repositories.from_file(repos))
    save_tasks(out, pinned)
    click.echo(f"Wrote {count(len(pinned), 'task')} to {out}")
