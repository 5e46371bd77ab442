"""A file that can be read in two ways is refused until --field says which."""

import json
import random
from pathlib import Path

import pytest

from searchbench.bundles.bundle import open_bundle

from support import cli, write_jsonl

GOLD_PATCH = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n"


def score(text, *fields, name="p.csv", status=0, gold="a.py"):
    write_jsonl("tasks.jsonl", [{"instance_id": task, "gold_files": [gold]} for task in ("t1", "t2")])
    Path(name).write_text(text if isinstance(text, str) else "\n".join(map(json.dumps, text)))
    flags = [word for field in fields for word in ("--field", field)]
    result = cli("score", name, "--tasks", "tasks.jsonl", "--no-graph", "--out", "out", *flags, status=status)
    assert Path("out").exists() == (status == 0)
    return result.stderr if status else open_bundle("out")


def answers(bundle):
    return {row["system"]: row["files"] for row in bundle.runs if row["instance_id"] == "t1"}


@pytest.mark.parametrize("gold", [{"patch": GOLD_PATCH}, {"answer": ["a.py"]}])
@pytest.mark.parametrize("field", ["prediction", "predicted_files"])
@pytest.mark.parametrize("files", [["b.py"], []])
def test_gold_beside_a_prediction_is_not_the_answer(gold, field, files):
    assert answers(score([{"id": "t1", **gold, field: files}], name="p.jsonl")) == {"p": files}


@pytest.mark.parametrize(
    ("other", "field", "value"),
    [
        ({"patch": GOLD_PATCH}, "files", ["b.py"]),
        ({"patch": GOLD_PATCH}, "response", '{"files": ["b.py"]}'),
        ({"patch": GOLD_PATCH}, "my_files", ["b.py"]),
        ({"patch": GOLD_PATCH}, "mine", ["b.py"]),
        ({"patch": GOLD_PATCH}, "generated_patch", GOLD_PATCH.replace("a.py", "b.py")),
        ({"patch": GOLD_PATCH, "FAIL_TO_PASS": []}, "mine", "b.py"),
        ({"files": ["a.py"]}, "predicted_files", ["b.py"]),
        ({"files": ["a.py"]}, "model_patch", GOLD_PATCH.replace("a.py", "b.py")),
    ],
)
def test_two_possible_answers_need_a_flag(other, field, value):
    rows = [{"id": "t1", **other, field: value}]
    refusal = score(rows, name="p.jsonl", status=2)
    assert "p.jsonl:1: " in refusal and "--field answer=" in refusal
    assert answers(score(rows, f"answer={field}", name="p.jsonl")) == {"p": ["b.py"]}


def test_a_reply_that_failed_does_not_fall_back_on_gold():
    rows = [{"id": "t1", "patch": GOLD_PATCH, "reply": "No idea."}]
    assert "patch and reply could each be the answer" in score(rows, name="p.jsonl", status=2)


def test_fields_that_agree_or_hold_only_prose_are_no_rivals():
    row = {"id": "t1", "files": ["b.py"], "reply": '{"files": ["b.py"]}', "output": "Done.", "path": "t1.log"}
    assert answers(score([row], name="p.jsonl")) == {"p": ["b.py"]}


@pytest.mark.parametrize(
    ("header", "order"),
    [("model,file,rank", (1, 2)), ("setup,file,rank", (1, 2)), ("setup,file,score", (2, 1))],
)
def test_two_systems_in_one_table(header, order):
    rankings = {"x": ["b.py", "a.py"], "y": ["a.py", "c.py"]}
    rows = [
        f"{task},{system},{file},{place}\n"
        for task in ("t1", "t2")
        for system, files in rankings.items()
        for file, place in zip(files, order, strict=True)
    ]
    random.Random(1).shuffle(rows)
    text, column = f"id,{header}\n" + "".join(rows), header.partition(",")[0]
    assert f"--field system={column}" in score(text, status=2)
    assert answers(score(text, f"system={column}")) == rankings


@pytest.mark.parametrize(
    ("field", "files"), [("score=Similarity", "acb"), ("rank=similarity", "bca"), ("rank=", "bac")]
)
def test_a_column_of_numbers_under_another_name(field, files):
    text = "id;file;Similarity\nt1;b.py;0,1\nt1;a.py;0,9\nt1;c.py;0,5\n"
    assert "p.csv:2: similarity may order the files" in score(text, status=2)
    assert answers(score(text, field)) == {"p": [f"{name}.py" for name in files]}


def test_details_of_each_file_are_no_system():
    text = "id,file,rank,line,reason\nt1,a.py,2,5,named\nt1,b.py,1,9,imported\n"
    assert answers(score(text)) == {"p": ["b.py", "a.py"]}


def test_objects_in_a_list_have_an_order_too():
    def rows(key):
        return [
            {
                "id": "t1",
                "files": [{"path": "b.py", key: 1}, {"path": "a.py", key: 2}][:: -1 if key == "rank" else 1],
            }
        ]

    assert "not listed by falling score" in score(rows("score"), name="p.jsonl", status=2)
    assert answers(score(rows("rank"), name="p.jsonl")) == {"p": ["b.py", "a.py"]}


def test_every_column_may_have_a_name_of_its_own():
    text = "Bug,Doc,Pos,Seed\nt1,b.py,2,0\nt1,a.py,1,0\nt1,c.py,1,1\n"
    assert "unknown field 'bog'" in score(text.replace("Bug", "id"), "answer=bog", status=2)
    bundle = score(text, "id=Bug", "file=Doc", "rank=Pos", "repeat=Seed")
    assert [row["files"] for row in bundle.runs] == [["a.py", "b.py"], ["c.py"], []]


def test_the_extra_repeats_of_one_task_are_no_misses_for_the_rest():
    bundle = score("id,repeat,files\nt1,0,a.py\nt1,1,a.py\nt1,2,b.py\nt2,0,a.py\n")
    assert [row["metrics"]["exact"] for row in bundle.runs] == [1, 1, 0, 1]
    assert bundle.summary["systems"]["p"]["metrics"]["exact"] == pytest.approx(5 / 6, abs=1e-4)
    assert "p has from 1 to 3 repeats" in bundle.manifest.warnings[0]
    cli("verify", "out")


def test_no_task_left_to_score_is_an_error():
    refusal = score("id,files\nt1,a.py\n", gold="tests/test_a.py", status=2)
    assert "no task is left to score" in refusal and "tests/test_a.py" in refusal
