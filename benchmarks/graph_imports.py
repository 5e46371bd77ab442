"""Recall and precision of import edges inside one Python package, against a list that grimp made.

A list is TSV, importer and imported, under the line `# repo=owner/name commit=ID package=NAME`.
"""

from pathlib import Path

import click

from searchbench.index.index import Index
from searchbench.snapshots.commit import CommitSnapshot
from searchbench.snapshots.repositories import Repositories

Pairs = set[tuple[str, str]]


def listed_and_found(listing: Path, repositories: Repositories) -> tuple[Pairs, Pairs]:
    header, *rows = listing.read_text(encoding="utf-8").splitlines()
    about = dict(field.split("=") for field in header.split()[1:])
    listed = {(importer, imported) for importer, imported in map(str.split, rows) if importer != imported}
    folder = "".join(min(listed)[0].partition(f"{about['package']}/")[:2])
    with Index(CommitSnapshot(about["repo"], *repositories.find(about["repo"], about["commit"]))) as index:
        imports = [edge[:2] for edge in index.graph.edge_list() if edge.kind == "imports"]
    return listed, {pair for pair in imports if all(f.startswith(folder) and f.endswith(".py") for f in pair)}


@click.command(help=__doc__)
@click.argument("listings", type=Path, nargs=-1, required=True)
@click.option("--repos", type=Path, help='A TOML table from "owner/name" to a local clone.')
def main(listings: tuple[Path, ...], repos: Path | None) -> None:
    for listing in listings:
        listed, found = listed_and_found(listing, Repositories.from_file(repos))
        both = len(listed & found)
        print(f"{listing.stem}: recall {both}/{len(listed)}, precision {both}/{len(found)}")
        for label, pairs in (("missed", listed - found), ("extra", found - listed)):
            for importer, imported in sorted(pairs):
                print(f"  {label} {importer} -> {imported}")


if __name__ == "__main__":
    main()
