import json
import shutil
from pathlib import Path

import pytest

from searchbench.bundles.bundle import open_bundle
from searchbench.core.errors import InputError
from searchbench.core.task import Brief, Source, Task
from searchbench.experiments.changes import with_changes
from searchbench.experiments.tuning.sharing import SweptPolicy
from searchbench.experiments.tuning.space import draw_settings, read_axes
from searchbench.experiments.tuning.splits import split_tasks
from searchbench.experiments.tuning.sweep import SweepSettings
from searchbench.inputs.settings import Table, read_table
from searchbench.policy.spec import find_policy
from searchbench.systems.policy_system import PolicySystem

from support import SHOP_BUGS, SHOP_FILES, cli, index_of, write_files, write_jsonl

# An issue lists the settings that get it right, so each test decides every score.
PARTS = """
from searchbench.policy.parts import Candidate

class Knows:
    def __init__(self, word="none"):
        self.word = word

    def propose(self, query, index):
        with open("asked", "a") as log:
            log.write(self.word + "\\n")
        if self.word == "crash" and "crash" not in query:
            raise ValueError("no")
        return [Candidate("shop/money.py" if self.word in query.split() else "shop/tax.py", 1.0, "knows")]
"""


def prepare(shop, train, validation, transfer):
    issues = [*train, *validation, *transfer]
    rows = [
        {
            **shop.rows[0],
            "instance_id": f"bug-{n}",
            "problem_statement": text,
            "created_at": f"2020-01-{n:02}",
        }
        for n, text in enumerate(issues, 1)
    ]
    write_jsonl(shop.tasks, rows)
    write_files(
        "plans", {"parts.py": PARTS, "mine.toml": 'anchor = { use = "parts.py:Knows", word = "base" }'}
    )
    shares = ("--validation", len(validation) / len(issues), "--transfer", len(transfer) / len(issues))
    return ("tune", "--base", "plans/mine.toml", *shop.flags, *shares)


def tuning(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)["tuning"]


def test_the_choice_obeys_the_gap_rule_ignores_transfer_and_is_ready_to_challenge(shop):
    command = prepare(shop, ["steady overfit", "overfit"], ["steady lucky", "lucky"], ["late overfit lucky"])
    vary = ("--vary", "anchor.word=overfit,lucky,late,steady")
    result = tuning(*command, *vary, "--out", "out", "--save", "deep/er/best.toml")
    found = {
        each["values"].get("anchor.word"): (each["train"], each["validation"], bool(each["rejected"]))
        for each in result["settings"]
    }
    assert found == {
        "steady": (0.5, 0.5, False),
        None: (0, 0, False),
        "late": (0, 0, False),
        "lucky": (0, 1, True),
        "overfit": (1, 0, True),
    }
    sweep, transfer = open_bundle("out"), open_bundle(result["transfer"]["bundle"])
    assert (sweep.manifest.kind, result["chosen"]) == ("sweep", "setting-4")
    assert (list(transfer.tasks), "bug-5" in sweep.tasks) == (["bug-5"], False)
    assert "../../plans/parts.py:Knows" in Path("deep/er/best.toml").read_text()
    cli("round", *shop.flags, "--incumbent", "bm25", "--challenger", "deep/er/best.toml", "--out", "next")
    assert open_bundle("next").manifest.systems["best"] == sweep.manifest.systems["setting-4"]
    cli("verify", "out")


@pytest.mark.parametrize(("hits", "chosen"), [(9, "setting-1"), (8, "base")])
def test_a_gap_of_ten_percent_passes_and_more_does_not(shop, hits, chosen):
    command = prepare(shop, ["new"] * hits + ["hard"] * (10 - hits), ["new"], ["new"])
    assert tuning(*command, "--vary", "anchor.word=new")["chosen"] == chosen


def test_a_steady_setting_does_not_displace_a_better_base_and_no_file_is_overwritten(shop):
    command = (*prepare(shop, ["other"], ["base"], ["base"]), "--vary", "anchor.word=never")
    Path("tuned.toml").write_text("mine")
    assert "No setting that passed is better than the base" in cli(*command).stdout
    assert read_table(Path("tuned-2.toml")).values["anchor"][0]["word"] == "base"
    assert "exists and is kept" in cli(*command, "--save", "tuned.toml", status=2).stderr
    assert Path("tuned.toml").read_text() == "mine"


