"""One HTML file that holds its styles, script, charts and data, and may fetch nothing."""

import base64
import hashlib
import html
import re
from collections.abc import Sequence
from dataclasses import asdict
from string import Template

from searchbench.bundles.bundle import Bundle
from searchbench.core.escaping import printable
from searchbench.reports import asset
from searchbench.reports.charts.canvas import COLOURS
from searchbench.reports.charts.gallery import MOST_CHARTED, shown_systems
from searchbench.reports.kinds import report_of
from searchbench.reports.kinds.report import Report
from searchbench.reports.page.replays import pack_replays, packed
from searchbench.reports.page.task_list import listed_tasks, misses
from searchbench.scoring.metrics.catalogue import lower_is_better
from searchbench.scoring.rows import rows_by_system

MARK = b'<meta name="generator" content="SearchBench"'
_MOST_SYSTEMS = 10
_STYLES = ("palette", "chart", "page", "overview", "tasks", "replay", "marks")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)


def report_page(bundle: Bundle, systems: Sequence[str] = (), tasks: Sequence[str] | None = None) -> bytes:
    """Build the page. It lists `systems` and replays `tasks`; by default, as many as fit."""
    report, everyone = report_of(bundle), list(bundle.summary["systems"])
    most = _MOST_SYSTEMS if len(everyone) <= _MOST_SYSTEMS else MOST_CHARTED
    systems = list(dict.fromkeys(systems)) or shown_systems(bundle, report.ranking, most)
    found, listed = report.findings(), listed_tasks(bundle, systems)
    rows = rows_by_system(bundle.runs, bundle.summary["systems"])
    replays = pack_replays(bundle, [str(task["id"]) for task in listed] if tasks is None else tasks, systems)
    omissions = replays.notes
    if len(listed) < (scored := bundle.summary["tasks"]["scored"]):
        omissions.append(
            f"The first {len(listed):,} of {scored:,} tasks are listed; runs.jsonl has them all."
        )
    if len(systems) < len(everyone):
        omissions.append(
            f"{len(systems)} of {len(everyone)} systems are listed and replayed. "
            "Choose others with: searchbench report BUNDLE --system NAME"
        )
    colours = list(dict.fromkeys([*shown_systems(bundle, report.ranking, MOST_CHARTED), *systems]))
    data = {
        "kind": report.kind,
        "version": bundle.manifest.searchbench,
        "findings": asdict(found),
        "tables": report.tables(),
        "metric": bundle.scorer.primary,
        "lowerIsBetter": lower_is_better(bundle.scorer.primary),
        "systems": [
            {"name": name, "colour": f"series-{colours.index(name) % COLOURS}"}
            | misses(bundle, name, rows[name])
            for name in systems
        ],
        "pair": _first_pair(report, systems),
        "tasks": listed,
        "replayed": list(replays.packed),
        "omissions": omissions,
    }
    style, script = "".join(asset(f"{name}.css") for name in _STYLES), _script("main.js", set())
    page = Template(asset("page.html")).substitute(
        subject=html.escape(printable(found.subject)),
        headline=html.escape(printable(found.headline)),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        charts="\n".join(chart.inline() for chart in report.charts().values()),
        data="\n".join([packed(data), *replays.packed.values()]),
    )
    return page.encode()


def _first_pair(report: Report, systems: Sequence[str]) -> list[str]:
    """Choose the pair that opens side by side: the one compared, or the first system and the best other."""
    pairs = report.bundle.manifest.comparisons
    if len(pairs) == 1 and set(pairs[0]) <= set(systems):
        return list(pairs[0])
    return list(dict.fromkeys([*systems[:1], *(name for name in report.ranking if name in systems)]))[:2]


def _script(name: str, included: set[str]) -> str:
    """Join a module and its imports in one scope, since a page on disk cannot load modules."""
    if name in included:
        return ""
    included.add(name)
    source = asset(name)
    imported = "".join(_script(other, included) for other in _IMPORT.findall(source))
    return imported + _IMPORT.sub("", source)


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
