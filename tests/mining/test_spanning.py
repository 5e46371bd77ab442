import json
from pathlib import Path

import pytest

from searchbench.bundles.bundle import open_bundle
from searchbench.mining.pinning import pin_tasks, span_repositories
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.loading import load_tasks

from support import Repo, cli, public_data, write_jsonl

TILL = "from shop.tax import sales_tax\n\n\ndef print_receipt(price):\n    return sales_tax(price, {})\n"
QUESTION = {"id": "q", "question": "Where is a receipt printed?", "gold": ["Acme/till:till/receipt.py"]}


@pytest.fixture
def till(tmp_path, repo):
    till = Repo(tmp_path / "till")
    till.commit({"till/__init__.py": "", "till/receipt.py": TILL.format(2)})
    Path("repos.toml").write_text('"acme/shop" = "shop"\n"acme/till" = "till"\n')
    return till


def test_mined_tasks_span_repositories_as_they_then_stood(repo, till, mine):
    then = repo.git("rev-parse", "HEAD")
    repo.commit({"shop/later.py": "x = 1\n"})
    till.commit({"till/receipt.py": TILL.format(0.2)}, "Fix the receipt that charges ten times")
    _, [row] = mine(repo, "--repo", till.path)
    assert row["repos"][0] == {"repo": "shop", "base_commit": then, "clone": "shop"}
    assert row["gold_files"] == ["till:till/receipt.py"]
    cli("run", "--tasks", "mined0.jsonl", "--system", "bm25", "--workers", 1, "--out", "out")
    bundle = open_bundle("out")
    assert bundle.runs[0]["metrics"]["exact"] == 1
    assert bundle.graph(row["instance_id"])[0].neighbours("till:till/receipt.py") == ["shop:shop/tax.py"]


def test_a_symbols_users_may_lie_in_both(repo, till, mine):
    _, rows = mine(repo, "--repo", till.path, "--kind", "symbol-use")
    assert ["shop:shop/cart.py", "till:till/receipt.py"] in [row["gold_files"] for row in rows]


def test_questions_with_no_repository_span_those_listed(repo, till):
    write_jsonl("questions.jsonl", [QUESTION])
    assert "It lacks Acme/till" in cli("tasks", "pin", "questions.jsonl", "--out", "t.jsonl", status=2).stderr
    cli("tasks", "pin", "questions.jsonl", "--repos", "repos.toml", "--out", "t.jsonl")
    [task] = load_tasks("t.jsonl")
    heads = [("acme/shop", repo.git("rev-parse", "HEAD")), ("Acme/till", till.git("rev-parse", "HEAD"))]
    assert ([(source.repo, source.base_commit) for source in task.sources], task.any_of) == (heads, True)
    flags = ("--repos", "repos.toml", "--system", "bm25", "--workers", 1, "--json")
    summary = json.loads(cli("run", "--tasks", "t.jsonl", *flags).stdout)
    assert summary["systems"]["bm25"]["metrics"]["exact"] == 1


def test_with_one_repository_listed_gold_is_a_plain_path(till):
    tasks = load_tasks(write_jsonl("questions.jsonl", [QUESTION]))
    [task] = span_repositories(tasks, Repositories({"acme/till": str(till.path)}))
    assert task.gold_files == ("till/receipt.py",)


def test_entire_search_bench_loads(repo):
    tasks = load_tasks(public_data("tasks/formats/entire-search-bench.jsonl"))
    names = [f"entirehq/{name}" for name in ("entire-search", "entire.io", "peregrine")]
    spanned = span_repositories(tasks, Repositories(dict.fromkeys(names, str(repo.path))))
    assert len(spanned) == 10
    assert all(task.repo == "+".join(names) and task.any_of and task.problem_statement for task in spanned)


def test_pin_turns_a_branch_into_its_commit(repo):
    Path("t.yaml").write_text(
        "- instance_id: t\n  clone: shop\n  base_commit: main\n  gold_files: shop/tax.py\n"
    )
    cli("tasks", "pin", "t.yaml", "--out", "sets/t.jsonl")
    [source] = load_tasks("sets/t.jsonl")[0].sources
    assert (source.repo, source.base_commit, source.clone) == (
        "shop",
        repo.git("rev-parse", "HEAD"),
        repo.path,
    )


def test_pin_looks_in_each_tasks_own_clone():
    commits = {name: Repo(name).commit({"a.py": f"{name} = 1\n"}) for name in ("one", "two")}
    row = {"repo": "acme/a", "base_commit": "main", "problem_statement": "Wrong", "gold_files": ["a.py"]}
    write_jsonl("named.jsonl", [row | {"instance_id": name, "clone": name} for name in commits])
    pinned = pin_tasks(load_tasks("named.jsonl"), Repositories())
    assert [task.sources[0].base_commit for task in pinned] == list(commits.values())
