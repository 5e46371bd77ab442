"""The `searchbench` program: finding commands, and turning failures into messages and exit codes."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from searchbench.cli import commands
from searchbench.cli.output import BAD_INPUT, FAILED, INTERRUPTED, warn
from searchbench.core.errors import InputError, SearchBenchError, unknown
from searchbench.core.version import __version__


class Commands(click.Group):
    """A command is a module of cli/commands whose `command` is its click command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-").rstrip("-") for module in _modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in _modules():
            if module.name.replace("_", "-").rstrip("-") == cmd_name:
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                return command
        if not ctx.resilient_parsing and not cmd_name.startswith("-"):
            ctx.fail(unknown("command", cmd_name, self.list_commands(ctx)))
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            warn("Interrupted. A round keeps its finished runs: repeat the command with --resume.")
            ctx.exit(INTERRUPTED)
        except (SearchBenchError, OSError) as error:
            warn(f"Error: {error}")
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)


def _modules() -> list[pkgutil.ModuleInfo]:
    return list(pkgutil.iter_modules(commands.__path__))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="searchbench")
def main() -> None:
    """Measure how close a code search came to the files of the real fix, and what it spent.

    Start with `searchbench demo`.
    """
    # An index is millions of small objects with no cycles, and numpy's thread pool only costs start-up time.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A path or an issue may hold any character, and the terminal's encoding may not.
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
