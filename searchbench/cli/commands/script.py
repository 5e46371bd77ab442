from pathlib import Path

import click

from searchbench.cli.options import FOLDER, scope_options
from searchbench.cli.output import warn

_OUTPUT_BYTES = 16 << 20


@click.command("script")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@scope_options
@click.option("--out", type=FOLDER, help="Where the script may write files.  [default: nowhere]")
@click.option(
    "--timeout",
    type=float,
    default=30.0,
    metavar="SECONDS",
    help="Searches included.  [default: 30]",
)
def command(
    file: Path,
    repo: Path | None,
    rev: str | None,
    scope: str | None,
    config: Path | None,
    out: Path | None,
    timeout: float,
) -> None:
    """Run a search script in the sandbox, and print its last expression as JSON."""
    from searchbench.ask.scopes import choose_scope
    from searchbench.ask.setup import read_setup
    from searchbench.core.errors import SearchBenchError
    from searchbench.index.index import Index
    from searchbench.inputs.settings import Table
    from searchbench.inputs.text import read_text
    from searchbench.tools.scripts.evaluation import ScriptLimits, evaluate
    from searchbench.tools.sets.evaluator import sources_line
    from searchbench.tools.tool import ToolError

    seconds = Table({"--timeout": timeout}).positive("--timeout", float, timeout)
    code = read_text(file)
    with Index(choose_scope(read_setup(config), scope, repo, rev).open()) as index:
        try:
            result = evaluate(code, index, ScriptLimits(seconds=seconds, output_bytes=_OUTPUT_BYTES), out)
        except ToolError as error:
            raise SearchBenchError(f"{file}: {error}") from error
    click.echo(result.value)
    warn(sources_line(result))
