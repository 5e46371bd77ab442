"""Comparing finished bundles."""

import json
from pathlib import Path

import pytest

import searchbench
from searchbench import InputError, open_bundle
from searchbench.bundles.merging import _difference

from support import PROJECT, cli, write_jsonl


def run(shop, out, system, *flags):
    cli("run", *shop.flags, "--system", system, "--out", out, *flags)
    return open_bundle(out)


def test_two_runs_compare_exactly_as_their_round_does(shop):
    run(shop, "a", "bm25"), run(shop, "b", "default")
    cli("round", *shop.flags, "--incumbent", "bm25", "--challenger", "default", "--out", "round")
    shop.repo.path.rename("gone")
    summary = json.loads(cli("compare", "a", "b", "--out", "both", "--json").stdout)
    both, direct = open_bundle("both"), open_bundle("round")
    assert both.runs == direct.runs and all(row["metrics"]["evidence_tokens"] for row in both.runs)
    assert summary == direct.summary | {"kind": "compare"}
    assert both.traces("vague") == direct.traces("vague")
    assert [each["name"] for each in both.manifest.details["compared"]] == ["a", "b"]
    assert [row["system"] for row in both.timings if row["event"] == "run"] == ["bm25"] * 3 + ["default"] * 3
    assert sum(row["event"] == "index" for row in both.timings) == 3
    cli("verify", "both")


def test_a_shared_system_is_kept_once_and_namesakes_are_told_apart(shop):
    for out, frontier in (("a", "bm25"), ("b", "hubs")):
        Path("mine.toml").write_text(f'extends = "{frontier}"')
        cli("round", *shop.flags, "--incumbent", "default", "--challenger", "mine.toml", "--out", out)
    both = searchbench.compare("a", open_bundle("b"))
    assert both.manifest.comparisons == [("default", "mine@a"), ("default", "mine@b"), ("mine@a", "mine@b")]
    assert both.trace("vague", "mine@b").events == open_bundle("b").trace("vague", "mine").events
    assert searchbench.verify_bundle(both.path).problems == []


def test_only_shared_tasks_count_and_fewer_repeats_are_no_misses(shop):
    run(shop, "a", "bm25", "--repeats", 2, "--timeout", 99), run(shop, "b", "default", "--limit", 2)
    both = searchbench.compare(["a", "b"])
    assert {name: (each["runs"], each["completed"]) for name, each in both.summary["systems"].items()} == {
        "bm25": (4, 4),
        "default": (2, 2),
    }
    assert (
        "Only 2 of the 3 tasks of a" in both.manifest.warnings[0] and "timeouts" in both.manifest.warnings[1]
    )


def test_predictions_with_no_graph_gain_the_other_bundles(shop):
    write_jsonl(
        "guess.jsonl", [{"instance_id": row["instance_id"], "files": ["shop/tax.py"]} for row in shop.rows]
    )
    both = searchbench.compare(
        searchbench.score("guess.jsonl", shop.tasks, graph=False), run(shop, "b", "bm25")
    )
    assert [row["metrics"]["gold_hop"] for row in both.runs if row["system"] == "guess"] == [1, 2, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda shop: {"gold_files": ["shop/tax.py"], "gold_hunks": {}}, "rounding has other gold than in a"),
        (lambda shop: {"base_commit": shop.fix}, "rounding has another commit"),
        (lambda shop: {"problem_statement": "It is in money.py"}, "rounding has another issue text"),
        (lambda shop: {"instance_id": "other"}, "no task is in all"),
    ],
)
def test_tasks_that_differ_are_refused(shop, change, cause):
    run(shop, "a", "bm25", "--limit", 1)
    write_jsonl(shop.tasks, [shop.rows[0] | change(shop)])
    run(shop, "b", "hubs")
    assert cause in cli("compare", "a", "b", "--out", "both", status=2).stderr
    assert not Path("both").exists()


def test_one_bundle_a_copy_and_a_changed_bundle_are_refused(shop):
    run(shop, "a", "bm25", "--limit", 1)
    assert "two or more" in cli("compare", "a", status=2).stderr
    assert "searchbench compare" in cli("score", "a/runs.jsonl", *shop.flags, "--no-graph").stderr
    assert "nothing to compare" in cli("compare", "a", "a", status=2).stderr
    next(Path("a/traces").rglob("*.jsonl")).unlink()
    with pytest.raises(InputError, match="has changed since it was made"):
        searchbench.compare("a", PROJECT / "artifacts/sample")


@pytest.mark.parametrize(
    ("folder", "content", "same"), [("shop", None, True), ("other", None, False), ("shop", "b", False)]
)
def test_a_folder_that_the_first_release_recorded_is_known_by_its_path(folder, content, same):
    old = searchbench.Task("t", sources=(searchbench.Source("shop", folder=Path(folder), content=content),))
    new = searchbench.Task("t", sources=(searchbench.Source("shop", folder=Path("shop"), content="a"),))
    assert _difference(old, new) == (None if same else "another commit or folder")
