"""Packs as many replays as fit in a file that can be passed around."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from searchbench.reports.kinds.report import Report
from searchbench.reports.page.task_replay import TaskReplay
from searchbench.reports.wording import count

MOST_BYTES = 12_000_000
MOST_TASKS = 500
MOST_RUNS = 3000
_TEXT_LIMITS = (20_000, 6000, 2000, 600, 150)
_FIRST_SHARES = 3
_BEST_COMPRESSION = 6
"""Code seldom packs smaller than this, and compressing is what takes the time."""


@dataclass
class Replays:
    """`packed` is by task id. `notes` say what was left out."""

    packed: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def packed(value: object) -> str:
    """Compress data for web/data.js. Base64 cannot close a tag, whatever an issue or a tool said."""
    return base64.b64encode(zlib.compress(orjson.dumps(value), 5)).decode()


def pack_replays(report: Report, tasks: Sequence[str], systems: Sequence[str]) -> Replays:
    """Pack one task at a time. Each gets a share of the bytes left, and the first tenth a larger one."""
    bundle = report.bundle
    runs = [(system, repeat) for system in systems for repeat in range(bundle.manifest.repeats)]
    chosen = tasks[: min(MOST_TASKS, max(MOST_RUNS // max(len(runs), 1), 1))]
    replays, room = Replays(), MOST_BYTES
    for position, name in enumerate(chosen):
        traces = [trace for run in runs if (trace := bundle.trace(name, *run))]
        if not traces:
            continue
        replay = TaskReplay(bundle.target(bundle.tasks[name]), traces, report.shows_hits)
        share = room / (len(chosen) - position) * (_FIRST_SHARES if position < len(chosen) // 10 else 1)
        likely = [limit for limit in _TEXT_LIMITS if replay.characters(limit) <= share * _BEST_COMPRESSION]
        for limit in likely or _TEXT_LIMITS[-1:]:
            content = packed(replay.to_json(limit))
            if len(content) <= share:
                break
        if len(content) <= room:
            replays.packed[name] = content
            room -= len(content)
    if len(replays.packed) < (total := bundle.summary["tasks"]["scored"]):
        replays.notes.append(
            f"This file replays {len(replays.packed):,} of {count(total, report.task_noun)}. "
            "Choose others with: searchbench report BUNDLE --only FILE"
        )
    return replays
