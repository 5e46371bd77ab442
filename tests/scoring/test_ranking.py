import random

import ir_measures
import pytest
from ir_measures import AP, RR, P, R, Success, nDCG

from searchbench.scoring.ranking import Ranking

ORACLES = {
    "precision": P,
    "recall": R,
    "ndcg": nDCG,
    "average_precision": AP,
    "reciprocal_rank": RR,
    "hit": Success,
}


@pytest.mark.parametrize("k", [1, 3, 10])
@pytest.mark.parametrize("name", ORACLES)
def test_agrees_with_ir_measures(name, k):
    chance, files = random.Random(k), [f"f{n}.py" for n in range(15)]
    qrels, ranked = {}, {}
    for task in map(str, range(200)):
        qrels[task] = {file: chance.randint(1, 3) for file in chance.sample(files, chance.randint(1, 6))}
        ranked[task] = chance.sample(files, chance.randint(1, 15))
    run = {task: {file: 100.0 - at for at, file in enumerate(own)} for task, own in ranked.items()}
    expected = {each.query_id: each.value for each in ir_measures.iter_calc([ORACLES[name] @ k], qrels, run)}
    ours = {task: getattr(Ranking.of(ranked[task], qrels[task], False), name)(k) for task in qrels}
    assert ours == pytest.approx(expected)
    assert len(set(ours.values())) > 1


def test_accuracy_needs_all_that_fits_so_it_can_fall():
    ranking = Ranking.of(["a", "x", "y", "b"], {"a": 1, "b": 1}, False)
    assert [ranking.accuracy(k) for k in (1, 2, 3, 4)] == [1, 0, 0, 1]


def test_any_one_file_is_a_full_answer():
    ranking = Ranking.of(["b", "x"], {"a": 1, "b": 1, "c": 1}, True)
    assert ranking.accuracy(5) == ranking.recall(5) == ranking.average_precision(5) == ranking.ndcg(5) == 1


@pytest.mark.parametrize("name", [*ORACLES, "accuracy", "f1"])
def test_an_empty_ranking_scores_zero(name):
    assert getattr(Ranking.of([], {"a": 1}, False), name)(5) == 0
