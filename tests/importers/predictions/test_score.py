import gzip
import json
from pathlib import Path

import pytest

from searchbench.bundles.bundle import open_bundle
from searchbench.core.trace import Location

from support import cli, write_files, write_jsonl

TASKS = [{"instance_id": "t1", "gold_files": ["pkg/a.py"]}, {"instance_id": "t2", "gold_files": ["pkg/b.py"]}]
ANSWERS = {"t1": ["pkg/a.py", "pkg/c d.py"], "t2": ["pkg/a.py", "pkg/b.py"]}


@pytest.fixture(autouse=True)
def tasks(isolated):
    write_jsonl("tasks.jsonl", TASKS)


def score(*arguments, out="out", **how):
    result = cli("score", *arguments, "--tasks", "tasks.jsonl", "--no-graph", "--out", out, **how)
    return result if how.get("status") else open_bundle(out)


def patch(files):
    return "".join(f"--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-a\n+b\n" for file in files)


def reply(files):
    return f'I looked, and "id" is wrong, id,x.\n```json\n{json.dumps({"files": files})}\n```\n'


def rows(field, value=lambda files: files, id_field="instance_id"):
    return [{id_field: task, field: value(files)} for task, files in ANSWERS.items()]


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


WIDE = "Task ID;Files\r\nt1;pkg/a.py, pkg/c d.py\r\n\r\nt2;\"['pkg/a.py', 'pkg/b.py']\"\r\n"
FORMATS = {
    "own.jsonl": lines(rows("files")),
    "array.json": json.dumps(rows("files", id_field="id"), indent=1),
    "keyed.json": json.dumps(ANSWERS),
    "objects.jsonl": lines(rows("files", lambda files: [{"path": file, "score": 1} for file in files])),
    "zipped.jsonl.gz": gzip.compress(lines(rows("files")).encode()),
    "wide.csv": f"My results\r\n{WIDE}".encode("utf-16"),
    "long.csv": "id,file,rank\nt2,pkg/b.py,10\nt1,pkg/a.py,1\nt2,pkg/a.py,2\nt1,pkg/c d.py,2\n",
    "scored.tsv": "id\tpath\tscore\nt1\tpkg/c d.py\t-1\nt1\tpkg/a.py\t.5\nt2\tpkg/a.py\t2\nt2\tpkg/b.py\t1\n",
    "locagent.jsonl": lines(rows("found_files", lambda files: [files])),
    "patches.jsonl": lines(rows("model_patch", patch)),
    "patches.json": json.dumps(rows("model_patch", patch)),
    "preds.json": json.dumps({task: {"model_patch": patch(files)} for task, files in ANSWERS.items()}),
    "replies.jsonl": lines(rows("response", reply)),
    "lca.jsonl": lines(rows("json_completion", lambda files: json.dumps({"files": files}), "text_id")),
    "run.txt": "t1 Q0 pkg/c%20d.py 1 1 x\nt1 Q0 pkg/a.py 2 9.5 x\n"
    "t2 Q0 pkg/a.py 1 2e1 x\nt2 Q0 pkg/b.py 2 3 x\n",
}


def answers(bundle):
    return {row["instance_id"]: row["files"] for row in bundle.runs}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_answers(name):
    write_files(".", {name: FORMATS[name]})
    bundle = score(name)
    assert answers(bundle) == ANSWERS
    assert [row["metrics"]["mrr"] for row in bundle.runs] == [1, 0.5]


def test_a_folder_of_one_file_a_task():
    write_files("answers", {"t1.md": reply(ANSWERS["t1"]), "t2.patch": patch(ANSWERS["t2"])})
    assert answers(score("answers")) == ANSWERS


def test_a_bare_reply_to_the_only_task():
    write_jsonl("tasks.jsonl", [{**TASKS[0], "repo": "acme/shop"}])
    assert answers(score("-", stdin=reply(["acme/shop:pkg/a.py"]))) == {"t1": ["pkg/a.py"]}


def test_trec_ties_break_by_falling_id():
    Path("run").write_text("t1 Q0 pkg/a.py 1 1 x\nt1 Q0 pkg/z.py 2 1 x\n")
    assert answers(score("run"))["t1"] == ["pkg/z.py", "pkg/a.py"]


def test_qrels_as_tasks():
    Path("tasks.jsonl").write_text("1 0 doc:1 2\n1 0 doc:2 0\n2 0 doc:3 0\n")
    Path("run").write_text("1 Q0 doc:2 1 2 x\n1 Q0 doc:1 2 1 x\n2 Q0 doc:3 1 1 x\n")
    bundle = score("run", "--scorer", "trec")
    assert [row["metrics"]["map"] for row in bundle.runs] == [0.5]
    assert bundle.task("1").grades == {"doc:1": 2}


@pytest.mark.parametrize(
    "fields",
    [
        {"found_entities": ["pkg/a.py:C.f", "pkg/a.py:7"]},
        {"found_edit_locs": [["function: C.f\nline: 7"], [""]]},
        {"found_edit_locs": [{"pkg/a.py": ["function: C.f"]}, {"pkg/a.py": ["line: 7"]}]},
        {"found_edit_locs": [[["function: C.f"]], [["line: 7"]]]},
        {"found_related_locs": {"pkg/a.py": ["class: C.f\nline: 7"]}},
    ],
)
def test_functions_of_locagent_and_agentless(fields):
    write_jsonl("mine.jsonl", [{"instance_id": "t1", "found_files": ["pkg/a.py", "pkg/b.py"], **fields}])
    places = score("mine.jsonl").trace("t1", "mine").answer.locations
    assert places == (Location("pkg/a.py", "C.f"), Location("pkg/a.py", lines=(7, 7)))


