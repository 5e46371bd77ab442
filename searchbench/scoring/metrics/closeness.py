"""Metrics of how close the answer came."""

from searchbench.scoring.metrics.spend import tokens
from searchbench.scoring.rules import HOP_CAP
from searchbench.scoring.run import Run, Unknown


def exact(run: Run) -> float:
    """1 if the first file is gold. 0 for no answer."""
    return run.file_ranking.hit(1)


def gold_hop(run: Run) -> float:
    """The fewest edges from the first file to gold, at most 12. 12 for no answer or a failed run."""
    return _nearest(run, run.answer.files[:1])


def _nearest(run: Run, files: tuple[str, ...]) -> int:
    return HOP_CAP if _lost_its_graph(run) else min(map(run.distances.hop, files), default=HOP_CAP)


def _lost_its_graph(run: Run) -> bool:
    """A run whose snapshot could not be indexed has failed, and stays in the denominator."""
    return bool(run.gold) and run.trace.status == "infrastructure" and run.failed_in_search


def chance_hop(run: Run) -> float:
    """The mean hop of the snapshot's non-gold source files. Null if there are none."""
    if run.distances.chance_hop is None:
        raise Unknown("the snapshot has no other source file")
    return run.distances.chance_hop


def proximity(run: Run) -> float:
    """The share of non-gold source files farther from gold than the first file, with hubs discounted.

    Ties count half. Gold scores 1; no answer, or a path not in the snapshot, scores 0.
    """
    if _lost_its_graph(run):
        return 0.0
    if (share := run.distances.proximity(run.first_file)) is None:
        raise Unknown("no source file reaches gold")
    return share


def near(run: Run) -> float:
    """1 if the first file is gold, or within 2 hops and among the closest tenth. 0 for no answer."""
    return float(not _lost_its_graph(run) and any(map(run.distances.is_near, run.answer.files[:1])))


def composite(run: Run) -> float:
    """0.8 × (1 − hop/12) + 0.2 × (1 − min(tokens, 20,000)/20,000). 0 for a failed run.

    Null for a trace with only an answer. The weight and the budget are the scorer's `[composite]` table.
    """
    return _composite(run, run.answer.files[:1])


def _composite(run: Run, files: tuple[str, ...]) -> float:
    hop = _nearest(run, files)
    if run.failed_in_search:
        return 0.0
    rule = run.target.rules.composite
    spent = min(tokens(run), rule.token_budget) / rule.token_budget
    return rule.hop_weight * (1 - hop / HOP_CAP) + (1 - rule.hop_weight) * (1 - spent)


def v1_gold_hop(run: Run) -> float:
    """The hop of the nearest committed file. Null for a failed run, so its mean is over completed runs."""
    if not run.trace.completed:
        raise Unknown("the run failed")
    return _nearest(run, run.answer.committed_files)


def v1_composite(run: Run) -> float:
    """The composite with the hop of the nearest committed file. 0 for a failed run."""
    return _composite(run, run.answer.committed_files)


def v1_exact(run: Run) -> float:
    """1 if v1_composite is at least 0.8. 0 for a failed run."""
    return float(round(v1_composite(run), 9) >= 0.8)


def resolved(run: Run) -> float:
    """1 if the task's verifier or a SWE-bench report says that the run fixed the bug. Null with neither."""
    verdicts = [note.get("resolved") for note in run.trace.notes("verifier")]
    if not verdicts or not isinstance(verdicts[-1], bool):
        raise Unknown("no verifier judged the run")
    return float(verdicts[-1])


def answer_length(run: Run) -> float:
    """How many files the answer ranks."""
    return len(run.answer.files)


def committed_length(run: Run) -> float:
    """How many files the answer commits to."""
    return len(run.answer.committed_files)


def confidence(run: Run) -> float:
    """The system's own probability that its first file is gold. Null if it gave none."""
    if run.answer.confidence is None:
        raise Unknown("the system stated no confidence")
    return run.answer.confidence
