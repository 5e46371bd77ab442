from pathlib import Path
from typing import Any

import click

from searchbench.cli.options import execution, given_bundle, task_options
from searchbench.cli.output import print_result, warn


@click.command("score")
@click.argument("paths", type=click.Path(path_type=Path), nargs=-1, required=True, metavar="PREDICTIONS...")
@click.option("--no-graph", is_flag=True, help="Clone and index nothing. Hops and functions are then null.")
@click.option("--no-outputs", is_flag=True, help="Copy a bundle without what its tools printed, to share it.")
@click.option("--skip-invalid", is_flag=True, help="Leave out unknown ids, duplicates and broken lines.")
@task_options
def command(
    paths: tuple[Path, ...], no_graph: bool, no_outputs: bool, skip_invalid: bool, **flags: Any
) -> None:
    """Score predictions files, or re-score a bundle.

    PREDICTIONS are lists of files as JSON or CSV, LocAgent or Agentless outputs, SWE-bench patches, TREC
    runs or replies. Several are compared in pairs, the earlier as the incumbent.

    Given a bundle, it writes a new one under --scorer, or with the corrected gold in --tasks.
    """
    from searchbench.api.rescoring import rescore_bundle
    from searchbench.api.scoring import score_predictions

    shared = {"graph": not no_graph, **{name: flags[name] for name in ("scorer", "only", "limit", "out")}}
    bundles = [path for path in paths if (path / "manifest.json").is_file()]
    if bundles and len(paths) > 1:
        raise click.UsageError(
            f"a bundle is re-scored alone. To compare it, give {bundles[0] / 'runs.jsonl'}"
        )
    if bundles:
        bundle = rescore_bundle(
            given_bundle(bundles[0]), tasks=flags["tasks"], outputs=not no_outputs, **shared
        )
    elif not flags["tasks"]:
        raise click.UsageError("give --tasks, the tasks that hold the gold files")
    else:
        with execution(flags) as how:
            bundle = score_predictions(
                paths, flags["tasks"], skip_invalid=skip_invalid, execution=how, **shared
            )
    if flags["as_json"]:
        for warning in bundle.manifest.warnings:
            warn(warning)
    print_result(bundle, flags["as_json"])
