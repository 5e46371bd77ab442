import json
from itertools import combinations

import networkx

from support import SHOP_FILES, cli, write_files


def graph(*arguments, status=0):
    return cli("graph", *arguments, "--repo", write_files("shop", SHOP_FILES), status=status)


def test_hop_shows_each_edge_with_its_file_and_line():
    assert graph("hop", "shop/money.py", "shop/cart.py").stdout.splitlines() == [
        "hop 2",
        "  shop/tax.py:1 imports shop/money.py",
        "  shop/cart.py:1 imports shop/tax.py",
    ]
    assert graph("hop", "shop/money.py", "shop/banner.py").stdout == "unreachable\n"
    assert "shop/money.py" in graph("hop", "shop/mony.py", "shop/cart.py", status=2).stderr


def test_hop_agrees_with_networkx_on_the_export():
    exported = networkx.node_link_graph(json.loads(graph("export").stdout), edges="edges")
    assert set(exported) == set(SHOP_FILES)
    lengths = dict(networkx.all_pairs_shortest_path_length(exported.to_undirected()))
    for a, b in combinations(SHOP_FILES, 2):
        assert json.loads(graph("hop", a, b, "--json").stdout)["hop"] == lengths[a].get(b)


def test_export_with_definitions():
    exported = networkx.node_link_graph(json.loads(graph("export", "--definitions").stdout), edges="edges")
    total = "shop/cart.py:Cart.total"
    assert exported.nodes[total] == {"kind": "function", "file": "shop/cart.py", "start": 8, "end": 9}
    assert exported["shop/cart.py:Cart"][total][0] == {"kind": "contains", "line": 8}
    assert exported[total]["shop/tax.py:sales_tax"][0] == {"kind": "calls", "line": 9}


def test_stats_count_by_language():
    write_files("shop", {"shop/run.py": "import os\n", "logo.png": b"\0"})
    assert json.loads(graph("stats", "--json").stdout)["languages"] == [
        {
            "language": "python",
            "files": 8,
            "parsed": 8,
            "definitions": 8,
            "imports": 6,
            "linked_imports": 5,
            "source_files": 7,
            "source_files_with_no_edge": 2,
        }
    ]
    lines = graph("stats").stdout.splitlines()
    assert ["python", "8", "8", "8", "6", "5", "7", "2"] in [line.split() for line in lines]
    assert lines[-2:] == ["Skipped (1)", "  logo.png: binary"]


def test_an_empty_folder_has_an_empty_graph(tmp_path):
    (tmp_path / "empty").mkdir()
    assert cli("graph", "stats", "--repo", "empty").stdout.startswith("Text files: 0.")
    assert json.loads(cli("graph", "export", "--repo", "empty").stdout)["nodes"] == []
