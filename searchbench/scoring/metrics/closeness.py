"""Metrics of the answer: how close its first file came, and its committed files as a set."""

from posixpath import splitext

from searchbench.scoring.gold import reason_to_leave_out
from searchbench.scoring.metrics import metric
from searchbench.scoring.metrics.spend import tokens
from searchbench.scoring.rules import HOP_CAP
from searchbench.scoring.run import Run, Unknown, known


@metric(is_rate=True)
def exact(run: Run) -> float:
    """1 if the first file is gold. 0 for no answer."""
    return run.file_ranking.hit(1)


@metric(lower_is_better=True, penalises_failure=True)
def gold_hop(run: Run) -> float:
    """The fewest edges from the first file to gold, at most 12. 12 for no answer or a failed run."""
    return _nearest(run, run.answer.files[:1])


def _nearest(run: Run, files: tuple[str, ...]) -> int:
    return min(map(run.distances.hop, files), default=HOP_CAP)


@metric(lower_is_better=True)
def chance_hop(run: Run) -> float:
    """The mean hop of the snapshot's non-gold source files. Null if there are none."""
    return known(run.distances.chance_hop, "the snapshot has no other source file")


@metric(penalises_failure=True)
def proximity(run: Run) -> float:
    """The share of non-gold source files farther from gold than the first file, with hubs discounted.

    Ties count half. Gold scores 1; no answer, or a path not in the snapshot, scores 0.
    """
    return known(run.distances.proximity(run.first_file), "no source file reaches gold")


@metric(is_rate=True, penalises_failure=True)
def near(run: Run) -> float:
    """1 if the first file is gold, or within 2 hops and among the closest tenth. 0 for no answer."""
    return float(any(map(run.distances.is_near, run.answer.files[:1])))


@metric(penalises_failure=True)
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


@metric(lower_is_better=True)
def v1_gold_hop(run: Run) -> float:
    """The hop of the nearest committed file. Null for a failed run, so its mean is over completed runs."""
    if not run.trace.completed:
        raise Unknown("the run failed")
    return _nearest(run, run.answer.committed_files)


@metric(penalises_failure=True)
def v1_composite(run: Run) -> float:
    """The composite with the hop of the nearest committed file. 0 for a failed run."""
    return _composite(run, run.answer.committed_files)


@metric(is_rate=True, penalises_failure=True)
def v1_exact(run: Run) -> float:
    """1 if v1_composite is at least 0.8. 0 for a failed run."""
    return float(round(v1_composite(run), 9) >= 0.8)


@metric(is_rate=True)
def resolved(run: Run) -> float:
    """1 if the task's verifier or a SWE-bench report says that the run fixed the bug. Null with neither."""
    verdicts = [note.get("resolved") for note in run.trace.notes("verifier")]
    if not verdicts or not isinstance(verdicts[-1], bool):
        raise Unknown("no verifier judged the run")
    return float(verdicts[-1])


@metric(lower_is_better=True)
def answer_length(run: Run) -> float:
    """How many files the answer ranks."""
    return len(run.answer.files)


@metric(lower_is_better=True)
def committed_length(run: Run) -> float:
    """How many files the answer commits to."""
    return len(run.answer.committed_files)


@metric()
def confidence(run: Run) -> float:
    """The system's own probability that its first file is gold. Null if it gave none."""
    return known(run.answer.confidence, "the system stated no confidence")


@metric(is_rate=True)
def any_correct(run: Run) -> float:
    """1 if any committed file is gold. 0 for no answer."""
    return run.file_ranking.hit(len(run.answer.committed_files))


@metric(is_rate=True)
def all_correct(run: Run) -> float:
    """1 if the committed files are all of gold and nothing else. 0 for no answer."""
    length = len(run.answer.committed_files)
    return float(run.file_ranking.precision(length) == run.file_ranking.recall(length) == 1)


@metric(lower_is_better=True, is_rate=True)
def all_incorrect(run: Run) -> float:
    """1 if the answer commits to some files and none is gold. 0 for no answer."""
    return float(not any_correct(run) and bool(run.answer.committed_files))


@metric(lower_is_better=True)
def fpr(run: Run) -> float:
    """Wrong committed files, over those and the other files that could have been gold. 0 for no answer.

    A file could have been gold if it is in the snapshot, passes the scorer's gold rules, and has the
    suffix of a gold file.
    """
    gold, task, rules = run.gold.files, run.target.task, run.target.rules
    suffixes = tuple({splitext(file)[1] for file in gold})
    wrong = set(run.answer.committed_files) - gold
    eligible = {
        file
        for file in run.distances.graph.files
        if file.endswith(suffixes) and not reason_to_leave_out(task.path_of(file), rules.gold, rules.revision)
    }
    return len(wrong) / len((eligible - gold) | wrong) if wrong else 0.0
