import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from searchbench.core.errors import InputError
from searchbench.core.task import Release, Source, Task
from searchbench.tasks.loading import load_tasks

from support import PROJECT, public_data, write_files, write_jsonl

PATCH = """\
diff --git a/pkg/a b.py b/pkg/a b.py
--- a/pkg/a b.py
+++ b/pkg/a b.py
@@ -4,2 +4,2 @@
 keep
-old
+new
diff --git a/pkg/new.py b/pkg/new.py
new file mode 100644
--- /dev/null
+++ b/pkg/new.py
@@ -0,0 +1 @@
+fresh
"""
SWEBENCH = {
    "instance_id": "t",
    "repo": "a/b",
    "base_commit": "c0ffee",
    "problem_statement": "Hi",
    "patch": PATCH,
}
EXPECTED = Task(
    "t", "Hi", (Source("a/b", "c0ffee"),), ("pkg/a b.py",), {"pkg/a b.py": ((5, 5),)}, ("pkg/new.py",)
)


def load(*rows):
    return load_tasks(write_jsonl("tasks.jsonl", rows))


def test_swebench_rows_as_lines_array_and_parquet():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    row = {**SWEBENCH, "test_patch": PATCH.replace("pkg/", "tests/"), "hints_text": "the fix is in a b.py"}
    Path("array.json").write_text(json.dumps([row], indent=1))
    parquet.write_table(arrow.Table.from_pylist([row]), "table.data")
    assert load(row) == load_tasks("array.json") == load_tasks("table.data") == [EXPECTED]


def test_lite_as_parquet_gives_the_same_gold_files():
    pytest.importorskip("pyarrow")
    parquet, lines = (
        {task.instance_id: task.gold_files for task in load_tasks(public_data(f"tasks/{name}"))}
        for name in ("formats/swebench-lite.parquet", "swebench-lite.jsonl")
    )
    assert len(parquet) == 300
    assert parquet == lines


@pytest.mark.parametrize("language_column", ["repo_language", "language"])
def test_long_code_arena(language_column):
    [task] = load(
        {
            "id": 7,
            "text_id": "a/b/12/9",
            "repo_owner": "a",
            "repo_name": "b",
            "base_sha": "c0ffee",
            "issue_title": "Title",
            "issue_body": None,
            "diff": PATCH,
            language_column: "Kotlin",
            "changed_files": "['pkg/a b.py', 'pkg/new.py']",
        }
    )
    assert (task.instance_id, task.sources, task.language) == ("a/b/12/9", EXPECTED.sources, "kotlin")
    assert (task.gold_files, task.added_files) == (("pkg/a b.py", "pkg/new.py"), ("pkg/new.py",))
    assert (task.problem_statement.strip(), task.gold_hunks) == ("Title", {})


@pytest.mark.parametrize("issues", [[{"title": "Bug", "body": "Text"}], {"title": ["Bug"], "body": ["Text"]}])
def test_multi_swebench_uses_the_issues_and_never_the_pull_request(issues):
    row = {
        "org": "a",
        "repo": "b",
        "number": 3,
        "base": {"sha": "c0ffee"},
        "title": "The fix",
        "body": "Spoiler",
    }
    [task] = load({**row, "resolved_issues": issues, "fix_patch": PATCH})
    assert (task.instance_id, task.problem_statement, task.sources) == (
        "a__b-3",
        "Bug\nText",
        EXPECTED.sources,
    )
    assert task.gold_files == EXPECTED.gold_files


def test_published_multi_swebench_rows():
    tasks = load_tasks(public_data("tasks/formats/multi-swe-bench-gson.jsonl"))
    assert {task.repo for task in tasks} == {"google/gson"}
    assert all(task.problem_statement and any(f.endswith(".java") for f in task.gold_files) for task in tasks)