def test_a_file_that_a_patch_adds_is_not_its_answer():
    added = "--- /dev/null\n+++ b/debug.py\n@@ -0,0 +1 @@\n+x\n"
    write_jsonl("mine.jsonl", [{"instance_id": "t1", "model_patch": added + patch(["pkg/a.py"])}])
    assert answers(score("mine.jsonl"))["t1"] == ["pkg/a.py"]


def test_spellings_count_once_and_near_misses_get_a_hint():
    spelt = ["./pkg/a.py", "/testbed/pkg/a.py", "pkg\\a.py", "pkg/a.py:10-20", "pkg/a.py:C.f"]
    write_jsonl(
        "mine.jsonl", [{"id": "t1", "files": spelt}, {"id": "t2", "files": ["xpkg/b.py", "pkg/B.py"]}]
    )
    bundle = score("mine.jsonl")
    assert answers(bundle) == {"t1": ["pkg/a.py"], "t2": ["xpkg/b.py", "pkg/B.py"]}
    assert bundle.manifest.warnings == [
        f"mine.jsonl:2: {file} counts as a miss. Did you mean pkg/b.py?" for file in ("xpkg/b.py", "pkg/B.py")
    ]


@pytest.mark.parametrize(
    "second", [[], [{"id": "t2", "model_patch": None}], [{"id": "t2", "reply": "No idea."}]]
)
def test_no_prediction_is_a_miss(second):
    write_jsonl("mine.jsonl", [{"id": "t1", "files": ["pkg/a.py"]}, *second])
    system = score("mine.jsonl").summary["systems"]["mine"]
    assert (system["runs"], system["completed"], system["metrics"]["exact"]) == (2, 1, 0.5)
    assert system["metrics"]["tokens"] is system["metrics"]["opened_gold"] is None


FAULTY = """{"id": "t1", "files": ["pkg/a.py"]}
{"id": "t22", "files": []}
{"id": "t2", "files": [
{"id": "t1", "files": []}
{"id": "t2", "fles": []}
{"files": []}
{"id": "t2", "files": [3]}
{"id": "t2", "files": [], "confidence": 80}
"""


def test_all_problems_are_reported_in_one_pass():
    Path("mine.jsonl").write_text(FAULTY)
    reported = score("mine.jsonl", status=2).stderr.splitlines()[1:]
    causes = ("Did you mean 't2'", "not valid JSON", "already at mine.jsonl:1", "Did you mean 'files'")
    causes += ("instance_id is missing", "expected a path", "from 0 to 1")
    for number, (message, cause) in enumerate(zip(reported, causes, strict=True), 2):
        assert message.startswith(f"mine.jsonl:{number}: ") and cause in message
    assert not Path("out").exists()
    bundle = score("mine.jsonl", "--skip-invalid")
    assert answers(bundle) == {"t1": ["pkg/a.py"], "t2": []}
    assert bundle.manifest.warnings == [
        "7 invalid rows left out.",
        "mine answers 1 of 2 tasks. The rest are misses.",
    ]


@pytest.mark.parametrize("content", ["", "[]", "hello", "{}", b"\0\1\2", "t1 Q0 a.py 1 1 x\nt1 Q0 b.py\n"])
def test_a_file_that_cannot_be_scored_is_named(content):
    write_files(".", {"mine.txt": content})
    assert "mine.txt" in score("mine.txt", status=2).stderr


def test_predictions_outside_the_selection_are_not_unknown():
    write_files(".", {"mine.jsonl": FORMATS["own.jsonl"]})
    assert list(answers(score("mine.jsonl", "--limit", 1))) == ["t1"]


def test_files_are_compared_in_pairs():
    write_jsonl("tasks.jsonl", [{"instance_id": n, "gold_files": ["a.py"]} for n in range(12)])
    for folder, hits in (("weak", 1), ("strong", 12), ("same", 12)):
        write_files(folder, {"preds.jsonl": lines({"id": n, "files": ["a.py"]} for n in range(hits))})
    comparisons = score(*(f"{name}/preds.jsonl" for name in ("weak", "strong", "same"))).summary[
        "comparisons"
    ]
    assert [(each["incumbent"], each["challenger"], each["verdict"]) for each in comparisons] == [
        ("weak/preds", "strong/preds", "promote"),
        ("weak/preds", "same/preds", "promote"),
        ("strong/preds", "same/preds", "hold"),
    ]


def test_the_graph_adds_hops_functions_absent_paths_and_decoys(shop):
    predicted = {
        "rounding": ["/srv/build/shop/money.py:round_cents"],
        "weight": ["shop/tax.py", "shop/Shipping.py"],
    }
    Path("mine.json").write_text(json.dumps(predicted))
    printed = cli("score", "mine.json", *shop.flags, "--out", "out").stdout
    bundle = open_bundle("out")
    found = [row["metrics"] for row in bundle.runs]
    assert [(each["gold_hop"], each["function_acc@5"]) for each in found] == [(0, 1), (2, 0), (12, 0)]
    assert bundle.runs[1]["absent_files"] == ["shop/Shipping.py"]
    assert "Did you mean shop/shipping.py?" in printed
    system = bundle.summary["systems"]["mine"]
    assert system["decoys"]["acme/shop"][0]["path"] == "shop/tax.py"
    assert system["metrics"]["composite"] is None
    cli("verify", "out")
