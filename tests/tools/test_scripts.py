import json
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from agent_support import eventually, started, tools_on

from searchbench import count_tokens
from searchbench.index.index import Index
from searchbench.snapshots.opening import open_path
from searchbench.snapshots.repositories import Repositories
from searchbench.tools.lookups.searches import deadline_after, matching_paths
from searchbench.tools.scripts.evaluation import ScriptLimits, evaluate
from searchbench.tools.scripts.host import Host
from searchbench.tools.tool import ToolError

from support import SHOP_FILES, cli, index_of

pytest.importorskip("pydantic_monty")

PATHOLOGICAL = r"(a|aa)+(a|aa)+\1\2$"
MANY_WILDCARDS = "*?" * 40 + "[bc]"


@pytest.fixture
def index():
    return index_of(SHOP_FILES | {"slow.txt": "a" * 5000 + "!", "a" * 150: ""})


def run(index, code, **limits):
    return evaluate(code, index, replace(ScriptLimits(), **limits), Path("out"))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("[(h['path'], h['line']) for h in grep('^def ', 'shop/t*')]", [["shop/tax.py", 4]]),
        ("definitions('total')", [{"path": "shop/cart.py", "line": 8, "text": "    def total(self):"}]),
        ("{h['path'] for h in references('round_cents')}", ["shop/tax.py"]),
        ("imports('shop/tax.py') + importers('shop/tax.py')", ["shop/money.py", "shop/cart.py"]),
        ("keywords('welcome')[0]['path']", "shop/banner.py"),
        ("print('noise'); [read(p) for p in paths('*.md')]", ["# Shop\n"]),
    ],
)
def test_each_search_returns_data(index, code, expected):
    assert json.loads(run(index, code).value) == expected


@pytest.mark.parametrize(
    ("code", "limits", "message"),
    [
        ("while True: pass", {"seconds": 0.3}, "time limit"),
        (
            f"while True:\n try: grep({PATHOLOGICAL!r})\n except ValueError: pass",
            {"seconds": 0.3, "calls": 10**9},
            "time limit",
        ),
        ("x = []\nwhile True: x.append('a' * 10**6 + str(len(x)))", {"memory_mb": 32}, "MemoryError"),
        ("'a' * 10**11", {}, "MemoryError"),
        ("def f(): f()\nf()", {}, "RecursionError"),
        ("for _ in range(99): paths('x')", {"calls": 10}, "limit"),
        ("'a' * 9000", {}, "over the limit of 8,000"),
        ("grep('(a{9999}){9999}')", {}, "too large"),
        ("open('/etc/hostname').read()", {}, "Error"),
        ("import socket", {}, "ModuleNotFoundError"),
        ("import os; os.environ['PATH']", {}, "Error"),
        ("read('../outside.txt')", {}, "no text file"),
        ("grep('a', 'b', 'c')", {}, "TypeError"),
        ("paths(['a'])", {}, "^line 1: TypeError: paths takes only strings$"),
        ("write('../up.csv', [])", {}, "a name is"),
        ("write('run.sh', '')", {}, "a name is"),
        ("write('big.json', 'a' * 2**21)", {}, "at most 1,048,576 bytes"),
        ("for n in range(21): write(f'f{n}.json', n)", {}, "at most 20 files"),
        ("write('a.svg', '<svg><script>x()</script></svg>')", {}, "may hold only"),
        ("write('a.svg', '<svg onload=\"x()\"/>')", {}, "may hold only"),
    ],
)
def test_each_limit_holds(index, code, limits, message):
    Path("outside.txt").write_text("secret")
    with pytest.raises(ToolError, match=message):
        run(index, code, **limits)
    assert {path.name for path in Path().iterdir()} <= {"project", "cache", "out", "outside.txt"}


def test_a_script_writes_inert_files_and_replaces_none_but_its_own(index):
    run(index, "write('t.csv', []); write('t.csv', [{'a': '=1+1', 'b': -2}])")
    assert Path("out/t.csv").read_text() == "a,b\n'=1+1,-2\n"
    with pytest.raises(ToolError, match="already exists"):
        run(index, "write('t.csv', [])")


@pytest.mark.parametrize("attribute", ["", ' xmlns="http://www.w3.org/2000/svg"'])
def test_a_drawing_has_the_namespace_that_a_browser_needs(index, attribute):
    run(index, f"write('a.svg', '<svg{attribute}><g/></svg>')")
    assert ElementTree.parse("out/a.svg").getroot().tag == "{http://www.w3.org/2000/svg}svg"


