from pathlib import Path

import click

from searchbench.cli.options import FOLDER


@click.command("verify")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
def command(path: Path) -> None:
    """Check a bundle's hashes, and recompute its scores from its traces."""
    from searchbench.bundles.integrity import verify_bundle
    from searchbench.core.errors import MOST_PROBLEMS_SHOWN, SearchBenchError
    from searchbench.core.listing import capped

    result = verify_bundle(path)
    if result.problems:
        raise SearchBenchError(
            "\n  ".join([f"{path} does not verify:", *capped(result.problems, MOST_PROBLEMS_SHOWN)])
        )
    click.echo(f"Verified: {result.files:,} files match their hashes, and {result.runs:,} runs their scores.")
    if result.not_recomputed:
        click.echo(f"Not recomputed, as no code runs from a bundle: {', '.join(result.not_recomputed)}")
