"""Commands that run systems: demo, round, run and re-execute."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from searchbench.cli.launch import launch
from searchbench.cli.options import (
    FILE,
    FOLDER,
    POSITIVE,
    execution,
    given_bundle,
    json_option,
    run_options,
    settings,
    task_options,
)
from searchbench.cli.output import print_json, print_result, warn

if TYPE_CHECKING:
    from searchbench.bundles.bundle import Bundle

_NOTICE = (
    "The starter set has real bugs and real fixes, but its reports are model-written. It is no benchmark."
)


@click.command("demo")
@click.option("--limit", type=POSITIVE, metavar="N", help="Keep the first N tasks.")
@click.option("--workers", type=POSITIVE, metavar="N", help="Processes.  [default: one a core]")
@click.option("--out", type=FOLDER, help="The bundle's folder.  [default: the next number in artifacts/]")
def demo(**flags: Any) -> None:
    """Run bm25 against default on the starter set, and replay a miss.

    It needs no key and no git host: the code comes as published releases, through pip's package index.
    """
    from dataclasses import replace

    from searchbench.api.running import execute
    from searchbench.core.errors import InfrastructureError
    from searchbench.rounds.plan import plan_round

    systems = {"tasks": "starter", "incumbent": "bm25", "challenger": "default"}
    plan = replace(plan_round(settings(None, {**flags, **systems})), warnings=[_NOTICE])
    warn(f"bm25 against default on {len(plan.tasks)} bugs. Releases are downloaded once, into the cache.")
    with execution(flags) as how:
        bundle = execute(plan, how, flags["out"])
    print_result(bundle, as_json=False)
    if failed := [row for row in bundle.runs if row["status"] == "infrastructure"]:
        raise InfrastructureError(f"{len(failed)} of {len(bundle.runs)} runs could not start; see above.")
    _replay_a_miss(bundle)


def _replay_a_miss(bundle: "Bundle") -> None:
    from searchbench.reports.terminal import line, show
    from searchbench.reports.terminal.replay import replay
    from searchbench.reports.wording import command as typed
    from searchbench.scoring.run import Run

    missed = [row for row in bundle.runs if row["diagnosis"]]
    # The challenger's miss teaches most, and one that is hops from gold has a route to show.
    row = max(
        missed or bundle.runs,
        key=lambda row: (row["system"] == "default", (row["metrics"]["gold_hop"] or 0) in (1, 2)),
    )
    task = bundle.task(row["instance_id"])
    trace = bundle.trace(task.instance_id, row["system"])
    assert trace
    heading = "A miss, step by step" if missed else "Neither system missed. A hit, step by step"
    again = typed("replay", bundle.path, task.instance_id, "--system", row["system"])
    title = task.problem_statement.partition("\n")[0]
    show([line(), line(f'{heading}: "{title}"'), *replay(Run(bundle.target(task), trace))])
    show([line(), line(f"What step 1 was shown: {again} --step 1")])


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
def round_(file: Path | None, parent: Path | None, **flags: Any) -> None:
    """Decide whether a challenger should replace the incumbent.

    Flags override the settings in FILE, a round.toml.
    """
    from searchbench.rounds.continuation import plan_continuation
    from searchbench.rounds.plan import plan_round

    given = settings(file, flags)
    launch(plan_continuation(given_bundle(parent), given) if parent else plan_round(given), flags)


@click.command("run")
@click.argument("file", type=FILE, required=False)
@click.option("--system", metavar="SYSTEM", help="A built-in name, a file, or a table of FILE.")
@task_options
@run_options
def run(file: Path | None, **flags: Any) -> None:
    """Run one system on tasks and score it.

    Flags override the settings in FILE, a TOML file.
    """
    from searchbench.rounds.plan import plan_run

    launch(plan_run(settings(file, flags)), flags)


@click.command("re-execute")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
@click.argument("instance_id", required=False)
@click.option("--system", help="Only this system.")
@click.option("--repos", type=FILE, help='A TOML table from "owner/name" to a local clone or a URL.')
@json_option
def re_execute(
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
