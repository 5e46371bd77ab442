from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from searchbench import locate
from searchbench.core.errors import InputError
from searchbench.experiments.fitting import fit_ranker
from searchbench.policy.ranker.model import SoftmaxModel
from searchbench.policy.ranker.signals.gather import gather
from searchbench.policy.ranker.training import Example, refine, train
from searchbench.policy.ranker.weights import SHIPPED, read_weights
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.loading import load_tasks

from support import SHOP_FILES, Shop, index_of, write_files


def drawn_from(truth, count):
    random, examples = np.random.default_rng(0), []
    for _ in range(count):
        table = {name: random.random(6) ** 2 for name in ("useful", "noise", "is.odd")}
        examples.append(Example(table, np.arange(6) == random.choice(6, p=truth.probabilities(table))))
    return examples


def gap(one, other, examples):
    return np.abs(
        [one.probabilities(each.table) - other.probabilities(each.table) for each in examples]
    ).mean()


def test_training_recovers_the_model_that_drew_the_examples():
    truth = SoftmaxModel({"useful": (2.0,), "is.odd": (-1.0,)})
    examples = drawn_from(truth, 1500)
    fitted = train(examples, units=0, members=1, pull=0.1)
    assert {name: row[0] for name, row in fitted.signals.items()} == pytest.approx(
        {"useful": 2, "is.odd": -1, "noise": 0}, abs=0.25
    )


def test_the_hidden_layer_learns_what_a_sum_cannot():
    prefers_the_middle = SoftmaxModel({"is.odd": (0, 6, 6)}, bias=(1, -1), output=(2, -2))
    examples = drawn_from(prefers_the_middle, 1500)
    linear, hidden = (train(examples, units=units, members=2, pull=0.1) for units in (0, 3))
    assert (
        gap(hidden, prefers_the_middle, examples[:100]) < gap(linear, prefers_the_middle, examples[:100]) / 2
    )


def test_refining_against_a_strong_pull_leaves_the_model_as_it_was():
    model = SoftmaxModel({"useful": (1, 2), "is.odd": (0, -1)}, bias=(-2,), output=(3,))
    examples = drawn_from(SoftmaxModel({"noise": (5,)}), 50)
    assert gap(refine(examples, model, 1e6), model, examples) < 0.001
    assert gap(refine(examples, model, 1), model, examples) > 0.05


def test_a_direct_weight_never_counts_evidence_against_a_file():
    misleading = Example({"text": np.array([1.0, 0.0])}, np.array([False, True]))
    assert train([misleading] * 50, units=0, members=1).signals == {"text": (0,)}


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


def test_terminal_colours_change_a_fit_no_more_than_a_search(tmp_path):
    shop = Shop(tmp_path)
    plain, repositories = load_tasks(shop.tasks), Repositories.from_file(shop.repos)
    coloured = [replace(t, problem_statement=t.problem_statement.replace(" ", " \x1b[31m")) for t in plain]
    assert fit_ranker(coloured, repositories) == fit_ranker(plain, repositories)


def test_the_shipped_weights_were_fitted_to_todays_signals():
    weights, gathered = read_weights(), gather("Cart", index_of(SHOP_FILES))
    assert weights.to_json() == SHIPPED.read_bytes()
    assert (
        weights.files.signals.keys() == weights.files_without_history.signals.keys() == gathered.table.keys()
    )
    assert weights.windows.signals.keys() == gathered.windows(gathered.pool[0]).table.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"format": 1,\n}', r"w\.json:3: not valid JSON"),
        ("[]", r"w\.json:1: not ranker weights"),
        ('{"format": 1}', r"w\.json:1: files must be an object"),
        (
            '{"format": 1, "files": {"bias": [0], "output": [1],\n"text.whole": [1, NaN]}}',
            r"w\.json:2: text\.whole in files must be a list of 2",
        ),
    ],
)
def test_bad_weights_name_their_line(text, message):
    with pytest.raises(InputError, match=message):
        read_weights(write_files(".", {"w.json": text}) / "w.json")
