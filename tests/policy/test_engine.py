import pytest

from searchbench import Candidate
from searchbench.core.errors import InputError, RunFailure
from searchbench.inputs.settings import Table
from searchbench.policy.engine import Limits, Policy, Search
from searchbench.policy.lookahead import NoLookahead
from searchbench.policy.parts import Progress
from searchbench.policy.spec import find_policy, read_policy
from searchbench.policy.stopping import ExpectedGain, FixedSteps, ScoreMargin, TokenBudget

from support import PROJECT, SHOP_FILES, index_of, write_files

SHIPPED = sorted(path.stem for path in (PROJECT / "policies").glob("*.toml"))
LONG = "".join(f"line_{number} = {number}\n" for number in range(1, 101))


class Given:
    def __init__(self, *candidates):
        self.candidates = candidates

    def propose(self, query, index):
        return self.candidates


def searching(*candidates, files=None, steps=5, **limits):
    policy = Policy(Given(*candidates), NoLookahead(), FixedSteps(steps), Limits(**limits))
    return Search(policy, index_of(files or {"a.py": LONG, "b.py": LONG}))


def run(policy, issue="Cart total is a cent too low", files=SHOP_FILES):
    *steps, answer = Search(find_policy(policy, Table({})).build(), index_of(files)).run(issue)
    return steps, answer


def opened(policy, *arguments):
    return [step.input["node"] for step in run(policy, *arguments)[0]]


@pytest.mark.parametrize("policy", SHIPPED)
def test_a_shipped_policy_opens_what_it_commits_to_and_says_why(policy):
    steps, answer = run(policy)
    assert {step.sightings[0].path for step in steps} == set(answer.committed_files) != set()
    assert answer.reason and all(step.reason and step.evidence_tokens for step in steps)


@pytest.mark.parametrize("policy", SHIPPED)
def test_a_policy_reads_back_from_its_description(policy):
    spec = find_policy(policy, Table({}))
    assert read_policy(Table(spec.describe())) == spec


def test_changing_only_the_lookahead_changes_the_trace():
    issue = "parcel_weight ignores the items"
    none, breadth, best = (
        opened({"anchor": {"use": "fuzzy", "top": 1}, "lookahead": name}, issue + " and the price")
        for name in ("none", {"use": "breadth-first", "depth": 3}, "best-first")
    )
    assert none == ["shop/shipping.py:parcel_weight"]
    assert best == [*none, "shop/cart.py", "shop/tax.py", "shop/__init__.py"]
    assert breadth == [*none, "shop/cart.py", "shop/__init__.py", "shop/tax.py", "shop/money.py"]


def test_likely_places_goes_deeper_into_a_likely_file():
    files = {"a.py": "def read_cart():\n    pass\n\n\ndef save_cart():\n    pass\n", "b.py": "cart = 1\n"}
    task = ("read_cart and save_cart in a.py disagree", files)
    two_steps = {"extends": "default", "stopping": {"use": "fixed-steps", "steps": 2}}
    assert sorted(opened(two_steps, *task)) == ["a.py:1-2", "a.py:5-6"]
    assert opened({**two_steps, "lookahead": "none"}, *task)[1].startswith("b.py")


def test_changing_only_the_stopping_rule_changes_the_trace():
    short, long = (
        opened({"extends": "hubs", "stopping": {"use": "fixed-steps", "steps": n}}) for n in (2, 4)
    )
    assert (len(short), len(long)) == (2, 4)
    assert long[:2] == short
    assert opened({"extends": "hubs", "stopping": {"use": "token-budget", "tokens": 1}}) == short[:1]


@pytest.mark.parametrize(
    ("rule", "stops"),
    [
        (FixedSteps(2), True),
        (FixedSteps(3), False),
        (TokenBudget(1000), True),
        (TokenBudget(1001), False),
        (ScoreMargin(0.7), True),
        (ScoreMargin(0.8), False),
        (ExpectedGain(0.41), True),
        (ExpectedGain(0.39), False),
    ],
    ids=str,
)
def test_stopping_rules_at_their_thresholds(rule, stops):
    progress = Progress(2, 1000, (Candidate("a", 0.8, ""),), (Candidate("b", 0.2, ""),))
    assert bool(rule.reason_to_stop(progress)) == stops


@pytest.mark.parametrize(("asked", "shown"), [((50, 50), (40, 59)), ((1, 2), (1, 20)), ((99, 300), (1, 100))])
def test_opening_shows_at_least_twenty_lines_of_the_file(asked, shown):
    search = searching(files={"a.txt": LONG})
    assert search.expand(Candidate("a.txt", 1, "", lines=asked)).lines == shown


