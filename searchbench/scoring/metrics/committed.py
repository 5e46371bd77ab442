"""Metrics of the committed files as a set, beside precision, recall and F1."""

from posixpath import splitext

from searchbench.scoring.gold import reason_to_leave_out
from searchbench.scoring.run import Run, Unknown


def any_correct(run: Run) -> float:
    """1 if any committed file is gold. 0 for no answer."""
    return run.file_ranking.hit(len(run.answer.committed_files))


def all_correct(run: Run) -> float:
    """1 if the committed files are all of gold and nothing else. 0 for no answer."""
    length = len(run.answer.committed_files)
    return float(run.file_ranking.precision(length) == run.file_ranking.recall(length) == 1)


def all_incorrect(run: Run) -> float:
    """1 if the answer commits to some files and none is gold. 0 for no answer."""
    return float(not any_correct(run) and bool(run.answer.committed_files))


def fpr(run: Run) -> float:
    """Wrong committed files, over those and the other files that could have been gold. 0 for no answer.

    A file could have been gold if it is in the snapshot, passes the scorer's gold rules, and has the
    suffix of a gold file.
    """
    gold, target = run.gold.files, run.target
    if target.graph is None:
        raise Unknown("no graph")
    suffixes = tuple({splitext(file)[1] for file in gold})
    wrong = set(run.answer.committed_files) - gold
    eligible = {
        file
        for file in target.graph.files
        if file.endswith(suffixes) and not reason_to_leave_out(target.task.path_of(file), target.rules.gold)
    }
    return len(wrong) / len((eligible - gold) | wrong) if wrong else 0.0
