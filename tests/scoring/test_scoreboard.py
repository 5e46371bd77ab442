from searchbench.api.rounds import execute
from searchbench.inputs.settings import Table
from searchbench.reports.terminal import show
from searchbench.reports.terminal.scoreboard import scoreboard
from searchbench.rounds.plan import RunSettings
from searchbench.rounds.runner import Execution
from searchbench.snapshots.repositories import Repositories
from searchbench.systems.registry import find_system


def test_very_many_systems_show_the_best_and_a_tally(shop, capsys):
    hubs, bm25 = (find_system(name, Table({}))[1] for name in ("hubs", "bm25"))
    systems = {**{f"hubs-{number}": hubs for number in range(21)}, "last": bm25}
    pairs = [("hubs-0", name) for name in list(systems)[1:]]
    plan = RunSettings(tasks=shop.tasks).make_plan("run", systems, pairs)
    show(scoreboard(execute(plan, Execution(Repositories.from_file(shop.repos), workers=1))))
    lines = capsys.readouterr().out.split("\n")
    assert lines[2].startswith("best 20 of 22")
    assert lines[4].startswith("last")
    assert "21 comparisons: 21 hold." in lines
    assert max(map(len, lines)) <= 80
