from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from searchbench import locate
from searchbench.core.errors import InputError
from searchbench.policy.ranker.model import Model
from searchbench.policy.ranker.training import Example, train
from searchbench.policy.ranker.weights import SHIPPED, read_weights
from searchbench.policy.signals.gather import gather
from searchbench.rounds.fitting import fit_ranker
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.loading import load_tasks

from support import SHOP_FILES, Shop, index_of, write_files


def test_training_recovers_the_model_that_drew_the_examples():
    random, truth = np.random.default_rng(0), Model({"useful": (2.0, 1.0), "is.odd": (-1.0,)})
    examples = []
    for _ in range(1500):
        table = {name: random.random(6) ** 2 for name in ("useful", "noise", "is.odd")}
        examples.append(Example(table, np.arange(6) == random.choice(6, p=truth.probabilities(table))))
    fitted = train(examples, Model({}), pull=0.1)
    gaps = [fitted.probabilities(each.table) - truth.probabilities(each.table) for each in examples[:100]]
    assert np.abs(gaps).mean() < 0.015
    assert fitted.weights["is.odd"][0] == pytest.approx(-1, abs=0.25)


def test_evidence_never_counts_against_a_file():
    misleading = Example({"text": np.array([1.0, 0.0])}, np.array([False, True]))
    assert train([misleading] * 50, Model({})).weights == {}


def test_fitting_moves_towards_the_users_tasks(tmp_path):
    shop = Shop(tmp_path)
    vague = next(task for task in load_tasks(shop.tasks) if task.instance_id == "vague")
    weights = fit_ranker([vague] * 30, Repositories.from_file(shop.repos))
    write_files(
        ".", {"w.json": weights.to_json(), "p.toml": 'anchor = { use = "ranker", weights = "w.json" }'}
    )
    before, after = (
        {
            f.path: f.probability
            for f in locate(vague.problem_statement, shop.repo.path, rev=shop.base, policy=p).files
        }
        for p in ("default", "p.toml")
    )
    assert after["shop/money.py"] > 2 * before["shop/money.py"]
    assert read_weights(Path("w.json")) == weights


def test_workers_do_not_change_the_weights(tmp_path):
    shop = Shop(tmp_path)
    tasks, repositories = load_tasks(shop.tasks), Repositories.from_file(shop.repos)
    assert fit_ranker(tasks, repositories, workers=2) == fit_ranker(tasks, repositories) != read_weights()


def test_tasks_with_no_gold_source_are_refused(tmp_path):
    shop = Shop(tmp_path)
    tasks = [replace(task, gold_files=("README.md",)) for task in load_tasks(shop.tasks)]
    with pytest.raises(InputError, match="nothing to fit"):
        fit_ranker(tasks, Repositories.from_file(shop.repos))


def test_every_shipped_weight_belongs_to_a_signal():
    weights, gathered = read_weights(), gather("Cart", index_of(SHOP_FILES))
    assert weights.to_json() == SHIPPED.read_bytes()
    assert {*weights.files.weights, *weights.files_without_history.weights} <= gathered.table.keys()
    assert weights.windows.weights.keys() <= gathered.windows(gathered.shortlist[0]).table.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"format": 1,\n}', r"w\.json:3: not valid JSON"),
        ("[]", r"w\.json:1: not ranker weights"),
        ('{"format": 1}', r"w\.json:1: files must be an object"),
        (
            '{"format": 1, "files": {\n"text.whole": [1, NaN]}}',
            r"w\.json:2: text\.whole in files must be a list of 2",
        ),
    ],
)
def test_bad_weights_name_their_line(text, message):
    with pytest.raises(InputError, match=message):
        read_weights(write_files(".", {"w.json": text}) / "w.json")