def test_a_better_train_score_breaks_no_tie(shop):
    command = prepare(shop, ["base fitted", "fitted"], ["base fitted"], ["base"])
    result = tuning(*command, "--vary", "anchor.word=fitted", "--max-gap", "inf")
    assert [(each["train"], each["validation"]) for each in result["settings"]] == [(0.5, 1), (1, 1)]
    assert result["chosen"] == "base"


@pytest.mark.parametrize(
    ("text", "verdict", "advice"),
    [
        ("base", "reject", "Do not use it"),
        ("neither", "hold", "on more tasks"),
        ("new", "promote", "so use it"),
    ],
)
def test_only_a_file_that_transfer_promotes_is_recommended(shop, text, verdict, advice):
    command = prepare(shop, ["new 1"], ["new 2"], [f"{text} case {number}" for number in range(8)])
    assert advice in " ".join(cli(*command, "--vary", "anchor.word=new").stdout.partition("Wrote")[2].split())
    assert read_table(Path("tuned.toml")).values["description"].endswith(f"({verdict} on transfer)")


def test_a_setting_cannot_win_by_failing(shop):
    command = prepare(shop, ["crash", "x"], ["crash", "x"], ["x"])
    result = tuning(*command, "--vary", "anchor.word=crash")
    assert (result["chosen"], result["settings"][1]["rejected"]) == ("base", "too many failed runs")


def test_nothing_is_chosen_while_a_repository_is_missing(shop):
    command = prepare(shop, ["a"], ["a"], ["a"])
    shop.repos.write_text('"acme/shop" = "gone"')
    assert "no setting is chosen" in cli(*command, "--vary", "anchor.word=a", status=1).stderr
    assert not Path("tuned.toml").exists()


def test_an_anchor_is_asked_once_a_task_and_a_resumed_sweep_repeats_nothing(shop):
    command = (*prepare(shop, ["a"], ["a"], ["a"]), "--out", "out", "--vary", "anchor.word=base,a")
    command += ("--vary", "stopping.steps=1,2", "--vary", "lookahead=none,best-first")
    first = tuning(*command)
    assert sorted(Path("asked").read_text().split()) == ["a"] * 3 + ["base"] * 3
    shutil.rmtree("out-transfer")
    Path("tuned.toml").unlink()
    assert tuning(*command, "--resume") == first
    assert len(Path("asked").read_text().split()) == 8


@pytest.mark.parametrize("base", ["default", "lexical-anchor"])
def test_shared_work_gives_the_traces_that_each_setting_gives_alone(base):
    vary = (
        "anchor.named.weight=0.2,2",
        'lookahead="none","breadth-first","best-first"',
        "budget=60,20000",
        'stopping={use="fixed-steps",steps=2},"score-margin",{use="fixed-steps",steps=50},{use="fixed-steps",steps=1}',
    )
    policy = find_policy(base, Table({}))
    drawn = draw_settings(read_axes(Table({}), vary), policy, None, 0)
    index, seen = index_of(SHOP_FILES), set()
    for issue, _, _ in SHOP_BUGS.values():
        for changed in (with_changes(policy, changes) for changes in drawn):
            shared, alone = (
                list(kind(changed).run(Brief("a", issue), index)) for kind in (SweptPolicy, PolicySystem)
            )
            assert shared == alone
            seen.add(repr(alone))
    assert len(drawn) == 48
    assert len(seen) > 15


def test_a_random_search_is_seeded_distinct_and_of_each_parameters_type():
    def drawn(seed, *vary, trials=30):
        axes = read_axes(Table({}), vary)
        settings = draw_settings(axes, find_policy("bm25", Table({})), trials, seed)
        return [tuple(change.value for change in changes) for changes in settings]

    vary = ("anchor.weight=0..2", "stopping.steps=1..3")
    weights, steps = zip(*drawn(0, *vary), strict=True)
    assert drawn(0, *vary) == drawn(0, *vary) != drawn(1, *vary)
    assert set(steps) == {1, 2, 3}
    assert len(set(weights)) == 30
    assert all(0 <= weight <= 2 for weight in weights)
    assert sorted(drawn(0, "stopping.steps=1..3")) == [(1,), (2,), (3,)]
    assert len(set(drawn(0, "budget=1,2,3", "frontier=1,2,3", trials=8))) == 8


def tasks_in(**sizes):
    return [Task(f"{repo}{n}", sources=(Source(repo),)) for repo, size in sizes.items() for n in range(size)]


