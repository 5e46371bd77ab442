import json
from pathlib import Path

import pytest

from searchbench.core.errors import InputError
from searchbench.core.folders import shipped_files
from searchbench.core.task import Task
from searchbench.scoring.gold import select_gold
from searchbench.scoring.scorer import Scorer, load_scorer

from support import cli, write_files, write_jsonl

GOLD = (
    "pkg/a.py",
    "pkg/new.py",
    "tests/test_a.py",
    "docs/a.md",
    "CHANGES.rst",
    "pkg/contest/b.py",
    "pkg/c.c",
)


@pytest.mark.parametrize(
    ("scorer", "kept"),
    [
        ("default", {"pkg/a.py", "pkg/contest/b.py", "pkg/c.c"}),
        ("lca", {"pkg/a.py"}),
        ("any-of", set(GOLD) - {"pkg/new.py"}),
        ("trec", set(GOLD)),
    ],
)
def test_gold_rules(scorer, kept):
    gold = select_gold(
        Task("t", gold_files=GOLD, added_files=("pkg/new.py",)), load_scorer(scorer).rules.gold, None
    )
    assert gold.files == kept
    assert gold.left_out.keys() == set(GOLD) - kept


@pytest.mark.parametrize("name", shipped_files("scorers", ".toml"))
def test_a_scorer_reads_back_from_a_manifest(name):
    scorer = load_scorer(name)
    assert Scorer.recorded(json.loads(json.dumps(scorer.describe()))) == scorer


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('add_metrics = ["ndgc@5"]', "mine.toml:2: unknown metric 'ndgc@5'. Did you mean 'ndcg@5'"),
        ('primary = "fpr"', "mine.toml:2: primary must be one of its metrics"),
        ("[composite]\nhop_weight = 8", "mine.toml:3: hop_weight must be from 0 to 1"),
        ('[gold]\nleave_out = ["tests"]', "mine.toml:3: .* Did you mean 'test'"),
        ("rank_cutof = 3", "mine.toml:2: .* Did you mean 'rank_cutoff'"),
        ('[custom_metrics]\nexact = "m.py:f"', "mine.toml:3: exact is a built-in metric"),
    ],
)
def test_a_faulty_scorer_file(text, message):
    Path("mine.toml").write_text(f'extends = "default"\n{text}\n')
    with pytest.raises(InputError, match=message):
        load_scorer("mine.toml")


def means(scorer, task, files):
    write_jsonl("tasks.jsonl", [{"instance_id": "t", **task}])
    write_jsonl("mine.jsonl", [{"instance_id": "t", "files": files}])
    result = cli(
        "score", "mine.jsonl", "--tasks", "tasks.jsonl", "--scorer", scorer, "--json", "--out", "out"
    )
    return json.loads(result.stdout)["systems"]["mine"]["metrics"]


def test_graded():
    grades = {"a.py": 3, "b.py": 2, "c.py": 1}
    found = means("graded", {"gold_files": list(grades), "grades": grades}, ["x.py", "c.py", "a.py"])
    # (1/log2(3) + 3/2) / (3 + 2/log2(3) + 1/2)
    assert [found["ndcg@5"], found["p@3"], found["mrr"]] == pytest.approx([0.4475, 2 / 3, 0.5], abs=1e-4)


def test_any_of():
    found = means("any-of", {"gold_files": ["a.py", "docs/b.md"]}, ["docs/b.md"])
    assert found["exact"] == found["recall"] == found["acc@5"] == 1


METRICS = """
def depth(run, plus=0):
    return run.first_file.count("/") + plus

class Longer:
    def __init__(self, than):
        self.than = than

    def __call__(self, run):
        return len(run.answer.files) > self.than

def broken(run):
    return 1 / 0
"""
SCORER = """
extends = "default"
primary = "depth"
[custom_metrics]
depth = { use = "metrics.py:depth", plus = 10 }
longer = { use = "metrics.py:Longer", than = 1 }
broken = "metrics.py:broken"
"""


def test_custom_metrics():
    write_files("own", {"metrics.py": METRICS, "scorer.toml": SCORER})
    found = means("own/scorer.toml", {"gold_files": ["a.py"]}, ["x/y/z.py", "a.py"])
    assert (found["depth"], found["longer"], found["broken"]) == (12, 1, None)
    assert "ZeroDivisionError" in Path("out/runs.jsonl").read_text()
    assert "Name their scorer with --scorer" in cli("score", "out", status=2).stderr


@pytest.mark.parametrize(
    ("source", "arguments", "cause"),
    [
        ("import nowhere\ndef mine(run): ...", "", "No module named 'nowhere'"),
        ("def mine(run): ...", ", plus = 1", "unexpected keyword argument 'plus'"),
        ("def mine(): ...", "", "too many positional arguments"),
        ("class mine:\n    def __init__(self, than): ...", "", "missing 1 required"),
        ("class mine: ...", "", "is not a callable object"),
    ],
)
def test_a_custom_metric_that_cannot_be_built_is_one_error_before_any_run(source, arguments, cause):
    scorer = f'extends = "default"\n[custom_metrics]\nown = {{ use = "m.py:mine"{arguments} }}\n'
    write_files(".", {"m.py": source, "mine.toml": scorer, "code/a.py": "x = 1\n"})
    task = {"instance_id": "t", "folder": "code", "problem_statement": "x is wrong", "gold_files": ["a.py"]}
    tasks = write_jsonl("tasks.jsonl", [task])
    said = cli("run", "--tasks", tasks, "--system", "bm25", "--scorer", "mine.toml", status=2).stderr
    assert "mine.toml:3: the metric own cannot be built" in said and cause in said
    assert not Path("artifacts").exists()
