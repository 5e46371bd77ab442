from pathlib import Path

import click

from searchbench.cli.options import json_option, repo_options
from searchbench.cli.output import print_json

_FILES_SHOWN = 10


@click.command("locate")
@repo_options
@click.option(
    "--issue",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    required=True,
    help="A file with the issue's text, or - for standard input.",
)
@click.option("--policy", default="default", show_default=True, help="A policy's name or file.")
@click.option("--evidence", is_flag=True, help="Also print the snippets that were opened.")
@json_option
def command(repo: Path, rev: str | None, issue: Path, policy: str, evidence: bool, as_json: bool) -> None:
    """Find the files that a fix for an issue would change."""
    from searchbench.api.locating import locate
    from searchbench.core.escaping import printable
    from searchbench.inputs.text import read_text

    found = locate(read_text(issue), repo, rev=rev, policy=policy)
    if as_json:
        print_json(found)
        return
    lines = []
    for rank, file in enumerate(found.files[:_FILES_SHOWN], 1):
        place = file.path + (f":{file.lines[0]}-{file.lines[1]}" if file.lines else "")
        chance = "" if file.probability is None else f"  {_percent(file.probability)}"
        lines.append(
            f"{rank:2}{'*' if file.opened else ' '} {place} {file.definition or ''}".rstrip() + chance
        )
        lines.append(f"      {file.reason}")
    if evidence:
        lines += [f"\n{snippet.text}" for snippet in found.evidence]
    summary = f"\n* opened: {found.tokens:,} tokens. Stopped: {found.stopped}."
    click.echo(printable("\n".join([*lines, summary]) if lines else "Nothing in the repository matches."))


def _percent(probability: float) -> str:
    """No file is certain, or ruled out."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"
