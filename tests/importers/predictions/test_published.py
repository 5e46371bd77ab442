"""Published results, reproduced from the files that their authors released."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from searchbench.api.scoring import score_predictions
from searchbench.index.extract import extract
from searchbench.index.languages import language_of
from searchbench.scoring.metrics.catalogue import find_metric
from searchbench.scoring.run import Run, Target
from searchbench.snapshots.git import run_git
from searchbench.snapshots.repositories import Repositories

from support import cli, public_data


def lite(name, **options):
    files = [public_data(f"predictions/{name}")]
    return score_predictions(files, public_data("tasks/swebench-lite.jsonl"), graph=False, **options)


def totals(bundle, *metrics):
    return [sum(row["metrics"][name] for row in bundle.runs) for name in metrics]


def locagent_274():
    return lite("locagent-lite.jsonl", scorer="locagent", only=public_data("tasks/swebench-lite-274.txt"))


def test_locagent_by_file():
    assert totals(locagent_274(), "acc@1", "acc@3", "acc@5") == [213, 252, 258]
    assert totals(lite("locagent-lite.jsonl"), "acc@1", "acc@3", "acc@5") == [232, 274, 281]


@pytest.mark.skipif("SEARCHBENCH_TEST_REPOS" not in os.environ, reason="needs a --repos file of local clones")
def test_locagent_by_function():
    """Only the gold files are parsed, as no other definition can change these scores."""
    repositories = Repositories.from_file(Path(os.environ["SEARCHBENCH_TEST_REPOS"]))
    bundle, runs = locagent_274(), {}
    for name, task in bundle.tasks.items():
        (source,), (file,) = task.sources, task.gold_files
        blob = run_git(
            Path(repositories.places[source.repo]), "cat-file", "blob", f"{source.base_commit}:{file}"
        )
        spans = {file: extract(blob.decode(), language_of(file)).definitions}
        runs[name] = Run(Target(task, bundle.scorer.rules, None, spans), bundle.traces(name)[0])

    def hits():
        return [sum(map(find_metric(f"function_acc@{k}").compute, runs.values())) for k in (5, 10)]

    assert hits() == [200, 211]
    # LocAgent ignores changed import lines. One fix removes an import from a method and nothing else there.
    run = runs["sympy__sympy-12419"]
    hunks = {file: tuple(set(each) - {(378, 378)}) for file, each in run.target.task.gold_hunks.items()}
    runs[run.trace.instance_id] = Run(
        replace(run.target, task=replace(run.target.task, gold_hunks=hunks)), run.trace
    )
    assert [round(100 * each / 274, 2) for each in hits()] == [73.36, 77.37]


@pytest.mark.parametrize(
    ("name", "touched"), [("moatless-lite.all_preds.jsonl", 220), ("mini-swe-agent-lite100.preds.json", 89)]
)
def test_patches(name, touched):
    assert totals(lite(name), "any_correct") == [touched]


def test_agentless():
    bundle = lite("agentless-sample.jsonl")
    answer = bundle.trace("django__django-11848", "agentless-sample").answer
    assert (len(answer.files), answer.locations[0].definition) == (5, "parse_http_date")
    assert bundle.summary["systems"]["agentless-sample"]["completed"] == 5


def test_trec_eval():
    folder = public_data("predictions/trec")
    result = cli(
        "score", folder / "results.test", "--tasks", folder / "qrels.test", "--scorer", "trec", "--json"
    )
    ours = json.loads(result.stdout)["systems"]["STANDARD"]["metrics"]
    theirs = dict(line.split()[::2] for line in (folder / "out.test.a").read_text().splitlines())
    names = {"map": "map", "mrr": "recip_rank", "p@5": "P_5", "p@10": "P_10"}
    names |= {"recall@100": "recall_100", "ndcg@10": "ndcg_cut_10"}
    assert {name: f"{ours[name]:.4f}" for name in names} == {name: theirs[key] for name, key in names.items()}
