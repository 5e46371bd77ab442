"""What every command that runs a plan does with it."""

from typing import TYPE_CHECKING

import click

from searchbench.cli.options import Flags, execution
from searchbench.cli.output import GATE_NOT_MET, print_result, warn

if TYPE_CHECKING:
    from searchbench.bundles.bundle import Bundle
    from searchbench.rounds.plan import Plan


def launch(plan: "Plan", flags: Flags) -> "Bundle | None":
    """Run the plan and print its result; with --dry-run, only describe it."""
    from searchbench.api.running import execute
    from searchbench.cli.dry_run import print_dry_run

    if flags.get("dry_run"):
        print_dry_run(plan, flags)
        return None
    for warning in plan.warnings:
        warn(warning)
    with execution(flags) as how:
        bundle = execute(plan, how, flags.get("out"), flags.get("resume", False))
    print_result(bundle, flags.get("as_json", False))
    _exit_on_failure(bundle, flags.get("require", ()))
    return bundle


def _exit_on_failure(bundle: "Bundle", required: tuple[str, ...]) -> None:
    if failed := sum(row["status"] == "infrastructure" for row in bundle.runs):
        extent = (
            "Nothing was measured: every run"
            if failed == len(bundle.runs)
            else f"The scores are too low: {failed} of {len(bundle.runs)} runs"
        )
        warn(f"{extent} failed for want of infrastructure, such as a repository, a key or a server.")
        warn(f"To retry only those, repeat the command with --reuse {bundle.path}, into a new bundle.")
    decision = bundle.summary["decision"]
    if required and decision["verdict"] not in required:
        warn(f"The verdict is {decision['verdict']}, and --require asked for {' or '.join(required)}.")
        raise click.exceptions.Exit(GATE_NOT_MET)
