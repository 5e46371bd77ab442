from pathlib import Path

import pytest

from searchbench import open_bundle

from support import cli, write_jsonl


@pytest.fixture
def tune(shop):
    write_jsonl(shop.tasks, [{**row, "created_at": f"202{n}-01-01"} for n, row in enumerate(shop.rows)])
    return ("tune", *shop.flags, "--base", "bm25", "--out", "sweep")


def test_an_endless_gap_rejects_nothing(tune):
    assert "rejected" not in cli(*tune, "--vary", "budget=100,200", "--max-gap", "inf").stdout
    assert open_bundle("sweep").manifest.details["max_gap"] == 2


def test_the_policy_file_is_not_saved_into_the_bundle(tune):
    refusal = cli(*tune, "--vary", "budget=100,200", "--save", "sweep/best.toml", status=2).stderr
    assert "Choose another --save" in refusal
    assert not Path("sweep").exists()


def test_a_number_that_no_bundle_can_hold_is_refused(tune):
    Path("tune.toml").write_text(f"[space]\nbudget = [100, {10**30}]\n")
    assert f"tune.toml:2: {10**30} is too large" in cli(*tune, "tune.toml", status=2).stderr
    assert "is too large" in cli(*tune, "--vary", f"budget={10**30}", status=2).stderr
