import csv
import io
import shutil
from pathlib import Path

import ir_measures
import pytest

from searchbench.bundles.bundle import open_bundle

from support import cli, write_jsonl

RANKING = ("exact", "mrr", "precision", "recall", "confidence")


@pytest.fixture
def first(shop):
    """A round whose repository is then gone."""
    systems = ("--incumbent", "random", "--challenger", "bm25")
    cli("round", *systems, *shop.flags, "--repeats", 2, "--out", "first")
    shutil.rmtree(shop.repo.path)
    return open_bundle("first")


def test_a_copy_without_outputs_has_the_scores_and_none_of_the_code(first):
    def files_that_quote(folder):
        return [p for p in Path(folder).rglob("*.*") if b"def round_cents" in p.read_bytes()]

    cli("score", "first", "--no-outputs", "--out", "shared")
    assert files_that_quote("first") and not files_that_quote("shared")
    assert open_bundle("shared").read("runs.jsonl") == first.read("runs.jsonl")
    cli("verify", "shared")
    assert (
        "leaves out tool output" in cli("replay", "shared", "weight", "--system", "bm25", "--step", 1).stdout
    )


def test_rescoring(first, shop):
    cli("score", "first", "--out", "same")
    assert open_bundle("same").read("runs.jsonl") == first.read("runs.jsonl")

    cli("score", "first", "--scorer", "lca", "--out", "lca")
    assert open_bundle("lca").summary["decision"]["metric"] == "f1"

    named = next(
        row["files"][0] for row in first.runs if (row["instance_id"], row["system"]) == ("weight", "bm25")
    )
    assert named == "shop/shipping.py"
    write_jsonl("gold.jsonl", [{"instance_id": "weight", "gold_files": ["shop/money.py"]}])
    cli("score", "first", "--tasks", "gold.jsonl", "--out", "corrected")
    corrected = open_bundle("corrected")
    hops = {
        row["metrics"]["gold_hop"]
        for row in corrected.runs
        if row["files"][0] == named and row["instance_id"] == "weight"
    }
    assert hops == {3}
    assert corrected.task("rounding") == first.task("rounding")
    assert corrected.manifest.details["rescored_from"]["corrected"] == ["weight"]
    for bundle in ("first", "lca", "corrected"):
        cli("verify", bundle)


def test_what_rescoring_refuses(first, shop):
    def refusal(*arguments):
        return cli("score", "first", *arguments, status=2).stderr

    write_jsonl("moved.jsonl", [{**shop.rows[0], "base_commit": shop.fix}])
    write_jsonl("other.jsonl", [{"instance_id": "other", "gold_files": ["a.py"]}])
    assert "another commit" in refusal("--tasks", "moved.jsonl")
    assert "none of the bundle's tasks" in refusal("--tasks", "other.jsonl")
    assert "inside a finished bundle" in refusal("--out", "first/again")
    assert "searchbench compare" in refusal("other.jsonl")
    Path("first/tasks.jsonl").write_bytes(first.read("tasks.jsonl").replace(b"money", b"tax"))
    assert "has changed" in refusal()


def test_runs_and_their_export_score_the_same_again(first, shop):
    def scores(bundle):
        return [(r["system"], r["repeat"], r["files"], *map(r["metrics"].get, RANKING)) for r in bundle.runs]

    cli("export", "first", "--out", "runs.csv")
    for out, file in (("a", "first/runs.jsonl"), ("b", "runs.csv")):
        cli("score", file, "--tasks", shop.tasks, "--no-graph", "--out", out)
        assert scores(open_bundle(out)) == scores(first)
    assert "exists" in cli("export", "first", "--out", "runs.csv", status=2).stderr

    assert "--system" in cli("export", "first", "--format", "trec", status=2).stderr
    run = cli("export", "first", "--format", "trec", "--system", "random", "--repeat", 1).stdout
    qrels = cli("export", "first", "--format", "qrels").stdout
    theirs = ir_measures.iter_calc(
        [ir_measures.RR @ 10], list(ir_measures.read_trec_qrels(qrels)), list(ir_measures.read_trec_run(run))
    )
    ours = {
        r["instance_id"]: r["metrics"]["mrr"]
        for r in first.runs
        if (r["system"], r["repeat"]) == ("random", 1)
    }
    assert {each.query_id: each.value for each in theirs} == pytest.approx(ours)


def test_awkward_names_are_safe_in_both_exports():
    names = ["=SUM(A1)", "@x y", "-1+1", "50%20"]
    write_jsonl("tasks.jsonl", [{"instance_id": name, "gold_files": ["a b.py"]} for name in names])
    write_jsonl("+mine.jsonl", [{"id": name, "files": ["=x.py", "a b.py"]} for name in names])
    cli("score", "+mine.jsonl", "--tasks", "tasks.jsonl", "--out", "out")
    rows = list(csv.DictReader(io.StringIO(cli("export", "out").stdout)))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert (rows[0]["instance_id"], rows[0]["mrr"], rows[0]["tokens"]) == ("'=SUM(A1)", "0.5", "")
    cli("export", "out", "--format", "trec", "--out", "run")
    cli("export", "out", "--format", "qrels", "--out", "qrels")
    cli("score", "run", "--tasks", "qrels", "--out", "again")
    assert open_bundle("again").runs == open_bundle("out").runs


def test_a_task_corrected_to_no_gold_is_skipped(first):
    write_jsonl("gold.jsonl", [{"instance_id": "vague", "gold_files": []}])
    cli("score", "first", "--tasks", "gold.jsonl", "--out", "corrected")
    summary = open_bundle("corrected").summary
    assert summary["tasks"]["skipped"] == {"vague": "no gold left"}
    assert summary["systems"]["bm25"]["runs"] == 4


@pytest.mark.parametrize(
    ("flags", "unknown"),
    [
        (("--no-graph",), ("gold_hop", "proximity", "composite")),
        (("--scorer", "searchbench-v1"), ("v1_exact",)),
    ],
)
def test_what_only_a_failed_run_has_is_null_in_the_summary(shop, flags, unknown):
    write_jsonl(shop.tasks, [*shop.rows, {**shop.rows[0], "instance_id": "lost", "base_commit": "a" * 40}])
    cli("round", "--incumbent", "random", "--challenger", "bm25", *shop.flags, "--out", "first")
    cli("score", "first", *flags, "--out", "again")
    summary = open_bundle("again").summary
    assert [summary["systems"]["bm25"]["metrics"][name] for name in unknown] == [None] * len(unknown)
    assert summary["decision"]["differences"]["composite"] is None
