from pathlib import Path

import click

from searchbench.cli.options import FOLDER, POSITIVE, given_bundle


@click.command("replay")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
@click.argument("instance_id", required=False)
@click.option("--system", help="Show only this system.")
@click.option("--repeat", type=click.IntRange(min=0), metavar="N", help="Show only this repeat, from 0.")
@click.option("--step", type=POSITIVE, metavar="N", help="Show exactly what step N was shown.")
def command(
    path: Path, instance_id: str | None, system: str | None, repeat: int | None, step: int | None
) -> None:
    """Show a task's runs step by step, or list the misses and decoys."""
    from searchbench.bundles.bundle import chosen_systems
    from searchbench.core.errors import InputError
    from searchbench.reports.terminal import line, show
    from searchbench.reports.terminal.misses import misses
    from searchbench.reports.terminal.replay import replay, step_detail
    from searchbench.scoring.run import Run

    bundle = given_bundle(path)
    systems = chosen_systems(bundle, system)
    if instance_id is None:
        if step:
            raise click.UsageError("--step needs an INSTANCE_ID")
        show(misses(bundle, systems))
        return
    target = bundle.target(bundle.task(instance_id))
    traces = [t for t in bundle.traces(instance_id) if t.system in systems and repeat in (None, t.repeat)]
    if not traces:
        skipped = bundle.summary["tasks"]["skipped"].get(instance_id)
        raise InputError(
            f"{path}: {instance_id} has no such run" + (f" (skipped: {skipped})" if skipped else "")
        )
    reaching = [trace for trace in traces if any(each.step == step for each in trace.steps)]
    for trace in reaching or traces:
        run = Run(target, trace)
        show([*(step_detail(run, step) if step else replay(run)), line()])
