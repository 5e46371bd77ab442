import random
import subprocess

import pytest

from searchbench.core.task import Source, Task
from searchbench.index.attributes import Attributes
from searchbench.index.index import Index
from searchbench.scoring.gold import select_gold
from searchbench.scoring.rules import GoldRule
from searchbench.snapshots.opening import open_path

from support import Repo

RULES = """\
# comment linguist-generated
[attr]made linguist-generated -diff
api/client.py made
libs/** linguist-vendored
libs/ours/** -linguist-vendored
guide/* linguist-documentation=true
docs/tool.py linguist-documentation=false
vendor/ours.go linguist-vendored=false
tests/** linguist-vendored
"""
ROLES = {
    "api/client.py": "data",
    "libs/x/a.py": "data",
    "libs/ours/a.py": "code",
    "libs/x/kept.py": "code",
    "guide/a.py": "doc",
    "guide/deep/a.py": "code",
    "docs/tool.py": "code",
    "vendor/ours.go": "code",
    "tests/a.py": "test",
}


@pytest.mark.parametrize("path", ROLES)
def test_linguist_attributes_change_a_role(path):
    texts = {"libs/x/.gitattributes": "kept.py !linguist-vendored\n", ".gitattributes": RULES}
    assert Attributes(texts).role_of(path) == ROLES[path]


def test_patterns_match_what_git_says_they_match(tmp_path):
    chance, repo = random.Random(5), Repo(tmp_path / "repo")
    paths = [f"{folder}{name}.py" for folder in ("", "a/", "a/b/", "b/a/") for name in ("a", "ab", "c d")]
    parts = ["a", "b", "*", "**", "*.py", "a*", "?.py", "[ab].py", "[!a]*", "c[[:space:]]d.py", "a.py"]
    for _ in range(150):
        pattern = chance.choice(["", "/"]) + "/".join(chance.choices(parts, k=chance.randint(1, 3)))
        text = f"{pattern}{chance.choice(['', '', '/'])} linguist-generated\n"
        (repo.path / ".gitattributes").write_text(text)
        said = subprocess.check_output(
            ["git", "check-attr", "linguist-generated", *paths], cwd=repo.path, text=True
        )
        marked = [line.partition(":")[0] for line in said.splitlines() if line.endswith(": set")]
        attributes = Attributes({".gitattributes": text})
        assert [path for path in paths if attributes.role_of(path) == "data"] == marked, text


def test_attributes_decide_what_is_searched_and_what_is_gold(tmp_path):
    repo = Repo(tmp_path / "repo")
    files = dict.fromkeys(["api/client.py", "guide/a.py", "shop/a.py"], "def round_cents(): pass\n")
    task = Task("t", sources=(Source("a/b"),), gold_files=tuple(files))

    def seen(text):
        repo.commit(files | {".gitattributes": text})
        with Index(open_path(repo.path, None)) as index:
            gold = select_gold(task, GoldRule(leave_out=("doc",)), index.graph)
            return index.graph.classes[1:], gold.left_out

    assert seen("") == (("source",) * 3, {})
    assert seen(RULES) == (("data", "doc", "source"), {"guide/a.py": "doc"})
