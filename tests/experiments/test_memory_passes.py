import json
from pathlib import Path

from searchbench.bundles.bundle import open_bundle
from searchbench.inputs.settings import Table
from searchbench.policy.memory.store import read_lessons
from searchbench.policy.spec import find_policy

from support import cli, write_jsonl

POLICY = 'anchor = ["hubs", { use = "memory", store = "unused.sqlite", weight = 5 }]\n'


def test_three_passes_learn_only_from_the_past(shop):
    """The issues share no word with the code, so only memory can lead to the lone banner file."""

    def task(name, base, issue):
        fields = {"problem_statement": issue, "gold_files": ["shop/banner.py"], "base_commit": base}
        return {"instance_id": name, "repo": "acme/shop", **fields}

    old, new = "Fix zebras that vanish at noon", "Fix walruses that hum in winter"
    first = shop.repo.commit({"shop/banner.py": "a = 1\n"}, old)
    second = shop.repo.commit({"shop/banner.py": "a = 2\n"}, new)
    rows = [
        task("second", second, f"{new} again"),
        task("first", first, new),
        task("twin", first, f"{new} too"),
    ]
    write_jsonl(shop.tasks, [*rows, task("seen before", first, old), task("backport", second, new)])
    Path("policy.toml").write_text(POLICY)
    result = json.loads(
        cli("memory", "passes", *shop.flags, "--policy", "policy.toml", "--out", "out", "--json").stdout
    )

    bundle = open_bundle("out")
    assert list(bundle.tasks) == ["first", "twin", "seen before", "second"]
    hits = {(row["system"], row["instance_id"]) for row in bundle.runs if row["metrics"]["exact"]}
    assert hits == {("filling", "second"), ("pre-seeded", "second"), ("pre-seeded", "seen before")}
    memory = result["memory"]
    assert memory["reuse"]["filling"] == {"runs": 4, "reused": 1, "reused_gold": 1, "rate": 0.25}
    means = {"no-memory": 0, "filling": 0.25, "pre-seeded": 0.5}
    assert (memory["curve"], memory["seed_lessons"]) == (
        [{"earlier_tasks": "0-4", "tasks": 4, "means": means}],
        1,
    )
    assert len(read_lessons(Path("out/memory/filling.sqlite"))) == 4
    cli("verify", "out")

    scores = bundle.read("runs.jsonl")
    for lost in ("SHA256SUMS", "memory/filling.sqlite", "traces/filling/second.0.jsonl"):
        Path("out", lost).unlink()
    text = cli("memory", "passes", *shop.flags, "--policy", "policy.toml", "--out", "out", "--resume").stdout
    assert bundle.read("runs.jsonl") == scores
    assert "1 task left out for repeating" in text
    assert "Reuse, filling: 1 of 4 runs (25%)" in text


def test_a_task_with_no_commit_has_no_date_and_is_refused(shop):
    write_jsonl(shop.tasks, [{"instance_id": "loose", "folder": "shop", "gold_files": ["shop/tax.py"]}])
    assert "loose has no base commit" in cli("memory", "passes", *shop.flags, status=2).stderr


def test_a_plug_in_that_cannot_be_built_stops_the_passes_before_any_run(shop):
    Path("mine.py").write_text("import nowhere\nclass Mine: ...\n")
    Path("policy.toml").write_text('anchor = ["mine.py:Mine"]\n')
    said = cli("memory", "passes", "--policy", "policy.toml", *shop.flags, status=2).stderr
    assert "cannot be built" in said and not Path("artifacts").exists()


def test_tune_sets_memory_weights(shop):
    rows = []
    for number in range(10):
        base = shop.repo.commit({"shop/banner.py": f"a = {number}\n"})
        fields = {"problem_statement": "Zebras vanish at noon", "gold_files": ["shop/banner.py"]}
        when = {"base_commit": base, "created_at": f"201{number}-01-01"}
        rows.append({"instance_id": f"t{number}", "repo": "acme/shop", **fields, **when})
    write_jsonl(shop.tasks, rows)
    cli("memory", "learn", "--tasks", shop.tasks, "--repos", shop.repos)
    Path("policy.toml").write_text(POLICY.replace('unused.sqlite"', 'memory.sqlite", min_similarity = 3'))
    space = ("--vary", "anchor.memory.min_similarity=2.0,0.5", "--max-gap", 0.5)
    cli("tune", *shop.flags, "--base", "policy.toml", *space)
    assert find_policy("tuned.toml", Table({})).anchors[1][0].arguments["min_similarity"] == 0.5
