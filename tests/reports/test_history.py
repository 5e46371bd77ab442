import json
from pathlib import Path

import pytest

from support import cli


@pytest.fixture
def nights(shop):
    """One system that gets worse: night2 finds two fixes, and night10 none."""
    for name, base in (("night2", "lexical-anchor"), ("night10", "hubs")):
        Path("ours.toml").write_text(f'extends = "{base}"')
        cli("run", *shop.flags, "--system", "ours.toml", "--out", f"nights/{name}")


def test_history_lists_and_plots_in_natural_order(nights):
    listed = json.loads(cli("history", "nights", "--json", "--svg", "plot.svg").stdout)
    assert listed["bundles"] == ["night2", "night10"]
    assert listed["metrics"]["exact"]["ours"] == [pytest.approx(2 / 3), 0]
    assert "night10" in Path("plot.svg").read_text()
    assert "Did you mean 'exact'" in cli("history", "nights", "--metric", "exakt", status=2).stderr


def test_the_gate_fails_on_a_loss_in_the_metrics_own_direction(nights, shop):
    gate = ("--require", "no-loss")
    assert "exact went from 66.7% to 0.0%" in cli("history", "nights", *gate, status=3).stderr
    cli("history", "nights", *gate, "--metric", "gold_hop", status=3)
    cli("history", "nights", *gate, "--tolerance", 0.7)
    cli("history", "nights/night10", "nights/night2", *gate, "--metric", "gold_hop", "--metric", "exact")
    cli("run", *shop.flags, "--system", "ours.toml", "--limit", 1, "--out", "fewer")
    assert "different tasks" in cli("history", "nights", "fewer", *gate, status=2).stderr
