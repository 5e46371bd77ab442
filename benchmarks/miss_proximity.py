"""Mean proximity of each system on the tasks where the first system of the first BUNDLE missed."""

from pathlib import Path
from statistics import fmean

import click

from searchbench import open_bundle


@click.command(help=__doc__)
@click.argument("paths", type=Path, nargs=-1, required=True, metavar="BUNDLE...")
def main(paths: tuple[Path, ...]) -> None:
    rows = [row for path in paths for row in open_bundle(path).runs]
    first = rows[0]["system"]
    missed = {row["instance_id"] for row in rows if row["system"] == first and not row["metrics"]["exact"]}
    for system in dict.fromkeys(row["system"] for row in rows):
        own = [row["metrics"] for row in rows if row["system"] == system and row["instance_id"] in missed]
        known = [metrics for metrics in own if metrics["proximity"] is not None]
        means = (
            f"{name} {fmean(v for each in known if (v := each[name]) is not None):.3f}"
            for name in ("proximity", "gold_hop", "chance_hop")
        )
        print(f"{system}: {len(known)} of {len(missed)} tasks,", ", ".join(means))


if __name__ == "__main__":
    main()
