import asyncio
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from searchbench.core.errors import InputError
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.policy.memory.recall import RecallWeights, fingerprints, recall
from searchbench.policy.memory.store import Lesson, add_lessons, read_lessons
from searchbench.snapshots.opening import open_path
from searchbench.tools.sets import Workbench, open_tool_sets, read_tool_sets

from support import PROJECT, cli

BASE_TIME = 1_600_086_400
ISSUE = "The parcel weight is wrong at checkout"
NOTHING = RecallWeights(similarity=0, recency=0, reinforcement=0, locality=0, fingerprint=0)


@pytest.fixture
def index(shop):
    with Index(open_path(shop.repo.path, shop.base), cores=1) as index:
        yield index


def lesson(name, file="shop/tax.py", issue=ISSUE, time=BASE_TIME - 1, repo="acme/shop"):
    return Lesson(repo, name, time, issue, (file,))


def recalled(lessons, index, query=ISSUE, weights=None):
    return [each.lesson.id for each in recall(lessons, query, index, weights or RecallWeights())]


def test_only_earlier_similar_lessons_about_present_files_are_recalled(index):
    lessons = [
        lesson("earlier"),
        lesson("same commit", time=BASE_TIME),
        lesson("later", time=BASE_TIME + 1),
        lesson("other repository", repo="acme/till"),
        lesson("file gone", "shop/gone.py"),
        lesson("unlike", issue="Greeting has a misprint"),
    ]
    assert recalled(lessons, index) == ["earlier"]
    assert recalled(lessons, index, "") == []


@pytest.mark.parametrize(
    ("signal", "plain", "favoured"),
    [
        ("similarity", {"issue": "Wrong parcel weight"}, {}),
        ("recency", {"time": 1_000_000_000}, {}),
        ("reinforcement", {}, {"file": "shop/cart.py"}),
        ("locality", {}, {"file": "shop/shipping.py"}),
        ("fingerprint", {}, {"issue": "KeyError: no slot 'b' in row 9"}),
    ],
)
def test_each_weight_changes_the_order(index, signal, plain, favoured):
    favoured = {"file": "shop/money.py", **favoured}
    lessons = [
        lesson("plain", **plain),
        lesson("favoured", **favoured),
        lesson("x", "shop/cart.py", "Unlike"),
    ]
    query = f"{ISSUE}\nKeyError: no slot 'a' in row 12"
    assert recalled(lessons, index, query, NOTHING) == ["plain", "favoured"]
    assert recalled(lessons, index, query, replace(NOTHING, **{signal: 1})) == ["favoured", "plain"]


def test_fingerprints_leave_out_the_particulars():
    text = (
        '  File "/x/a.py", line 4, in load\r\n    go()\r\nos.OSError: cannot open /tmp/7 as "x" at 0x1f\r\n'
    )
    assert fingerprints(text) == {"OSError: cannot open as at", "OSError in load"}
    assert fingerprints("An error occurs") == set()


def test_a_learned_task_is_hidden_from_its_own_snapshot(shop):
    cli("memory", "learn", "--tasks", shop.tasks, "--repos", shop.repos)
    Path("issue").write_text(shop.rows[1]["problem_statement"])
    flags = ("memory", "recall", "--repo", shop.repo.path, "--issue", "issue", "--json")
    assert json.loads(cli(*flags).stdout)["lessons"][0]["files"] == ["shop/shipping.py"]
    assert json.loads(cli(*flags, "--rev", shop.base).stdout) == {"lessons": []}


def test_a_note_is_recalled_and_anchors_a_policy(shop):
    Path("issue").write_text("Receipts look odd on Tuesdays")
    Path("policy.toml").write_text('anchor = { use = "memory", store = "memory.sqlite", recency = 0 }\n')
    flags = ("--repo", shop.repo.path, "--issue", "issue")
    assert "Did you mean 'shop/tax.py'" in cli("memory", "add", "shop/tx.py", *flags, status=2).stderr
    cli("memory", "add", "shop/tax.py", *flags, "--note", "Rates change weekly")
    assert "fixed in: shop/tax.py\n  note: Rates change weekly" in cli("memory", "recall", *flags).stdout
    found = json.loads(cli("locate", *flags, "--policy", "policy.toml", "--json").stdout)
    assert [file["path"] for file in found["files"]] == ["shop/tax.py"]


def test_a_model_recalls_but_cannot_write(index):
    with pytest.raises(InputError, match="no such memory store"):
        read_tool_sets(Table({"tools": [{"use": "memory", "store": "past.sqlite"}]}))
    add_lessons(Path("past.sqlite"), [lesson("earlier"), lesson("own", "shop/cart.py", time=BASE_TIME)])
    sets = read_tool_sets(Table({"tools": [{"use": "memory", "store": "past.sqlite"}, "remember"]}))
    assert read_tool_sets(Table({"tools": [each.describe() for each in sets]})) == sets
    with open_tool_sets(sets[:1], Workbench(index, ISSUE)) as [recall_tool]:
        assert [seen.path for seen in recall_tool.run({"issue": ISSUE}).sightings] == ["shop/tax.py"]
    with pytest.raises(InputError, match="for serve only"), open_tool_sets(sets, Workbench(index, ISSUE)):
        pass


def test_an_agent_remembers_and_recalls_through_serve(shop):
    mcp = pytest.importorskip("mcp")
    server = mcp.StdioServerParameters(
        command=sys.executable,
        args=["-m", "searchbench", "serve", "--repo", "shop", "--tools", "memory,remember"],
        env={**os.environ, "PYTHONPATH": str(PROJECT), "SEARCHBENCH_MEMORY": "team.sqlite"},
    )
    calls = [
        ("recall", {}),
        ("remember", {"files": ["../secret"]}),
        ("remember", {"files": ["shop/cart.py"], "note": "Mind the total"}),
        ("recall", {}),
    ]

    async def talk():
        async with mcp.Client(server) as client:
            return [await client.call_tool(name, {"issue": ISSUE, **more}) for name, more in calls]

    before, refused, _, after = (result.content[0].text for result in asyncio.run(talk()))
    assert (before, "unknown file" in refused) == ("No earlier issue is like this one.", True)
    assert "fixed in: shop/cart.py\n  note: Mind the total" in after
    assert len(read_lessons(Path("team.sqlite"))) == 1