@pytest.mark.parametrize("body", ["pass", f"\n try: grep({PATHOLOGICAL!r})\n except BaseException: pass"])
def test_ctrl_c_ends_a_script_that_has_no_time_limit(index, body):
    Path("loop.py").write_text(f"write('started.json', 1)\nwhile True: {body}")
    process = started("script", "loop.py", "--repo", "project", "--out", "out", "--timeout", "inf")
    try:
        assert eventually(Path("out/started.json").exists)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
        assert process.returncode == 130
    finally:
        process.kill()


def test_the_model_gets_the_result_and_its_sources_only(index):
    with tools_on(index, "evaluator") as call:
        result = call("script", code="len(read('shop/cart.py')) > 0")
        assert call("script", code="write('a.json', 1)").is_error
    assert result.text == "true\nSources: read('shop/cart.py'); files seen: 1."
    assert [(seen.path, seen.level) for seen in result.sightings] == [("shop/cart.py", "shown")]


def test_a_pathological_expression_is_stopped(index):
    with tools_on(index, {"use": "search", "seconds": 0.2}) as call:
        assert "passed its time limit at slow.txt" in call("grep", pattern=PATHOLOGICAL).text
        assert "not a regular expression" in call("grep", pattern="(").text


@pytest.mark.parametrize("search", ["references", "definitions", "keywords"])
def test_a_search_from_a_script_stops_at_the_deadline(index, search):
    with pytest.raises(TimeoutError):
        Host(index, deadline=0).functions()[search]("round_cents")


def test_a_path_pattern_with_many_wildcards_ends(index):
    assert matching_paths(index, MANY_WILDCARDS, deadline_after(600)) == []
    with pytest.raises(ToolError, match="time limit"):
        matching_paths(index, "*.py", deadline=0)


def test_history_search_ends_at_the_snapshots_commit(shop):
    for revision, sees_fix in ((shop.base, False), (shop.fix, True)):
        with Index(open_path(shop.repo.path, revision)) as index, tools_on(index, "search") as call:
            assert ("Fix FUTURE" in call("commits", text="rounding").text) == sees_fix
            assert ("money.py: -    return amount" in call("diffs", text="amount //").text) == sees_fix
            assert call("commits", text="--all").text == "Nothing found."


def test_a_user_runs_a_script_directly(shop):
    Path("count.py").write_text("rows = grep('^class ')\nwrite('rows.json', rows)\nlen(rows)")
    assert cli("script", "count.py", "--repo", "shop", "--out", "made").stdout == "1\n"
    assert json.loads(Path("made/rows.json").read_text())[0]["path"] == "shop/cart.py"
    Path("broken.py").write_text("x = 1\nx.nope()")
    said = cli("script", "broken.py", "--repo", "shop", status=1).stderr
    assert said.startswith("Error: broken.py: line 2: AttributeError")
    assert "must be above 0" in cli("script", "count.py", "--timeout", "nan", status=2).stderr
    assert (
        cli("script", "-", "--repo", "shop", "--timeout", "inf", stdin="len(diffs('FUTURE'))").stdout == "1\n"
    )


@pytest.mark.skipif("SEARCHBENCH_TEST_REPOS" not in os.environ, reason="needs a clone of Django")
def test_an_inventory_of_django_agrees_with_git_grep_for_few_tokens():
    clone, commit = Repositories.from_file(Path(os.environ["SEARCHBENCH_TEST_REPOS"])).find(
        "django/django", "fce90950be"
    )

    def git_grep(module):
        pattern = rf"^\s*(from|import) django\.utils(\.{module}\b| import .*\b{module}\b)"
        listing = subprocess.check_output(
            ["git", "-C", clone, "grep", "-lE", pattern, commit, "--", "*.py"], text=True
        )
        return {line.partition(":")[2] for line in listing.splitlines()}

    code = "sorted(set(importers('django/utils/crypto.py')) - set(importers('django/utils/encoding.py')))"
    with Index(open_path(clone, commit)) as index, tools_on(index, "evaluator") as call:
        text = call("script", code=code).text
    found = json.loads(text.split("\n")[0])
    print(len(found), "files,", count_tokens(code + text), "tokens")
    assert found == sorted(git_grep("crypto") - git_grep("encoding")) != []
    assert count_tokens(code + text) < 500
