from pathlib import Path

import click

from searchbench.cli.options import FILE, FOLDER, given_bundle, json_option
from searchbench.cli.output import GATE_NOT_MET, print_json, warn


@click.command("history")
@click.argument("places", nargs=-1, type=FOLDER, metavar="[FOLDER]...")
@click.option("--metric", "metrics", multiple=True, metavar="NAME", help="May be repeated.  [default: exact]")
@click.option("--svg", type=FILE, help="Plot the first metric to this file.")
@click.option(
    "--require",
    type=click.Choice(["no-loss"]),
    help="Exit with 3 if the last bundle is worse than the one before.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(min=0),
    default=0.0,
    help="The loss that --require allows.  [default: 0]",
)
@json_option
def command(
    places: tuple[Path, ...],
    metrics: tuple[str, ...],
    svg: Path | None,
    require: str | None,
    tolerance: float,
    as_json: bool,
) -> None:
    """List and plot a metric across bundles.

    Each FOLDER is a bundle or a folder of bundles; the default is artifacts/.
    """
    from searchbench.api.reporting import write_charts
    from searchbench.reports.charts.lines import metric_chart
    from searchbench.reports.history import find_bundles, losses, means, series
    from searchbench.reports.terminal import show, table
    from searchbench.reports.wording import figure

    metrics = metrics or ("exact",)
    bundles = list(map(given_bundle, find_bundles(places or [Path("artifacts")])))
    labels = [bundle.path.resolve().name for bundle in bundles]
    values = {metric: series(bundles, metric) for metric in metrics}
    if as_json:
        print_json({"bundles": labels, "metrics": values})
    else:
        rows = [
            [label, bundle.manifest.task_set, name, *(figure(m, values[m][name][at]) for m in metrics)]
            for at, (label, bundle) in enumerate(zip(labels, bundles, strict=True))
            for name in means(bundle, metrics[0])
        ]
        show([table(["bundle", "tasks", "system", *metrics], rows, "lll" + "r" * len(metrics))])
    if svg:
        chart = metric_chart(f"{metrics[0]} by bundle", metrics[0], labels, values[metrics[0]])
        write_charts({svg: chart})
    if require:
        if len(bundles) < 2:
            raise click.UsageError("--require needs two bundles")
        if found := [loss for m in metrics for loss in losses(bundles[-2], bundles[-1], m, tolerance)]:
            warn("\n".join(found))
            raise click.exceptions.Exit(GATE_NOT_MET)
