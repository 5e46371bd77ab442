from pathlib import Path

import click

from searchbench.cli.options import FILE, FOLDER, given_bundle


@click.command("export")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "trec", "qrels"]),
    default="csv",
    show_default=True,
    help="A row a run with every score, the answers as a TREC run, or the gold as TREC qrels.",
)
@click.option("--system", help="Only this system.")
@click.option("--repeat", type=click.IntRange(min=0), metavar="N", help="Only this repeat, from 0.")
@click.option("--out", type=FILE, help="A new file.  [default: standard output]")
def command(path: Path, kind: str, system: str | None, repeat: int | None, out: Path | None) -> None:
    """Write a bundle's runs as CSV or for trec_eval."""
    from searchbench.bundles.destinations import check_destination
    from searchbench.core.errors import InputError
    from searchbench.core.folders import write_atomically
    from searchbench.reports.export import chosen_runs, runs_csv, trec_qrels, trec_run

    bundle = given_bundle(path)
    rows = chosen_runs(bundle, system, repeat)
    text = trec_qrels(bundle) if kind == "qrels" else runs_csv(rows) if kind == "csv" else trec_run(rows)
    if out is None:
        click.echo(text.encode(), nl=False)
    elif out.exists():
        raise InputError(f"{out} exists. Choose another --out.")
    else:
        check_destination(out)
        write_atomically(out, text.encode())