def test_a_hub_name_on_local_files(tmp_path):
    pytest.importorskip("datasets")
    card = "---\nconfigs:\n- config_name: py\n  data_files:\n  - split: dev\n    path: rows.jsonl\n---\n"
    write_files("set", {"README.md": card, "rows.jsonl": json.dumps(SWEBENCH)})
    # The library reads these settings when it is imported, so it gets a process of its own.
    env = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "PYTHONPATH": str(PROJECT)}
    code = "from searchbench.tasks.loading import load_tasks; print(load_tasks('hf:set:py:dev'))"
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.stdout.strip() == repr([EXPECTED]), done.stderr


def test_yaml_with_graded_and_any_of_gold():
    Path("tasks.yaml").write_text(
        "- instance_id: 001\n  repo: a/b\n  base_commit: 1234e56\n  problem_statement: |\n    No: it fails\n"
        "  grades:\n    ./a.py: 3\n    b.py: 1\n  tags: [ui, no]\n"
        "- instance_id: either\n  gold_files: [a.py, b.py]\n  any_of: yes\n  tags:\n  repo:\n"
    )
    graded, either = load_tasks("tasks.yaml")
    assert (graded.instance_id, graded.sources, graded.tags) == (
        "001",
        (Source("a/b", "1234e56"),),
        ("ui", "no"),
    )
    assert (graded.gold_files, graded.grades) == (("a.py", "b.py"), {"a.py": 3, "b.py": 1})
    assert either == Task("either", gold_files=("a.py", "b.py"), any_of=True)


@pytest.mark.parametrize(
    "task",
    [
        EXPECTED,
        Task("bare"),
        Task(
            "null", "None", gold_files=("[x].py", "a, b.py"), grades={"[x].py": 2}, any_of=True, tags=("x",)
        ),
        Task("release", sources=(Source("a/b", release=Release("b", "1.0", "ab12")),), language="go"),
        Task("two", "x", (Source("a/b", "c1"), Source("a/c", "c2")), ("a/c:m.py",), created_at="2020-01-01"),
    ],
)
def test_a_task_reads_back_as_it_was_written(task):
    assert load(task.to_json()) == [task]


TWO = [{"repo": "a/b"}, {"repo": "a/c"}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"instance_id": "first", "gold_files": []}, "first is already at tasks.jsonl:1"),
        ({"instance_id": "x"}, "gold_files is missing"),
        ({"instance_id": "x", "gold_file": ["a"]}, "Did you mean 'gold_files'"),
        ({"instance_id": "x", "gold_files": ["a"], "grades": {"b": 1}}, "b has a grade, but is not in gold"),
        ({"instance_id": "x", "grades": {"a": 0}}, "must be a whole number from 1"),
        ({"instance_id": "x", "gold_files": ["a"], "gold_hunks": {"a": [[5, 2]]}}, "gold_hunks of a"),
        ({"instance_id": "x", "gold_files": ["a"], "any_of": "maybe"}, "true or false"),
        ({"instance_id": "x", "gold_files": ["m.py"], "repos": TWO}, "where repo is a/b or a/c"),
        ({"instance_id": "x", "gold_files": [], "repos": TWO * 2}, "a repository twice"),
        ({**SWEBENCH, "patch": "not a diff"}, "the patch changes no file"),
        ({"text_id": "x", "changed_files": "[]"}, "repo_owner is missing"),
    ],
)
def test_a_bad_row_names_its_line_and_cause(row, cause):
    with pytest.raises(InputError, match=f"tasks.jsonl:2: .*{cause}"):
        load({"instance_id": "first", "gold_files": ["a"]}, row)


def test_one_entry_in_repos_takes_plain_paths_too():
    [task] = load({"instance_id": "x", "repos": TWO[:1], "gold_files": ["a/b:m.py", "n.py"]})
    assert task.gold_files == ("m.py", "n.py")


def test_an_id_list_keeps_the_files_order_and_reports_unknown_ids():
    write_jsonl(
        "tasks.jsonl", [{"instance_id": name, "gold_files": ["a"]} for name in ("one", "two", "three")]
    )
    Path("ids").write_bytes('Instance ID\r\n"three",\r\n\r\n# why\r\none\r\n'.encode("utf-16"))
    assert [task.instance_id for task in load_tasks("tasks.jsonl", only=Path("ids"))] == ["one", "three"]
    Path("ids").write_text("one\nthre\n")
    with pytest.raises(InputError, match=r"ids:2: unknown task 'thre'. Did you mean 'three'"):
        load_tasks("tasks.jsonl", only=Path("ids"))


