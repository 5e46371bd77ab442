import json

import pytest

from searchbench.mining.audit import strength

from support import cli, write_jsonl


def check(shop, *flags, status):
    return json.loads(
        cli("tasks", "check", shop.tasks, "--repos", shop.repos, "--json", *flags, status=status).stdout
    )


def names(findings):
    return {check: list(tasks) for check, tasks in findings.items()}


def test_a_sound_set_passes_with_its_leaks_named(shop):
    report = check(shop, status=0)
    assert (report["usable"], report["errors"], report["dispersion"]) == (3, {}, {"one file": 3})
    assert names(report["warnings"]) == {"names-symbol": ["rounding", "weight"], "same-fix": ["vague"]}
    assert "3 usable tasks: enough for a smoke test" in cli("tasks", "check", shop.tasks, "--no-graph").stdout


def test_each_fault_is_found(shop):
    late = shop.repo.commit({"shop/money.py": "\n"}, "Fix totals that are a cent low")
    faults = {
        "sound": {"problem_statement": "It fails"},
        "twin": {"problem_statement": "it  FAILS"},
        "lost": {"base_commit": "0" * 40},
        "gone": {"gold_files": ["shop/Money.py"]},
        "tests": {"gold_files": ["tests/test_cart.py"]},
        "partly": {"gold_files": ["shop/money.py", "shop/none.py"]},
        "silent": {"problem_statement": " "},
        "moving": {"base_commit": "main"},
        "late": {"base_commit": late, "problem_statement": "Fix totals that are a cent low"},
        "spoiler": {"problem_statement": "Try:\ndiff --git a/shop/money.py b/shop/money.py"},
    }
    sound = {**shop.rows[0], "gold_hunks": {}}
    write_jsonl(
        shop.tasks, [{**sound, "instance_id": n, "problem_statement": n, **f} for n, f in faults.items()]
    )
    report = check(shop, status=1)
    assert names(report["errors"]) == {
        "missing-snapshot": ["lost"],
        "no-gold": ["gone", "tests"],
        "no-statement": ["silent"],
        "duplicate": ["twin"],
    }
    assert names(report["warnings"]) == {
        "missing-gold": ["partly"],
        "unpinned": ["moving"],
        "fix-in-history": ["late"],
        "holds-patch": ["spoiler"],
        "names-file": ["spoiler"],
    }
    assert report["usable"] == 5


def test_overlap_between_splits_is_found_under_another_id(shop):
    write_jsonl("train.jsonl", [{**shop.rows[1], "instance_id": "renamed"}])
    report = check(shop, "--against", "train.jsonl", "--no-graph", status=1)
    assert report["errors"] == {"overlap": {"weight": "renamed of train.jsonl"}}
    assert list(report["warnings"]["shared-repository"]) == ["rounding", "vague"]


@pytest.mark.parametrize(
    ("tasks", "purpose", "gain"),
    [
        (39, "a smoke test", 0.246),
        (40, "a pilot", 0.242),
        (80, "a stable estimate", 0.171),
        (200, "a deployment claim", 0.108),
    ],
)
def test_what_so_many_tasks_can_show(tasks, purpose, gain):
    assert strength(tasks) == {"enough_for": purpose, "detectable_gain": gain}