def test_lines_already_shown_are_not_opened_again():
    places = [
        Candidate("a.py", 3 - n, "", lines=lines) for n, lines in enumerate([(10, 40), (20, 25), (60, 90)])
    ]
    *steps, _ = searching(*places).run("")
    assert [step.input["node"] for step in steps] == ["a.py:10-40", "a.py:60-90"]


def test_the_budget_is_never_passed():
    places = [Candidate(file, 1, "", lines=(1, 100)) for file in ("a.py", "b.py")]
    cost = searching().expand(places[0]).tokens
    *steps, answer = searching(*places, budget=2 * cost - 1).run("")
    assert (len(steps), answer.files, answer.committed) == (1, ("a.py", "b.py"), 1)
    assert "budget" in answer.reason
    with pytest.raises(RunFailure, match="budget"):
        list(searching(*places, budget=cost - 1).run(""))


def test_the_frontier_keeps_the_best_nodes():
    search = searching(Candidate("a.py", 1, ""), Candidate("b.py", 2, ""), frontier=1)
    assert [node.path for node in search.resolve("")] == ["b.py"]


def test_definitions_are_ranked_by_the_sum_of_their_places():
    def place(score, name, first, chance):
        return Candidate("a.py", score, "", name, (first, first + 19), place_probability=chance)

    functions = "def f():\n" + "    pass\n" * 19 + "def g():\n" + "    pass\n" * 39
    *_, answer = searching(
        place(3, "f", 1, 0.3),
        place(2, "g", 21, 0.2),
        place(1, "g", 41, 0.2),
        files={"a.py": functions},
        steps=1,
    ).run("")
    assert [location.definition for location in answer.locations] == ["g", "f"]


def test_a_path_outside_the_snapshot_is_the_policys_error():
    with pytest.raises(RunFailure, match=r"'c\.py' is not a text file"):
        searching(Candidate("c.py", 1, "")).resolve("")


def test_bm25_ranks_tests_and_lexical_anchor_does_not():
    assert run("bm25", "test_total")[1].files[0] == "tests/test_cart.py"
    assert run("lexical-anchor", "test_total")[1].files[0] == "shop/cart.py"


def test_minimal_anchor_adds_tracebacks_to_lookahead_only():
    issue = 'File "/srv/shop/tax.py", line 5, in x'
    assert opened("minimal-anchor-v1", issue)[0] == "shop/tax.py:sales_tax"
    assert not any(node.startswith("shop/tax.py") for node in opened("lookahead-only", issue)[:1])


def test_hubs_ignores_the_issue():
    assert opened("hubs", "banner") == opened("hubs", "money")
    assert opened("hubs")[0] == "shop/cart.py"


def test_the_example_plug_in_runs():
    anchor = {"use": f"{PROJECT}/policies/example_parts.py:QuotedText", "shortest": 5}
    assert run({"anchor": anchor}, 'It says "Welcome"')[1].files == ("shop/banner.py",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('description = "x"\nanchor = "rankr"', r"p\.toml:2: .*Did you mean 'ranker'"),
        ('extends = "default"\nfrontier = 0', r"p\.toml:2: frontier must be above 0"),
        ('extends = "default"\nanchor = { use = "ranker", tops = 1 }', r"p\.toml:2: unknown key 'tops'"),
        ('extends = "default"\nanchor = { use = "ranker", top = 0 }', r"p\.toml:2: top must be above 0"),
        (
            'extends = "default"\nanchor = { use = "ranker", weights = "no.json" }',
            r"no\.json: cannot be read",
        ),
        (
            'extends = "default"\nstopping = { use = "fixed-steps", steps = -1 }',
            r"p\.toml:2: steps must be 0 or more",
        ),
        ('lookahead = "none"', "a policy needs an anchor"),
    ],
)
def test_a_bad_policy_file_names_its_line(text, message):
    write_files(".", {"p.toml": text})
    with pytest.raises(InputError, match=message):
        find_policy("p.toml", Table({}))


def test_a_silent_anchor_leaves_a_calibrated_one_as_it_was():
    assert run({"extends": "default", "anchor": ["ranker", "named"]}) == run("default")


@pytest.mark.parametrize("policy", SHIPPED)
def test_terminal_colours_in_an_issue_change_nothing(policy):
    assert run(policy, "\x1b[31mround_cents\x1b[0m is low") == run(policy, "round_cents is low")
