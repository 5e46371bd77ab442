import json
import os
import subprocess
import sys

import pytest

from searchbench import locate
from searchbench.index.languages import LANGUAGES

from support import SHOP_BUGS, SHOP_FILES, Repo, Shop, cli, write_files


def first(issue, files):
    return locate(issue, write_files("project", files)).files[0]


def twins(body="    return 1\n"):
    """Two files that no word tells apart, so that the later one wins only by the signal under test."""
    return {f"app/{name}.py": f"def run():\n{body}" for name in ("alpha", "omega")}


@pytest.mark.parametrize("name", ["rounding", "weight"])
def test_finds_the_changed_line_with_no_history(name):
    issue, gold, line = SHOP_BUGS[name]
    found = locate(issue, write_files("shop", SHOP_FILES))
    assert found.files[0].path == gold
    assert found.evidence[0].lines[0] <= line <= found.evidence[0].lines[1]
    assert found.confidence > 0.5
    assert sum(file.probability for file in found.files) == pytest.approx(1)


def test_a_tie_goes_to_the_first_path():
    assert first("run is broken", twins()).path == "app/alpha.py"


def test_an_earlier_commit_message_leads_to_its_file(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit(twins())
    repo.commit({"app/omega.py": "def run():\n    return 2\n"}, "Handle daylight saving")
    repo.commit({"app/alpha.py": "def run():\n    return 2\n"}, "Handle empty baskets")
    best = locate("Daylight saving shifts every run", repo.path).files[0]
    assert best.path == "app/omega.py"
    assert 'it changed in "Handle daylight saving"' in best.reason


def test_a_later_commit_is_never_seen(tmp_path):
    shop = Shop(tmp_path)
    assert locate("FUTURE", shop.repo.path, rev=shop.fix).files[0].path == "shop/money.py"
    assert locate("FUTURE", shop.repo.path, rev=shop.base).files == []


def test_an_error_message_beats_the_same_words_in_another_order():
    files = {
        "app/alpha.py": 'def run():\n    raise ValueError("weigh parcel negative nothing cannot")\n',
        "app/omega.py": 'def run():\n    raise ValueError("negative parcel cannot weigh nothing")\n',
    }
    best = first("Crash\nValueError: negative parcel cannot weigh nothing", files)
    assert best.path == "app/omega.py"
    assert "run holds words of the error message" in best.reason


def test_the_innermost_frame_of_a_traceback_wins():
    frames = [f'  File "/srv/app/{name}.py", line 2, in run\n    step()\n' for name in ("alpha", "omega")]
    best = first("Crash\nTraceback (most recent call last):\n" + "".join(frames), twins())
    assert (best.path, best.definition) == ("app/omega.py", "run")
    assert "run is in the traceback" in best.reason


def test_matching_tests_lead_to_the_code_that_they_use():
    test = "from app.omega import run\n\n\ndef test_leap_years():\n    run()\n"
    found = locate(
        "run fails in leap years", write_files("project", {**twins(), "tests/test_dates.py": test})
    )
    assert [file.path for file in found.files] == ["app/omega.py", "app/alpha.py"]


def test_shows_the_matching_part_of_a_long_function():
    body = [f"    step_{number} = {number}" for number in range(200)]
    body[150] = "    discount = voucher.expiry  # here"
    found = locate("Voucher expiry is ignored", write_files("p", {"a.py": "def pay():\n" + "\n".join(body)}))
    assert "# here" in found.evidence[0].text
    assert 20 <= found.evidence[0].text.count("\n") <= 30


def test_a_clear_issue_gets_a_smaller_pack_than_a_vague_one():
    files = {f"app/part{n}.py": f"def handle_{n}(order):\n    return order.total + {n}\n" for n in range(12)}
    folder = write_files("project", files)
    clear, vague = locate("handle_7 in app/part7.py is off", folder), locate("Order total is off", folder)
    assert clear.files[0].path == "app/part7.py"
    assert clear.confidence > 2 * vague.confidence
    assert clear.tokens < vague.tokens


FUNCTIONS = {
    ".py": "def NAME():\n    return 1\n",
    ".java": "class A { int NAME() { return 1; } }\n",
    ".cs": "class A { int NAME() { return 1; } }\n",
    ".kt": "fun NAME(): Int { return 1 }\n",
    ".go": "package a\nfunc NAME() int { return 1 }\n",
    ".swift": "func NAME() -> Int { return 1 }\n",
    ".scala": "object A { def NAME(): Int = 1 }\n",
    **dict.fromkeys((".vue", ".svelte"), "<script>\nfunction NAME() { return 1; }\n</script>\n"),
    ".rs": "fn NAME() -> i32 { 1 }\n",
    ".rb": "def NAME\n  1\nend\n",
    ".php": "<?php\nfunction NAME() { return 1; }\n",
    **dict.fromkeys((".js", ".ts", ".tsx"), "function NAME() { return 1; }\n"),
    **dict.fromkeys((".c", ".h", ".cpp"), "int NAME(void) { return 1; }\n"),
}


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_names_the_function_in_every_language(language):
    suffix = next(suffix for suffix in language.suffixes if suffix in FUNCTIONS)
    names = {"alpha": "openDoor", "omega": "weighParcel"}
    files = {f"src/{file}{suffix}": FUNCTIONS[suffix].replace("NAME", name) for file, name in names.items()}
    best = first("Weighing a parcel gives 1", files)
    assert best.path == f"src/omega{suffix}"
    assert best.definition.endswith("weighParcel")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.swift": "func door() {}\n", "b.swift": "func parcel() {}\n"}, ["b.swift"]),
        ({"README.md": "A parcel\n"}, ["README.md"]),
        ({"parcel.py": ""}, ["parcel.py"]),
        ({"a.py": "door = 1\n"}, []),
        ({"a.png": b"\0"}, []),
    ],
)
def test_odd_repositories(files, expected):
    assert [file.path for file in locate("parcel", write_files("project", files)).files] == expected


