import random
from statistics import fmean

import networkx
import numpy as np
import pytest

from searchbench.core.graph import FileGraph
from searchbench.scoring.distance import Distances


def graph_of(size, pairs, tests=()):
    edges = np.array([(a, b, 0, 1) for a, b in pairs], dtype=np.int64).reshape(-1, 4)
    classes = tuple("test" if number in tests else "source" for number in range(size))
    return FileGraph.from_bytes(FileGraph(tuple(map(str, range(size))), classes, edges).to_bytes())


@pytest.mark.parametrize("seed", range(40))
def test_hops_chance_and_routes_agree_with_networkx(seed):
    draw = random.Random(seed)
    size = draw.randint(5, 60)
    pairs = [draw.sample(range(size), 2) for _ in range(draw.randint(0, size * 2))]
    tests, gold = set(draw.sample(range(size), 2)), set(draw.sample(range(size), draw.randint(1, 2)))
    oracle = networkx.empty_graph(size)
    oracle.add_edges_from(pairs)
    expected = networkx.multi_source_dijkstra_path_length(oracle, gold)
    graph = graph_of(size, pairs, tests)
    distances = Distances(graph, frozenset(map(str, gold)))
    for number in range(size):
        assert distances.hop(str(number)) == min(expected.get(number, 12), 12)
        route = graph.route(str(number), distances.gold)
        assert (route and len(route) - 1) == expected.get(number)
    others = set(range(size)) - tests - gold
    assert distances.chance_hop == pytest.approx(fmean(min(expected.get(n, 12), 12) for n in others))
    shares = [distances.proximity(str(number)) for number in others]
    if others & expected.keys():
        assert fmean(shares) == pytest.approx(0.5)
    else:
        assert set(shares) == {None}


def test_far_unreachable_and_absent_all_count_as_12_but_stay_distinct():
    distances = Distances(graph_of(16, [(n, n + 1) for n in range(14)]), frozenset("0"))
    files = ("14", "15", "nowhere")
    assert [distances.hop(file) for file in files] == [12, 12, 12]
    assert [distances.state(file) for file in files] == ["reachable", "unreachable", "not in the snapshot"]
    assert (distances.proximity("0"), distances.proximity("nowhere")) == (1, 0)


def test_two_hops_through_a_hub_are_farther_than_two_hops_beside_it():
    spokes = [(1, number) for number in range(5, 40)]
    distances = Distances(graph_of(40, [(0, 1), (0, 2), (2, 3), (2, 4), *spokes]), frozenset("0"))
    assert distances.hop("3") == distances.hop("5") == 2
    assert distances.proximity("3") > distances.proximity("5")
    assert distances.is_near("3") and not distances.is_near("5") and not distances.is_near("nowhere")
