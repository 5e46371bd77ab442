import json
import shutil
from pathlib import Path

import pytest
from bundles.test_bundle import reseal

from searchbench import open_bundle, verify_bundle
from searchbench.scoring.revisions import REVISION

from support import PROJECT, cli

STORED = PROJECT / "tests/release/format-1/bundles"


def edited(name, file, old, new):
    copy = Path(shutil.copytree(STORED / name, "copy"))
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new, 1))
    reseal(copy)
    return copy


def test_verify_says_what_scoring_again_changes():
    old = open_bundle(STORED / "import")
    assert "opened_gold in 1 of 2 runs" in cli("verify", old.path).stdout
    cli("score", old.path, "--out", "again")
    new = open_bundle("again")
    assert (old.manifest.scoring_revision, new.manifest.scoring_revision) == (1, REVISION)
    changed = {
        name
        for before, after in zip(old.runs, new.runs, strict=True)
        for name, value in before["metrics"].items()
        if after["metrics"][name] != value
    }
    assert {change.split()[0] for change in verify_bundle(old.path).rescore_changes} == {*changed, "decoys"}
    assert "older rules" not in cli("verify", "again").stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        ("summary.json", '"verdict": "hold"', '"verdict": "promote"', "comparisons.0.verdict is 'promote'"),
        ("summary.json", '"no_worse"', '"renamed"', "comparisons.0.no_worse is missing"),
        ("runs.jsonl", '"exact":0.0', '"exact":1.0', "metrics.exact is 1.0"),
    ],
)
def test_an_older_bundle_is_still_checked_score_by_score(file, old, new, problem):
    assert problem in cli("verify", edited("policy-round", file, old, new), status=1).stderr


def test_a_bundle_does_not_verify_under_a_revision_that_it_was_not_scored_with():
    copy = edited("import", "manifest.json", '"format"', f'"scoring_revision": {REVISION}, "format"')
    assert any("decoys" in problem for problem in verify_bundle(copy).problems)
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps({**manifest, "scoring_revision": REVISION + 1}))
    reseal(copy)
    assert "Upgrade SearchBench" in cli("verify", copy, status=2).stderr
