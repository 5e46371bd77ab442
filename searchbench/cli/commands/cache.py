import click

from searchbench.cli.options import json_option
from searchbench.cli.output import print_json


@click.group("cache")
def command() -> None:
    """Look at or empty the cache. SEARCHBENCH_CACHE moves it."""


@command.command()
@json_option
def info(as_json: bool) -> None:
    """Print where the cache is and what it holds."""
    from searchbench.core.folders import cache_folder
    from searchbench.index.cache import cache_sizes

    sizes = cache_sizes()
    if as_json:
        print_json({"folder": str(cache_folder()), "bytes": sizes})
        return
    click.echo(cache_folder())
    for part, size in {**sizes, "total": sum(sizes.values())}.items():
        click.echo(f"  {part:<10} {size / 1e6:>9,.1f} MB")


@command.command()
@click.option("--all", "everything", is_flag=True, help="Also remove clones and downloaded releases.")
def clear(everything: bool) -> None:
    """Remove the index. It is rebuilt when next needed."""
    from searchbench.index.cache import clear_cache

    click.echo(f"Freed {clear_cache(everything) / 1e6:,.1f} MB.")
