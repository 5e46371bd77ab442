from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from searchbench.cli.launch import launch
from searchbench.cli.options import FILE, POSITIVE, execution, run_options, settings, task_options
from searchbench.cli.output import print_json

if TYPE_CHECKING:
    from searchbench.api.tuning import Tuned

_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command("tune")
@click.argument("file", type=FILE, required=False)
@click.option("--base", metavar="POLICY", help="The policy to tune.  [default: default]")
@click.option("--vary", metavar="KEY=VALUES", multiple=True, help="Values as A,B,C, or a range as LOW..HIGH.")
@click.option("--trials", type=POSITIVE, metavar="N", help="Draw N settings at random.  [default: the grid]")
@click.option("--seed", type=int, metavar="N", help="For the draw.  [default: 0]")
@click.option("--fit/--no-fit", default=None, help="First fit the ranker's weights on the train split.")
@click.option("--metric", metavar="NAME", help="What to optimise.  [default: the scorer's primary]")
@click.option(
    "--split", type=click.Choice(["repository", "time"]), help="[default: repository, if there are three]"
)
@click.option("--validation", type=_SHARE, metavar="SHARE", help="Of the tasks.  [default: 0.2]")
@click.option("--transfer", type=_SHARE, metavar="SHARE", help="Of the tasks.  [default: 0.2]")
@click.option(
    "--max-gap", type=float, metavar="SHARE", help="Allowed between train and validation.  [default: 0.1]"
)
@click.option("--save", type=FILE, help="The policy file to write.  [default: tuned.toml, tuned-2.toml ...]")
@task_options
@run_options
def command(file: Path | None, save: Path | None, **flags: Any) -> None:
    """Search a policy's parameters, and write the best as a policy file.

    Flags override the settings in FILE, a tune.toml.
    """
    from dataclasses import asdict

    from searchbench.api.tuning import tune
    from searchbench.experiments.tuning.sweep import read_sweep

    sweep = read_sweep(settings(file, flags))
    if flags["dry_run"]:
        launch(sweep.with_settings(), flags)
        return
    with execution(flags) as how:
        tuned = tune(sweep, how, flags["out"], save, flags["resume"])
    if not flags["as_json"]:
        _show(tuned)
        return
    transfer = tuned.transfer
    tuning = {
        "chosen": tuned.outcomes[0].setting,
        "policy_file": str(tuned.policy_file),
        "bundle": str(tuned.sweep.path),
        "settings": list(map(asdict, tuned.outcomes)),
        "transfer": transfer and {"bundle": str(transfer.path), "decision": transfer.summary["decision"]},
    }
    print_json({**tuned.sweep.summary, "tuning": tuning})


def _show(tuned: "Tuned") -> None:
    from searchbench.reports.terminal import line, show
    from searchbench.reports.terminal.scoreboard import scoreboard
    from searchbench.reports.terminal.sweep import sweep_report

    show(sweep_report(tuned.sweep, tuned.outcomes))
    if tuned.transfer:
        show([line(), line("On transfer, which the choice never saw:"), *scoreboard(tuned.transfer)])
    use = f"use it as --challenger {tuned.policy_file}" if tuned.transfer else "it equals the base"
    show([line(), line(f"Sweep: {tuned.sweep.path}"), line(f"Wrote {tuned.policy_file}; {use}.", "bold")])