@pytest.mark.parametrize("times", [0, 1, 2])
def test_swebench_pro_has_quoted_statements_and_short_languages(times):
    text = original = '"Save" fails\n\nin C:\\temp é'
    for _ in range(times):
        text = json.dumps(text)
    [task] = load({**SWEBENCH, "problem_statement": text, "repo_language": "js", "interface": "Spoiler"})
    assert (task.problem_statement, task.language) == (original, "javascript")


@pytest.mark.parametrize("written", [lambda places: places, json.dumps, repr])
def test_mulocbench_as_published_and_as_rewritten(written):
    files = [{"path": "pkg/a.py", "status": "modified"}, {"path": "pkg/new.py", "status": "added"}]
    gold = {"file_loc": written({"base_commit": "c0ffee", "files": files})}
    issue = {"organization": "a", "repo_name": "b", "iss_html_url": "https://example.org/a/b/issues/7"}
    tasks = load({**issue, "title": "Hi", "body": "Text", **gold}, {**SWEBENCH, "patch": "", **gold})
    assert [(task.instance_id, task.problem_statement) for task in tasks] == [
        ("a__b-7", "Hi\nText"),
        ("t", "Hi"),
    ]
    for task in tasks:
        assert (task.sources, task.gold_files, task.added_files) == (
            EXPECTED.sources,
            ("pkg/a.py",),
            ("pkg/new.py",),
        )


@pytest.mark.parametrize(
    "given", [1717146000, 1717146000000, "1717146000000", 1.717146e12, 1717146000 * 10**9]
)
def test_loc_bench_dates_are_numbers(given):
    [task] = load({**SWEBENCH, "created_at": given, "edit_functions": ["pkg/other.py:f"]})
    assert (task.created_at, task.gold_files) == ("2024-05-31T09:00:00Z", EXPECTED.gold_files)


def test_gold_comes_from_the_first_field_that_is_filled():
    functions = {"patch": "", "edit_functions": ["a.py:f", "a.py:C.g"], "created_at": 0, "instance_id": "u"}
    first, second = load(
        {**SWEBENCH, "gold_files": None, "created_at": "20240531"}, {**SWEBENCH, **functions}
    )
    assert (first.gold_files, first.created_at) == (EXPECTED.gold_files, "20240531")
    assert (second.gold_files, second.created_at) == (("a.py",), None)


@pytest.mark.parametrize(
    "written",
    [
        "pkg\\a.py",
        ".\\pkg\\a.py",
        " pkg//a.py",
        "/testbed/pkg/a.py",
        "`pkg/a.py`",
        "pkg/a.py:3-9",
        "A/B:pkg/a.py::f",
    ],
)
def test_gold_paths_are_normalised_as_predictions_are(written):
    row = {"gold_files": [written, "pkg/a.py"], "gold_hunks": {written: [[1, 2]]}, "grades": {written: 2}}
    [task] = load({"instance_id": "t", "repo": "a/b", **row})
    assert (task.gold_files, task.gold_hunks, task.grades) == (
        ("pkg/a.py",),
        {"pkg/a.py": ((1, 2),)},
        {"pkg/a.py": 2},
    )


def test_gold_that_is_no_path_stays_and_gold_outside_the_repository_is_refused():
    ids = ["doc:1", "a.py:f", "https://example.org/x"]
    assert load({"instance_id": "t", "gold_files": ids})[0].gold_files == tuple(ids)
    with pytest.raises(InputError, match=r"tasks\.jsonl:1: /srv/x/a\.py must be a path from the top"):
        load({"instance_id": "t", "repo": "a/b", "gold_files": ["/srv/x/a.py"]})


def test_an_unknown_format_names_the_fields_that_were_looked_for():
    with pytest.raises(
        InputError, match=r"tasks\.jsonl:1: gold_files .*patch, file_loc.*has: instance_id, truth"
    ):
        load({"instance_id": "t", "truth": ["a.py"]})
