from typing import TYPE_CHECKING, Any

import click

from searchbench.cli.options import FOLDER, POSITIVE, execution, settings
from searchbench.cli.output import print_result, warn

if TYPE_CHECKING:
    from searchbench.bundles.bundle import Bundle

_NOTICE = (
    "The starter set has real bugs and real fixes, but its reports are model-written. It is no benchmark."
)


@click.command("demo")
@click.option("--limit", type=POSITIVE, metavar="N", help="Keep the first N tasks.")
@click.option("--workers", type=POSITIVE, metavar="N", help="Processes.  [default: one a core]")
@click.option("--out", type=FOLDER, help="The bundle's folder.  [default: the next number in artifacts/]")
def command(**flags: Any) -> None:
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
