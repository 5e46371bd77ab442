"""`pick`, the `no-repository` control, and the shortlist before a model's first call."""

import json

import pytest
from agent_support import only_trace, run_system, write_toml
from scripted_server import Say, ScriptedServer, answer, call

from searchbench.bundles.bundle import open_bundle
from searchbench.core.tokens import count_tokens

from support import SHOP_BUGS, cli, write_jsonl

ISSUE = SHOP_BUGS["rounding"][0]


def test_pick_needs_one_call_and_pays_for_the_shortlist(shop):
    with ScriptedServer(answer("shop/money.py")) as server:
        bundle = run_system(shop, {"pick": True}, model=server.model())
    [request], [row], (listed, answered) = server.requests, bundle.runs, only_trace(bundle).steps
    question = request["messages"][-1]["content"]
    assert question.startswith(ISSUE) and question.endswith(listed.output) and "money.py" in listed.output
    assert [tool["function"]["name"] for tool in request["tools"]] == ["read"]
    assert (listed.step, answered.step) == (1, 2)
    assert [
        row["metrics"][name] for name in ("exact", "model_calls", "evidence_tokens", "billed_tokens")
    ] == [1, 1, count_tokens(listed.output), 110]
    assert not only_trace(bundle).notes("tools")


def test_pick_may_read_once_and_can_be_executed_again(shop):
    with ScriptedServer(call("read", path="shop/tax.py:sales_tax"), answer("shop/tax.py")) as server:
        trace = only_trace(run_system(shop, {"pick": True}, model=server.model()))
    assert [step.tool for step in trace.steps] == ["locate", "read", ""]
    assert "price * rate" in trace.steps[1].output and trace.answer.files == ("shop/tax.py",)
    assert server.requests[1]["tool_choice"] == "none"
    assert "1 run re-executed, 0 diverged" in cli("re-execute", "bundle", "--repos", shop.repos).stdout


@pytest.mark.parametrize("place", ["shop/long.py", "shop/long.py:1-500"])
def test_pick_is_shown_only_the_matching_part_of_a_file_that_it_asks_for(shop, place):
    filler = "".join(f"def filler_{n}():\n    return {n}\n\n\n" for n in range(40))
    commit = shop.repo.commit({"shop/long.py": f"{filler}def round_half_up(amount):\n    return amount\n"})
    write_jsonl(shop.tasks, [row | {"base_commit": commit} for row in shop.rows])
    with ScriptedServer(call("read", path=place), answer("shop/long.py")) as server:
        shown = only_trace(run_system(shop, {"pick": True}, model=server.model())).steps[1].output
    assert "161 def round_half_up" in shown and "def filler_0" not in shown
    assert "The rest defines: filler_0, filler_1" in shown


@pytest.mark.parametrize("policy", [True, "bm25"])
def test_any_model_can_get_the_shortlist_first(shop, policy):
    with ScriptedServer(call("symbols", query="round"), answer("shop/money.py")) as server:
        bundle = run_system(shop, {"tools": ["structured"], "shortlist": policy}, model=server.model())
    steps = only_trace(bundle).steps
    assert [(step.step, step.tool) for step in steps] == [(1, "locate"), (2, "symbols"), (3, "")]
    assert ("%" in steps[0].output) == (policy is True)
    assert "shop/money.py" in [seen.path for seen in steps[0].sightings]


def test_the_control_sees_only_the_issue_and_the_repositorys_name(shop):
    with ScriptedServer(Say("I do not know."), answer("shop/money.py")) as server:
        bundle = run_system(shop, {"control": "no-repository"}, model=server.model())
    first = server.requests[0]
    assert first["messages"][1:] == [{"role": "user", "content": f"Repository: acme/shop\n\n{ISSUE}"}]
    assert "tools" not in first and "money" not in json.dumps(server.requests)
    assert (bundle.runs[0]["metrics"]["exact"], bundle.runs[0]["metrics"]["evidence_tokens"]) == (1, 0)
    assert "0 diverged" in cli("re-execute", "bundle", "--repos", shop.repos).stdout


def test_both_are_named_like_any_system_and_share_the_rounds_model(shop):
    names = ("--incumbent", "no-repository", "--challenger", "pick")
    assert "no model given" in cli("round", *names, *shop.flags, status=2).stderr
    with ScriptedServer(lambda _: answer("shop/money.py")) as server:
        cli(
            "round",
            write_toml("round.toml", model=server.model(), repeats=1),
            *names,
            *shop.flags,
            "--out",
            "out",
        )
    manifest = open_bundle("out").manifest
    assert manifest.systems["no-repository"]["control"] == "no-repository" and manifest.warnings == []
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("systems", "is_own", "is_suggested"),
    [
        (["pick"], False, True),
        (["pick", "no-repository"], False, False),
        (["hubs"], False, False),
        (["pick"], True, False),
    ],
)
def test_the_control_is_suggested_for_models_on_code_that_may_be_public(shop, systems, is_own, is_suggested):
    write_jsonl(shop.tasks, [row | ({"clone": "shop"} if is_own else {}) for row in shop.rows])
    with ScriptedServer() as server:
        file = write_toml("round.toml", model=server.model(), incumbent="bm25", challenger=systems)
        assert ("add no-repository" in cli("round", file, *shop.flags, "--dry-run").stderr) == is_suggested


def test_locate_lets_a_model_choose(shop):
    script = (
        answer("shop/tax.py", "made/up.py", "shop/banner.py"),
        answer("shop/tax.py"),
        answer("made/up.py"),
    )
    with ScriptedServer(*script) as server:
        command = ("locate", ISSUE, "--repo", shop.repo.path, "--model", "m", "--base-url", server.url)
        found = json.loads(cli(*command, "--json").stdout)
        assert [(file["path"], file["reason"]) for file in found["files"]] == [
            ("shop/tax.py", "chosen by m"),
            ("shop/banner.py", "chosen by m"),
        ]
        assert "after 1 call" in cli(*command).stdout
        assert "chose no file of the repository" in cli(*command, status=1).stderr
    assert "money.py" in server.requests[0]["messages"][-1]["content"]
    assert "needs a model" in cli(*command[:4], "--api", "anthropic", status=2).stderr
