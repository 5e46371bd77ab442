"""Where each system got lost, over a whole bundle."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.reports.replay import outcome
from searchbench.reports.terminal import line, table
from searchbench.reports.wording import command, count, figure
from searchbench.scoring.results import Row

_TASKS_SHOWN = 8
_DECOYS_SHOWN = 8


def misses(bundle: Bundle, systems: Sequence[str]) -> Iterator[RenderableType]:
    example = None
    for system in systems:
        rows = [row for row in bundle.runs if row["system"] == system]
        lost = [row for row in rows if row["diagnosis"] or row["status"] != "completed"]
        example = next(iter(lost), example or next(iter(rows), None))
        yield line(f"{system}: {count(len(lost), 'miss')} in {count(len(rows), 'run')}", "bold")
        yield from _by_diagnosis(lost)
        yield from _decoys(bundle, system)
        yield line()
    if example:
        yield line(
            f"Next: {command('replay', bundle.path, example['instance_id'], '--system', example['system'])}"
        )


def _by_diagnosis(lost: Sequence[Row]) -> Iterator[RenderableType]:
    groups: dict[str, list[Row]] = {}
    for row in lost:
        groups.setdefault(outcome(row), []).append(row)
    for label, rows in sorted(groups.items(), key=lambda group: -len(group[1])):
        yield line(f"  {len(rows)} {label}")
        for row in rows[:_TASKS_SHOWN]:
            hop = row["metrics"].get("gold_hop")
            answer = f"  {row['files'][0]}" + ("" if hop is None else f" (hop {hop})") if row["files"] else ""
            yield line(f"      {row['instance_id']}{answer}")
        if len(rows) > _TASKS_SHOWN:
            yield line(f"      ... and {len(rows) - _TASKS_SHOWN} more in runs.jsonl", "dim")


def _decoys(bundle: Bundle, system: str) -> Iterator[RenderableType]:
    by_repo = bundle.summary["systems"][system]["decoys"]
    decoys = [(repo, decoy) for repo, each in by_repo.items() for decoy in each]
    decoys.sort(key=lambda pair: (-pair[1]["answers"], -pair[1]["tokens"]))
    rows = [
        (d["path"], repo, str(d["answers"]), str(d["runs"]), figure("tokens", d["tokens"] or None))
        for repo, d in decoys[:_DECOYS_SHOWN]
    ]
    if rows:
        yield line()
        yield table(("decoy", "repository", "named first", "runs", "tokens"), rows, "ccrrr")
