from pathlib import Path

import click

from searchbench.cli.options import FILE, FOLDER, given_bundle


@click.command("report")
@click.argument("path", type=FOLDER, metavar="BUNDLE")
@click.option("--out", type=FILE, help="The HTML file.  [default: BUNDLE-report.html]")
@click.option("--markdown", is_flag=True, help="Print a summary for a pull request.")
@click.option("--svg", type=FOLDER, help="Write each chart into this folder.")
@click.option("--system", "systems", multiple=True, metavar="NAME", help="List and replay this system.")
@click.option("--only", type=FILE, help="Replay the tasks whose ids this file lists, one a line.")
def command(
    path: Path,
    out: Path | None,
    markdown: bool,
    svg: Path | None,
    systems: tuple[str, ...],
    only: Path | None,
) -> None:
    """Write a bundle's report as one HTML file that needs no network.

    With only --markdown or --svg, no HTML is written.
    """
    from searchbench.api.reporting import write_charts, write_page
    from searchbench.core.escaping import printable
    from searchbench.reports.charts.gallery import charts
    from searchbench.reports.markdown import markdown_summary

    bundle = given_bundle(path)
    wants_page = out or systems or only or not (markdown or svg)
    written = [write_page(bundle, out, systems, only)] if wants_page else []
    drawn = {svg / f"{name}.svg": chart for name, chart in charts(bundle).items()} if svg else {}
    write_charts(drawn)
    for file in (*written, *drawn):
        click.echo(printable(str(file)), err=markdown)
    if markdown:
        click.echo(markdown_summary(bundle), nl=False)
