"""Reports that a model writes from fixes, and the check for leaks."""

import json
from pathlib import Path

import pytest
from scripted_server import Fail, Say, ScriptedServer

from searchbench import load_tasks
from searchbench.mining.rewriting import Fix
from searchbench.tasks.traits import leak_tags

from support import SHOP_FILES, cli

MONEY = SHOP_FILES["shop/money.py"].replace("amount // 0.01 / 100", "half_up(amount * 100) / 100")
REPORT = "Totals are a cent low\n\nI bought one item for 1.005 and was charged 1.00."


@pytest.fixture
def fixed(repo):
    repo.commit({"shop/banner.py": "TEXT = 'Hello'\n"}, "Fix the greeting on the front page")
    repo.commit({"shop/money.py": MONEY}, "fix(money): round amounts half up")
    return repo


def rewriting(server):
    return "--rewrite", "--model", "m", "--base-url", server.url


def test_a_fix_becomes_a_tagged_report_with_the_same_gold(fixed, mine):
    _, [plain] = mine(fixed, "--limit", 1)
    with ScriptedServer(Say("The bug is in money.py."), Say(REPORT)) as server:
        _, [row] = mine(fixed, "--limit", 1, "--exclude-tag", "names-file", *rewriting(server))
    assert plain["tags"] == ["written-after-fix", "names-file"]
    assert row == plain | {"problem_statement": REPORT, "tags": ["written-after-fix", "model-written"]}
    asked, _, complaint = (message["content"] for message in server.requests[1]["messages"][1:])
    assert "round amounts half up" in asked and "+    return half_up(" in asked
    assert "shop/money.py" in complaint and len(server.requests) == 2


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([Say("round_cents is wrong")] * 2, "the report leaks or is empty"),
        ([Say("NONE")], "no symptom"),
        ([Say("No.", refusal=True)], "the model failed"),
    ],
)
def test_a_fix_with_no_clean_report_is_dropped_and_the_next_is_taken(fixed, mine, script, reason):
    with ScriptedServer(*script, Say("The front page greets me oddly")) as server:
        account, [row] = mine(fixed, "--limit", 1, *rewriting(server))
    assert row["gold_files"] == ["shop/banner.py"] and account["kinds"]["fix"]["dropped"] == {reason: 1}


def test_an_outage_keeps_the_reports_that_were_paid_for(fixed):
    with ScriptedServer(Say(REPORT), Fail(402, "out of credit")) as server:
        done = cli("mine", "--repo", fixed.path, "--out", "tasks.jsonl", *rewriting(server), status=1)
    assert "out of credit" in done.stderr
    assert [task.problem_statement for task in load_tasks("tasks.jsonl")] == [REPORT]


def test_no_model_is_called_for_a_dry_run_or_a_real_issue(fixed, mine):
    fixed.commit({"shop/tax.py": "RATE = 2\n"}, "Fix the rate of the tax\n\nFixes #7")
    issue = {
        "number": 7,
        "title": "Tax is too high",
        "body": "By a lot.",
        "createdAt": "2020-01-01T00:00:00Z",
    }
    Path("issues.json").write_text(json.dumps([issue]))
    with ScriptedServer() as server:
        cli("mine", "--repo", fixed.path, "--dry-run", *rewriting(server))
        _, [row] = mine(fixed, "--issues", "issues.json", "--limit", 1, *rewriting(server))
    assert (server.requests, row["tags"]) == ([], ["from-issue"])
    assert (
        "needs a model" in cli("mine", "--repo", fixed.path, "--out", "o.jsonl", "--rewrite", status=2).stderr
    )


@pytest.mark.parametrize(
    ("report", "leaks"),
    [
        (REPORT, []),
        ("I lose money when I round a price", []),
        ("See shop.money for it", ["shop/money.py"]),
        ("fix(money): totals are low", ["shop/money.py"]),
        ("round_cents gives too little", ["round_cents"]),
        ("It should use half_up", ["half_up"]),
        ("It does\n    return amount  // 0.01 / 100", ["return amount // 0.01 / 100"]),
    ],
)
def test_each_kind_of_leak_is_found(report, leaks):
    assert (
        Fix({"shop/money.py": (SHOP_FILES["shop/money.py"], MONEY)}, ["round_cents"]).leaks(report) == leaks
    )


@pytest.mark.parametrize(
    ("text", "path", "tags"),
    [
        ("fix(fetch): keep the body", "lib/adapters/fetch.js", ["names-file"]),
        ("fix(http, Form-Data)!: keep it", "lib/formData.js", ["names-file"]),
        ("Merge fixes\n\n* fix(fetch): keep it", "lib/fetch/index.js", ["names-file", "names-directory"]),
        ("adapters: keep the body", "lib/adapters/fetch.js", ["names-directory"]),
        ("[send] keep the body", "lib/adapters/fetch.js", ["names-symbol"]),
        ("fix(types): keep the body", "lib/adapters/fetch.js", []),
        ("fix: keep the body when we fetch", "lib/adapters/fetch.js", []),
    ],
)
def test_a_commits_scope_can_name_the_answer(text, path, tags):
    assert leak_tags(text, [path], ["Adapter.send"]) == tags
