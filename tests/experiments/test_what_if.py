import json
from pathlib import Path

import pytest

from searchbench.api.bundles import publish
from searchbench.bundles.bundle import open_bundle
from searchbench.bundles.manifest import Manifest
from searchbench.bundles.writer import BundleWriter
from searchbench.core.task import Task
from searchbench.core.trace import Answer, Sighting, Step, Trace, Usage
from searchbench.scoring.scorer import load_scorer

from support import cli

# Each step opens a file, shows 10 tokens and bills 100. A `!` marks an edit.
SEARCHES = {
    "early": (["gold.py", "tests/test_a.py", "a.py", "gold.py", "gold.py!", "a.py"], "gold.py"),
    "late": (["a.py", "b.py", "c.py", "gold.py"], "gold.py"),
    "distracted": (["gold.py", "a.py", "b.py"], "gold.py"),
    "left": (["a.py", "gold.py", "b.py"], "b.py"),
    "short": (["a.py", "gold.py"], "gold.py"),
    "answer-only": ([], "gold.py"),
}


def write_bundle(searches):
    scorer = load_scorer("default")
    with BundleWriter(Path("agent")) as writer:
        for name, (opened, named) in searches.items():
            seen = [Sighting(file.rstrip("!"), "opened", edited=file.endswith("!")) for file in opened]
            steps = [Step(n, "read", {}, "", 10, Usage(100), (each,)) for n, each in enumerate(seen, 1)]
            writer.add_trace(Trace(name, "agent", 0, (*steps, Answer((named,)))))
        tasks = [Task(name, gold_files=("gold.py",)) for name in searches]
        writer.describe(Manifest("import", "tasks", {"agent": {}}, scorer.describe()), tasks)
        publish(writer, scorer)


def what_if(bundle, *arguments):
    (system,) = json.loads(cli("what-if", bundle, *arguments, "--json").stdout)["systems"].values()
    return system


def test_tokens_saved_against_hits_lost():
    write_bundle(SEARCHES)
    system = what_if("agent", "--stop", "fixed-steps,steps=2", "--stop", "token-budget,tokens=20")
    assert (system["runs"], system["runs_without_steps"], system["hits"]) == (5, 1, 4)
    assert system["search_tokens"] == {"evidence": 160, "billed": 1600}
    rule, same_in_tokens = system["rules"].values()
    assert rule == same_in_tokens
    assert rule["saved"] == {
        "evidence": {"tokens": 60, "share": 0.375},
        "billed": {"tokens": 600, "share": 0.375},
    }
    assert [(run["instance_id"], run["first_file"]) for run in rule["lost"]] == [
        ("late", "b.py"),
        ("distracted", "a.py"),
    ]
    assert [rule[name] for name in ("runs_cut", "hits", "hits_gained", "hits_lost_with_hindsight")] == [
        4,
        3,
        1,
        1,
    ]
    assert [system["most_saved"][kind]["evidence"]["tokens"] for kind in ("on_hits", "on_misses")] == [50, 20]
    assert "at most 44% of evidence tokens" in cli("what-if", "agent").stdout


def test_a_cut_policy_run_is_the_run_that_the_rule_would_have_made(shop):
    policy = 'anchor = "lexical"\nstopping = {}\n'
    Path("long.toml").write_text(policy.format('{ use = "fixed-steps", steps = 9 }'))
    Path("short.toml").write_text(policy.format('{ use = "score-margin", margin = 0.2 }'))
    for name in ("long", "short"):
        cli("run", "--system", f"{name}.toml", *shop.flags, "--out", name)
    long, short = (open_bundle(name).summary["systems"][name] for name in ("long", "short"))
    (rule,) = what_if("long", "--policy", "short.toml")["rules"].values()
    assert rule["saved"]["evidence"]["tokens"] == long["totals"]["tokens"] - short["totals"]["tokens"] > 0
    assert rule["hits"] == round(short["metrics"]["exact"] * 3)
    assert rule["saved"]["billed"] is None


def test_a_rule_of_the_users_own():
    write_bundle(SEARCHES)
    Path("rules.py").write_text(
        "class Opened:\n"
        "    def __init__(self, name):\n        self.name = name\n"
        "    def reason_to_stop(self, progress):\n"
        "        return 'seen' if progress.opened[-1].path == self.name else None\n"
    )
    (rule,) = what_if("agent", "--stop", "rules.py:Opened,name=b.py")["rules"].values()
    assert (rule["runs_cut"], rule["saved"]["evidence"]["tokens"]) == (1, 20)
    assert "failed on early" in cli("what-if", "agent", "--stop", "rules.py:Opened", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--stop", "token-budgt"), "Did you mean 'token-budget'"),
        (("--stop", "token-budget,4000"), "expected NAME,ARGUMENT=VALUE"),
        (("--stop", "token-budget,tokens=many"), "must be a whole number"),
        (("--system", "agnt"), "Did you mean 'agent'"),
        ((), "nothing to cut"),
    ],
)
def test_refusals(arguments, message):
    write_bundle({"answer-only": SEARCHES["answer-only"]})
    assert message in cli("what-if", "agent", *arguments, status=2).stderr
