from pathlib import Path

import click

from searchbench.cli.options import repo_options


@click.command("serve")
@repo_options
@click.option("--policy", metavar="POLICY", help="A policy's name or file.  [default: default]")
@click.option(
    "--tools",
    metavar="SET",
    multiple=True,
    default=["locate"],
    show_default=True,
    help="A tool set to offer. Repeat it, or use commas, for several.",
)
def command(repo: Path, rev: str | None, policy: str | None, tools: tuple[str, ...]) -> None:
    """Offer the search to a coding agent, as an MCP server on stdio."""
    from searchbench.inputs.settings import Table
    from searchbench.tools.mcp.serving import serve
    from searchbench.tools.sets import read_tool_sets

    names = [name.strip() for given in tools for name in given.split(",")]
    serve(read_tool_sets(Table({"tools": names, **({"policy": policy} if policy else {})})), repo, rev)
