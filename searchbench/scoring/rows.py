"""A run's row of runs.jsonl. Every aggregate is derived from these."""

import math
from collections import defaultdict
from collections.abc import Iterable

from searchbench.core.folders import without_absolute_paths
from searchbench.core.trace import Trace
from searchbench.inputs.plugins import Part
from searchbench.scoring.diagnosis import decoy_tokens, diagnose
from searchbench.scoring.metrics.catalogue import Metric, find_metric
from searchbench.scoring.results import Row
from searchbench.scoring.row_context import row_context
from searchbench.scoring.run import Run, Target, Unknown
from searchbench.scoring.scorer import Scorer

__all__ = ["DIGITS", "Row", "metric_functions", "rows_by_system", "score_run"]

DIGITS = 9
"""Scores are rounded so that the last bit of a logarithm cannot differ between machines."""


def rows_by_system(rows: Iterable[Row], systems: Iterable[str]) -> dict[str, list[Row]]:
    """In the order of `systems`, with those that have no row."""
    grouped: dict[str, list[Row]] = {name: [] for name in systems}
    for row in rows:
        grouped[row["system"]].append(row)
    return grouped


def metric_functions(scorer: Scorer) -> dict[str, Metric]:
    """The scorer's metrics, less the user's own where those are only described."""
    builtin = {name: entry.compute for name in scorer.metrics if (entry := find_metric(name))}
    return builtin | {name: _guarded(part) for name, part in scorer.custom if isinstance(part, Part)}


def _guarded(part: Part) -> Metric:
    loaded: list[Metric] = []

    def compute(run: Run) -> float | None:
        try:
            if not loaded:
                factory = part.factory()
                is_class = isinstance(factory, type)
                loaded.append(part.build() if is_class else lambda run: factory(run, **part.arguments))
            value = loaded[0](run)
            return None if value is None else float(value)
        except Unknown:
            raise
        except Exception as error:  # A fault in a user's metric must not lose a finished round.
            raise Unknown(without_absolute_paths(f"{part.use} raised {error!r}")) from error

    return compute


def score_run(target: Target, trace: Trace, metrics: dict[str, Metric]) -> Row:
    run = Run(target, trace)
    values: dict[str, float | None] = {}
    reasons: dict[str, list[str]] = defaultdict(list)
    for name, compute in metrics.items():
        try:
            value = compute(run)
            if value is None or not math.isfinite(value):
                raise Unknown("the metric gave no value")
            values[name] = round(value, DIGITS)
        except Unknown as reason:
            values[name] = None
            reasons[str(reason)].append(name)
    distances, first = target.distances, run.first_file
    return {
        "instance_id": trace.instance_id,
        "system": trace.system,
        "repeat": trace.repeat,
        "status": trace.status,
        "error": trace.error or None,
        "files": list(run.answer.files),
        "committed": len(run.answer.committed_files),
        "metrics": values,
        "null_reasons": dict(reasons),
        "hop_state": distances.state(first) if distances and first else None,
        "absent_files": [f for f in run.answer.files if f not in target.graph.position]
        if target.graph
        else None,
        "diagnosis": diagnose(run),
        "decoys": decoy_tokens(run),
        **row_context(run),
    }
