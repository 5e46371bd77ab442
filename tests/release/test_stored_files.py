"""Files that release 0.1.0 wrote or read. They are never made again: a later release must open them whole."""

import json
import shutil

import pytest

import searchbench

from support import PROJECT, cli

BUNDLES = PROJECT / "tests/release/format-1/bundles"
FILES = PROJECT / "tests/release/format-1/files"
RUNS = {"policy-round": 10, "model-round": 6, "ladder": 15, "import": 2, "no-graph-score": 5}


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_bundle_verifies_and_opens_whole(name):
    path = BUNDLES / name
    bundle = searchbench.open_bundle(path)
    checked = searchbench.verify_bundle(path)
    assert (checked.problems, checked.runs) == ([], RUNS[name])
    assert sum(len(bundle.traces(task)) for task in bundle.tasks) == RUNS[name]
    stored = [json.loads(line)["metrics"] for line in (path / "runs.jsonl").read_text().splitlines()]
    assert [row["metrics"] for row in bundle.runs] == stored


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_bundle_replays_reports_and_scores_again(name):
    path = BUNDLES / name
    assert "shop/money.py" in cli("replay", path, "rounding").stdout
    cli("replay", path)
    cli("report", path, "--out", "report.html")
    cli("score", path, "--out", "again")
    assert searchbench.verify_bundle("again").problems == []


@pytest.fixture
def stored_files(shop, tmp_path):
    """The stored settings, with the tasks of a repository that exists."""
    shutil.copytree(FILES, tmp_path, ignore=shutil.ignore_patterns("tasks.jsonl"), dirs_exist_ok=True)
    return ("--repos", shop.repos, "--workers", 1, "--out", "bundle")


def test_the_stored_task_file_reads_as_its_bundle_has_it():
    tasks = searchbench.open_bundle(BUNDLES / "policy-round").tasks
    assert searchbench.load_tasks(FILES / "tasks.jsonl") == list(tasks.values())


@pytest.mark.parametrize(("command", "runs"), [("round", 6), ("ladder", 9)])
def test_stored_round_policy_and_scorer_files_run(stored_files, command, runs):
    cli(command, f"{command}.toml", *stored_files)
    assert [row["status"] for row in searchbench.open_bundle("bundle").runs] == ["completed"] * runs


def test_a_stored_round_of_models_is_planned(stored_files):
    assert "6 runs" in cli("round", "models.toml", *stored_files, "--dry-run").stdout


def test_stored_weights_rank_files(stored_files, shop, tmp_path):
    (tmp_path / "fitted.toml").write_text('anchor = { use = "ranker", weights = "weights.json" }')
    found = searchbench.locate("parcel_weight gives a count", shop.repo.path, policy="fitted.toml")
    assert found.files[0].path == "shop/shipping.py"
