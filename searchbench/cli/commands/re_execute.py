from pathlib import Path

import click

from searchbench.cli.options import FILE, FOLDER, given_bundle, json_option
from searchbench.cli.output import print_json, warn


@click.command("re-execute")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
@click.argument("instance_id", required=False)
@click.option("--system", help="Only this system.")
@click.option("--repos", type=FILE, help='A TOML table from "owner/name" to a local clone or a URL.')
@json_option
def command(
    path: Path, instance_id: str | None, system: str | None, repos: Path | None, as_json: bool
) -> None:
    """Run a bundle's tools again on its recorded replies, with no key, and show where a run diverges.

    It runs the bundle's tools, servers and plug-ins, so use it on bundles that you trust.
    """
    from searchbench.bundles.bundle import chosen_systems
    from searchbench.core.errors import InputError
    from searchbench.core.escaping import printable
    from searchbench.reports.wording import count
    from searchbench.rounds.reexecution import rebuild, reexecute
    from searchbench.snapshots.repositories import Repositories

    bundle = given_bundle(path)
    systems, skipped = {}, {}
    for name in chosen_systems(bundle, system):
        try:
            systems[name] = rebuild(bundle, name)
        except InputError as error:
            skipped[name] = str(error)
            warn(f"Skipped: {error}")
    tasks = [bundle.task(instance_id)] if instance_id else list(bundle.tasks.values())
    results = list(reexecute(bundle, tasks, systems, Repositories.from_file(repos)))
    if not results:
        raise InputError(f"{path}: no run can be re-executed")
    diverged = [each for each in results if each]
    if as_json:
        print_json({"runs": len(results), "diverged": diverged, "skipped": skipped})
    else:
        for each in diverged:
            place = f"the {each.part} of step {each.step}" if each.step else "the ending"
            head = f"{each.instance_id} {each.system} repeat {each.repeat}: {place} differs"
            click.echo(printable(f"{head}\n  recorded  {each.recorded}\n  now       {each.now}"))
        click.echo(f"{count(len(results), 'run')} re-executed, {len(diverged)} diverged.")
    if diverged:
        raise click.exceptions.Exit(1)
