"""Fits the shipped ranker weights, and cross-validates the ranker by repository."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from searchbench.core.graph import Floats
from searchbench.core.settings import Table
from searchbench.core.task import Task
from searchbench.core.trace import Trace
from searchbench.index.index import Index
from searchbench.policy.engine import Search
from searchbench.policy.ranker.model import Model
from searchbench.policy.ranker.training import Example, train
from searchbench.policy.ranker.weights import SHIPPED, Weights
from searchbench.policy.spec import find_policy
from searchbench.rounds.fitting import Lesson, fit_lessons, study
from searchbench.scoring.catalogue import find_metric
from searchbench.scoring.run import Run, Target, Unknown
from searchbench.scoring.scorer import load_scorer
from searchbench.snapshots.opening import open_sources
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.loading import load_tasks

FOLDS = 5
PULL = 4.0
NOTHING = Weights(Model({}), Model({}), Model({}))
FAMILIES = {
    "paths and tracebacks": ("named.path", "named.module", "frame."),
    "file and folder names": ("file-name.", "folder."),
    "best definition": ("definition.", "definitions."),
    "names of definitions": ("name.", "names.", "named.title", "named.prose", "named.code", "all-named."),
    "qualified and inherited names": ("named.qualified", "named.member", "named.inherited", "base-class"),
    "rare words": ("rare.",),
    "quotations": ("quoted.",),
    "matching tests and docs": (
        "used-by.tests",
        "linked.from-tests",
        "named-like-tests",
        "changes-with.tests",
        "changes-with.docs",
    ),
    "links from matching code": (
        "used-by.best",
        "used-by.named",
        "linked.from-code",
        "linked.to-code",
        "beside",
    ),
    "commit messages": ("commits.", "commit-share."),
    "co-change": ("changes-with.",),
    "churn": ("churn",),
    "file traits": ("is.",),
}
MEANS = ("exact", "hit@5", "function_acc@10", "opened_gold", "showed_changed_line")
MEDIANS = ("tokens", "tokens_to_first_exact_anchor")


def folds_of(lessons: Sequence[Lesson]) -> dict[str, int]:
    """Each repository goes to the fold with the fewest tasks so far, the largest first."""
    sizes, folds = [0] * FOLDS, {}
    for repo, count in Counter(lesson.task.repo for lesson in lessons).most_common():
        folds[repo] = sizes.index(min(sizes))
        sizes[folds[repo]] += count
    return folds


def print_ranking(label: str, lessons: Sequence[Lesson], example_of: Callable[[Lesson], Example]) -> None:
    folds, ranks, surprises = folds_of(lessons), [], []
    for fold in range(FOLDS):
        model = train(
            [example_of(each) for each in lessons if folds[each.task.repo] != fold], Model({}), PULL
        )
        for example in (example_of(each) for each in lessons if folds[each.task.repo] == fold):
            chances = model.probabilities(example.table)
            found = np.flatnonzero(example.is_right[np.argsort(-chances, kind="stable")])
            ranks.append(found[0] + 1 if len(found) else np.inf)
            surprises += [-np.log(chances[example.is_right].sum())] if len(found) else []
    first, five = (np.mean(np.array(ranks) <= k) for k in (1, 5))
    print(f"{label:40} exact {first:.1%}  hit@5 {five:.1%}  log loss {np.mean(surprises):.3f}", flush=True)


def without(prefixes: tuple[str, ...]) -> Callable[[Lesson], Example]:
    def example_of(lesson: Lesson) -> Example:
        table = {name: values for name, values in lesson.files.table.items() if not name.startswith(prefixes)}
        return replace(lesson.files, table=table)

    return example_of


def rungs(weights: Path) -> dict[str, dict[str, Any]]:
    default = find_policy("default", Table({})).describe()
    anchor = {"extends": "default", "anchor": {"use": "ranker", "weights": str(weights)}}
    lookahead = {**default["lookahead"], "weights": str(weights)}
    five_steps = {"use": "fixed-steps", "steps": 5}
    return {
        "bm25": {"extends": "bm25"},
        "anchor": {**anchor, "lookahead": "none", "stopping": five_steps},
        "lookahead": {**anchor, "lookahead": lookahead, "stopping": five_steps},
        "stopping": {**anchor, "lookahead": lookahead},
    }


def runs_of(task: Task, repositories: Repositories, weights: Path) -> Iterator[Run]:
    with Index(open_sources(task.sources, repositories)) as index:
        spans = {file: index.definitions(file) for file in task.gold_files if file in index.facts}
        target = Target(task, load_scorer("default").rules, index.graph, spans)
        for name, table in rungs(weights).items():
            events = Search(find_policy(table, Table({})).build(), index).run(task.problem_statement)
            yield Run(target, Trace(task.instance_id, name, events=tuple(events)))


def measured(run: Run, metric: str) -> float:
    entry = find_metric(metric)
    assert entry
    try:
        value = entry.compute(run)
    except Unknown:
        return np.nan
    return np.nan if value is None else value


def print_policy(label: str, rows: Sequence[dict[str, float]]) -> None:
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    means = [f"{name} {np.nanmean(columns[name]):.1%}" for name in MEANS]
    medians = [f"{name} {np.nanmedian(columns[name]):,.0f}" for name in MEDIANS]
    known = ~np.isnan(columns["confidence"])
    stated = [calibration(columns["confidence"][known], columns["exact"][known])] if known.any() else []
    print(f"{label} ({len(rows)}):", *means, *medians, *stated, sep="  ")


def calibration(confidence: Floats, right: Floats) -> str:
    """The error is the gap between stated and real accuracy, averaged over ten bins of equal width."""
    error = np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(
        right
    )
    least, *_, most = np.array_split(right[np.argsort(confidence)], 4)
    return f"calibration error {error:.3f}  quarters {least.mean():.0%} to {most.mean():.0%}"


def print_policies(lessons: Sequence[Lesson], repositories: Repositories) -> None:
    folds, rows = folds_of(lessons), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for fold in range(FOLDS):
            weights = Path(folder, f"{fold}.json")
            others = [lesson for lesson in lessons if folds[lesson.task.repo] != fold]
            weights.write_bytes(fit_lessons(others, NOTHING, PULL).to_json())
            for task in (lesson.task for lesson in lessons if folds[lesson.task.repo] == fold):
                for run in runs_of(task, repositories, weights):
                    row = {metric: measured(run, metric) for metric in (*MEANS, *MEDIANS, "confidence")}
                    language = "Python" if task.language == "python" else "other languages"
                    for group in ("all", *([f"{language}, one file"] if len(run.gold.files) == 1 else [])):
                        rows[group, run.trace.system].append(row)
    for group, system in sorted(rows, key=lambda key: key[0]):
        print_policy(f"{group}: {system}", rows[group, system])


@click.command(help=__doc__)
@click.argument("jobs", nargs=-1, required=True, type=click.Choice(["fit", "signals", "policy"]))
@click.option("--tasks", required=True)
@click.option("--repos", type=Path)
@click.option("--workers", default=1)
def main(jobs: tuple[str, ...], tasks: str, repos: Path | None, workers: int) -> None:
    repositories = Repositories.from_file(repos)
    lessons = study(load_tasks(tasks), repositories, workers=workers)
    if "fit" in jobs:
        SHIPPED.write_bytes(fit_lessons(lessons, NOTHING, PULL).to_json())
    if "signals" in jobs:
        print_ranking(f"all signals, {len(lessons)} tasks", lessons, lambda lesson: lesson.files)
        print_ranking("with no history", lessons, lambda lesson: lesson.files_without_history)
        for family, prefixes in FAMILIES.items():
            print_ranking(f"without {family}", lessons, without(prefixes))
    if "policy" in jobs:
        print_policies(lessons, repositories)


if __name__ == "__main__":
    main()