def repositories(splits):
    return [
        sorted({task.repo for task in part}) for part in (splits.train, splits.validation, splits.transfer)
    ]


def test_a_split_by_repository_keeps_each_whole_and_none_empty():
    assert repositories(split_tasks(tasks_in(a=40, b=20, c=20, d=20), SweepSettings())) == [
        ["a", "b"],
        ["c"],
        ["d"],
    ]
    assert repositories(split_tasks(tasks_in(a=3, b=3, c=3), SweepSettings())) == [["a"], ["b"], ["c"]]
    named = SweepSettings(transfer=["a"])
    assert repositories(split_tasks(tasks_in(a=40, b=20, c=5), named)) == [["b"], ["c"], ["a"]]


def test_a_split_by_time_reads_zones_and_keeps_a_moment_together():
    times = ["2020-01-01", "2020-01-02T00:00:00Z", "2020-01-02T01:00:00+01:00", "2020-01-01T23:00:00-05:00"]
    splits = split_tasks([Task(str(n), created_at=time) for n, time in enumerate(times)], SweepSettings())
    ids = [[task.instance_id for task in part] for part in (splits.train, splits.validation, splits.transfer)]
    assert ids == [["0"], ["1", "2"], ["3"]]
    with pytest.raises(InputError, match="a0: a split by time needs created_at"):
        split_tasks(tasks_in(a=5), SweepSettings())
    with pytest.raises(InputError, match="leave none for transfer"):
        split_tasks(tasks_in(a=5, b=5), SweepSettings(split="repository"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "nothing to tune"),
        ("[space]\nbudget = 5", "tune.toml:2: budget needs a list of values"),
        ("[space]\nbudget = [5, 0]", "tune.toml:2: budget must be above 0"),
        ("[space]\nbudget = { min = 5, max = 9 }", "tune.toml:2: budget is a range"),
        ("trials = 3\n[space]\nbudget = { min = 9, max = 5 }", "tune.toml:3: budget: min must be below max"),
        ("trials = 9999\n[space]\nbudget = { min = 1, max = 5 }", "over the limit of 2,000"),
        ("\nmetric = 'exct'\n[space]\nbudget = [5]", "tune.toml:2: scorer default: unknown metric 'exct'"),
        ("base = 'bm25'\nfit = true", "tune.toml:2: fit needs the anchor `ranker`"),
        ("validation = 0.5\ntransfer = 0.5\n[space]\nbudget = [5]", "tune.toml:2: validation and transfer"),
    ],
)
def test_a_bad_sweep_names_its_line_and_runs_nothing(shop, text, message):
    prepare(shop, ["a"], ["a"], ["a"])
    Path("tune.toml").write_text(text)
    assert message in cli("tune", "tune.toml", *shop.flags, status=2).stderr
    assert not Path("artifacts").exists()


def test_fitting_learns_from_train_alone_and_its_weights_reach_both_parts(shop):
    def fitted(name, golds):
        rows = [
            {**shop.rows[2], "instance_id": f"bug-{n}", "gold_files": [gold], "created_at": f"2020-01-0{n}"}
            for n, gold in enumerate(golds, 1)
        ]
        write_jsonl(shop.tasks, rows)
        cli("tune", "--fit", *shop.flags, "--save", f"{name}.toml", "--out", name)
        return Path(f"{name}.weights.json").read_bytes()

    money, cart = "shop/money.py", "shop/cart.py"
    first = fitted("first", [money, money, money])
    assert fitted("other-held-out", [money, cart, cart]) == first
    assert fitted("other-train", [cart, money, money]) != first
    base, tuned = open_bundle("first").manifest.systems.values()
    assert tuned["anchor"][0]["weights"] == tuned["lookahead"]["weights"] == "first.weights.json"
    assert "weights" not in base["anchor"][0]


def test_the_weights_inside_the_memory_anchor_can_be_varied():
    Path("memory.sqlite").touch()
    anchors = ["lexical", {"use": "memory", "store": "memory.sqlite"}]
    base = find_policy({"anchor": anchors}, Table({}))
    axes = read_axes(Table({}), ("anchor.memory.weight=0.5", "anchor.recency=0,2"))
    found = [with_changes(base, changes).anchors[1] for changes in draw_settings(axes, base, None, 0)]
    assert [(weight, part.arguments["recency"]) for part, weight in found] == [(0.5, 0), (0.5, 2)]