@pytest.mark.parametrize(
    "issue",
    ["?", "<!-- only a comment -->", "```", "包裹 重量", "a.b/" * 50_000, "x " * 99_999],
    ids=range(6),
)
def test_an_issue_that_matches_nothing_gives_nothing(issue):
    assert locate(issue, write_files("shop", SHOP_FILES)).files == []


def test_the_answer_is_the_same_for_any_hash_seed(tmp_path):
    shop = Shop(tmp_path)
    command = [
        sys.executable,
        "-m",
        "searchbench",
        "locate",
        "--repo",
        shop.repo.path,
        "--issue",
        "-",
        "--json",
    ]
    issue = b"Cart.total and tax.sales_tax round\nfrom shop import Cart, parcel_weight"
    outputs = {
        subprocess.run(
            command, input=issue, env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
    assert json.loads(outputs.pop())["files"]


def test_locate_prints_a_chance_and_a_reason():
    output = cli(
        "locate", "--repo", write_files("shop", SHOP_FILES), "--issue", "-", stdin="round_cents cuts"
    ).output
    heading, reason = output.split("\n")[:2]
    assert heading.startswith(" 1* shop/money.py:1-3 round_cents") and heading.endswith("%")
    assert "round_cents" in reason


def test_a_list_of_exports_is_not_taken_for_the_code_that_it_names():
    names = ["Field", "List", "DateTime", *(f"Other{letter}" for letter in "ABCDEFGHIJ")]
    exports = "__all__ = [\n" + "".join(f'    "{name}",\n' for name in names) + "]\n"
    classes = "".join(f"\n\nclass {name}:\n    def bind(self):\n        return self.opts\n" for name in names)
    found = first("DateTime field crashes in a List", {"app/fields.py": exports + classes})
    assert found.definition.partition(".")[0] in ("DateTime", "List")
