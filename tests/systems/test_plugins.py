"""Systems and parts that users write: what they yield is checked, and their tokens are counted by us."""

from pathlib import Path

import pytest

from searchbench import Answer, Sighting, Step, count_tokens
from searchbench.bundles.bundle import open_bundle
from searchbench.core.task import Brief
from searchbench.core.trace import Lead, Location, Note, Totals, Usage
from searchbench.inputs.settings import Table
from searchbench.systems.events import checked
from searchbench.systems.registry import read_system

from support import SHOP_FILES, cli, index_of, write_files

TAX = SHOP_FILES["shop/tax.py"]
ANSWER = "yield Answer(('shop/money.py',))"


def plugin(*body):
    head = "import os, sys, time\nfrom searchbench import *\nclass Mine:\n    def run(self, brief, index):\n"
    write_files(".", {"mine.py": head + "".join(f"        {line}\n" for line in body)})
    return "mine.py:Mine"


@pytest.mark.parametrize(
    ("output", "claim", "seen", "tokens"),
    [
        (TAX, 1, "Sighting('shop/tax.py', 'opened'),", count_tokens(TAX)),
        (TAX, 10**6, "", count_tokens(TAX)),
        ("", 0, "Sighting('shop/tax.py', 'opened'),", count_tokens(TAX)),
        ("ok", 1, "Sighting('shop/tax.py', 'opened'),", count_tokens(f"ok\n{TAX}")),
        ("", 0, "Sighting('shop/tax.py', 'shown', ((4, 4),)),", count_tokens("def sales_tax(price, rate):")),
        ("", 0, "Sighting('shop/tax.py', 'listed'),", count_tokens("shop/tax.py")),
        (TAX[:40], 0, "Sighting('shop/tax.py', 'opened'),", count_tokens(TAX[:40])),
        ("", 500, "", 500),
    ],
)
def test_evidence_is_counted_from_what_a_step_showed(output, claim, seen, tokens):
    use = plugin(f"yield Step(1, 'read', {{}}, {output!r}, {claim}, sightings=({seen}))")
    (step,) = read_system(Table({"use": use}), Table({})).run(Brief("t", ""), index_of(SHOP_FILES))
    assert step.evidence_tokens == tokens


@pytest.mark.parametrize(
    ("event", "field"),
    [
        (Step(1, "read", evidence_tokens=-1), "Step.evidence_tokens"),
        (Step(1, "read", evidence_tokens=2.5), "Step.evidence_tokens"),
        (Step("one", "read"), "Step.step"),
        (Step(1, "read", "a.py"), "Step.input"),
        (Step(1, "read", output=None), "Step.output"),
        (Step(1, "read", usage={"input": 1}), "Step.usage"),
        (Step(1, "read", usage=Usage("many")), "Usage.input"),
        (Step(1, "read", sightings=("a.py",)), "Step.sightings"),
        (Step(1, "read", sightings=(Sighting("a.py", "read"),)), "Sighting.level"),
        (Step(1, "read", sightings=(Sighting("a.py", "shown", (1, 2)),)), "Sighting.lines"),
        (Step(1, "read", sightings=(Sighting("a.py", "shown", ((9, 2),)),)), "Sighting.lines"),
        (Step(1, "read", frontier=(Lead("a.py", 1, probability=2),)), "Lead.probability"),
        (Answer(("a.py",), confidence=7), "Answer.confidence"),
        (Answer(("a.py",), confidence=float("nan")), "Answer.confidence"),
        (Answer((3,)), "Answer.files"),
        (Answer(("a.py",), locations=(Location("a.py", lines=5),)), "Location.lines"),
        (Totals(model_calls=-2), "Totals.model_calls"),
        (Note("kind", "text"), "Note.data"),
        ("a.py", "trace events"),
    ],
)
def test_a_wrong_value_is_named(event, field):
    with pytest.raises(TypeError, match=field):
        checked(event)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("yield Answer('shop/money.py')", "not one string"),
        ("yield Answer(('shop/money.py',), committed=-1)", "committed must be 0 or more"),
        ("yield Answer(('shop/money.py',), confidence=7)", "confidence must be a number from 0 to 1"),
    ],
)
def test_a_wrong_value_fails_its_run(shop, line, cause):
    cli("run", *shop.flags, "--system", plugin(line), "--limit", 1, "--out", "b")
    (row,) = open_bundle("b").runs
    assert (row["status"], row["files"]) == ("policy-error", []) and cause in row["error"]


@pytest.mark.parametrize(
    ("source", "system", "cause"),
    [
        ("import no_such_module\nclass Mine: pass", "use", "No module named 'no_such_module' (mine.py:1)"),
        ("class Mine:\n    def __init__(self, size): pass", "use", "argument: 'size'"),
        ("import os\nos._exit(3)\nclass Mine: pass", "use", "status 3"),
        ("class Mine:\n    def search(self, brief, index): pass", "use", "run(self, brief, index)"),
        ("class Mine:\n    def run(self, brief): pass", "use", "run(self, brief, index)"),
        ("class Mine:\n    async def run(self, brief, index): yield", "use", "not async"),
        ("class Mine:\n    def propose(self, query): pass", "anchor", "propose(self, query, index)"),
        ("class Mine: pass", "extends = 'bm25'\nstopping", "reason_to_stop(self, progress)"),
        ("class Mine: pass", "tools = ['locate']\npolicy.anchor", "propose(self, query, index)"),
    ],
)
def test_a_plugin_that_cannot_be_built_or_called_is_one_error_before_any_run(shop, source, system, cause):
    model = "model = { name = 'm', base_url = 'http://127.0.0.1:9/v1' }" if "tools" in system else ""
    write_files(".", {"mine.py": source, "mine.toml": f"{system} = 'mine.py:Mine'\n{model}"})
    said = cli("run", *shop.flags, "--system", "mine.toml", "--out", "b", status=2).stderr
    assert said.count("mine.py:Mine") == 1 and cause in " ".join(said.split())
    assert not Path("b").exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (["os.fork()", ANSWER], "completed"),
        (["os.fork() or sys.exit(0)", ANSWER], "completed"),
        (["os.fork() or 1 / 0", ANSWER], "completed"),
        (["import multiprocessing as m", "with m.Pool(1) as pool: pool.map(abs, [1])", ANSWER], "completed"),
        (["os._exit(4) if os.fork() else time.sleep(600)", ANSWER], "policy-error"),
    ],
)
def test_a_plugin_that_forks_has_one_result_for_each_run(shop, body, status):
    cli("run", *shop.flags, "--system", plugin(*body), "--timeout", 60, "--out", "b")
    bundle = open_bundle("b")
    assert [row["status"] for row in bundle.runs] == [status] * 3
    assert {len(bundle.trace(task, "Mine").events) for task in bundle.tasks} == {int(status == "completed")}
