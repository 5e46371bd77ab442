"""Fitting the ranker's weights to tasks. Gold labels the signals only after they have been gathered."""

import gc
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context

import numpy as np

from searchbench.core.errors import InputError
from searchbench.core.task import Task
from searchbench.index.history import no_history
from searchbench.index.index import Index
from searchbench.policy.ranker.training import Example, train
from searchbench.policy.ranker.weights import Weights, read_weights
from searchbench.policy.signals.gather import Gathered, gather, gather_with
from searchbench.scoring.gold import select_gold
from searchbench.scoring.rules import GoldRule
from searchbench.snapshots.opening import open_sources
from searchbench.snapshots.repositories import Repositories

_GOLD_RULE = GoldRule(leave_out=("test", "doc", "changelog"))
_MOST_FILES_READ = 4
_PULL_TO_SHIPPED = 10.0


@dataclass(frozen=True)
class Lesson:
    """What one task teaches each of the three models."""

    task: Task
    files: Example
    files_without_history: Example
    windows: list[Example]


def fit_ranker(tasks: Sequence[Task], repositories: Repositories, *, workers: int = 1) -> Weights:
    """The shipped weights, moved towards these tasks as far as their number justifies."""
    return fit_lessons(study(tasks, repositories, workers=workers), read_weights(), _PULL_TO_SHIPPED)


def fit_lessons(lessons: Sequence[Lesson], start: Weights, pull: float) -> Weights:
    if not any(lesson.files.is_right.any() for lesson in lessons):
        raise InputError("there is nothing to fit: no task has a gold source file that its issue leads to")
    return Weights(
        train([lesson.files for lesson in lessons], start.files, pull),
        train([lesson.files_without_history for lesson in lessons], start.files_without_history, pull),
        train([example for lesson in lessons for example in lesson.windows], start.windows, pull),
    )


def study(tasks: Sequence[Task], repositories: Repositories, *, workers: int = 1) -> list[Lesson]:
    """In the order of the tasks, leaving out those with no gold or no candidate."""
    learn = partial(_lesson, repositories=repositories)
    if workers == 1:
        return list(filter(None, map(learn, tasks)))
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        return list(filter(None, pool.map(learn, tasks, chunksize=8)))


def _lesson(task: Task, repositories: Repositories) -> Lesson | None:
    gc.collect()  # The previous index is a cycle, and large.
    with Index(open_sources(task.sources, repositories), threads=1) as index:
        gold = [index.graph.position[file] for file in select_gold(task, _GOLD_RULE, index.graph).grades]
        gathered = gather(task.problem_statement, index)
        if not gold or not gathered.shortlist:
            return None
        # A wide fix says less about each of its files.
        weight = len(gold) ** -0.5
        without_history = gather_with(task.problem_statement, index, no_history(index))
        files = [Example(g.table, np.isin(g.shortlist, gold), weight) for g in (gathered, without_history)]
        windows = [_window_example(task, gathered, file, weight) for file in gold[:_MOST_FILES_READ]]
        return Lesson(task, files[0], files[1], windows)


def _window_example(task: Task, gathered: Gathered, file: int, weight: float) -> Example:
    hunks, cut = task.gold_hunks.get(gathered.case.index.files[file], ()), gathered.windows(file)
    is_changed = [any(first <= b and a <= last for a, b in hunks) for (first, last), _ in cut.windows]
    return Example(cut.table, np.array(is_changed), weight)
