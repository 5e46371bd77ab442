import random

import pytest

from searchbench.index import records
from searchbench.index.cache import Cache
from searchbench.index.history import history_of
from searchbench.index.index import Index
from searchbench.snapshots.opening import open_path

from support import Repo

NAMES = "abc"
TEMPLATES = {
    ".py": "from {0} import {1}\ndef {2}(): {1}()\n",
    ".ts": "import {{ {1} }} from '@/{0}'\nexport function {2}() {{ {1}() }}\n",
    ".go": 'package p\nimport "m/x"\nfunc {2}() {{ {0}(); p.{1}() }}\n',
    ".rs": "mod {0};\npub fn {2}() {{ {0}::{1}() }}\n",
    ".java": "package p; class {2} extends {0} {{ {1} x; }}\n",
    ".h": '#include "{0}.h"\nint {2}() {{ {1}(); }}\n',
}
MANIFESTS = {
    "go.mod": ["module m\n", "module other\n"],
    "tsconfig.json": [f'{{"compilerOptions": {{"paths": {{"@/*": ["{to}*"]}}}}}}' for to in ("", "x/")],
}


def any_path(chance):
    return chance.choice(["", "x/"]) + chance.choice(NAMES) + chance.choice(list(TEMPLATES))


def change(chance, tree):
    """Write, delete, move (to another language, too) or spoil a file, or change only a manifest."""
    path, existing = any_path(chance), chance.choice(sorted(tree) or [None])
    action = chance.choice(["write"] * 4 + ["delete", "move", "spoil", "configure"])
    if action == "write" or existing is None:
        tree[path] = TEMPLATES[path[path.index(".") :]].format(*chance.choices(NAMES, k=3))
    elif action == "delete":
        del tree[existing]
    elif action == "move":
        tree[path] = tree.pop(existing)
    elif action == "spoil":
        tree[existing] = b"\0\1\2"
    else:
        manifest = chance.choice(list(MANIFESTS))
        tree[manifest] = chance.choice(MANIFESTS[manifest])


def everything(repo, revision, cache, cores):
    with Index(open_path(repo.path, revision), Cache(cache), cores) as index:
        facts = {file: facts.encoded for file, facts in index.surveyed.items()}
        return index.graph.edge_list(), facts, [index.edges_from(file) for file in index.files]


@pytest.mark.parametrize("seed", range(3))
def test_an_incremental_index_equals_a_cold_one(seed, tmp_path):
    chance, repo, tree, graphs = random.Random(seed), Repo(tmp_path / "repo"), {}, set()
    for step in range(8):
        before = dict.fromkeys(tree)
        for _ in range(chance.randint(2, 6) if step else 60):
            change(chance, tree)
        commit = repo.commit({**before, **tree})
        warm = everything(repo, chance.choice([commit, None]), tmp_path / "warm", cores=2)
        assert warm == everything(repo, commit, tmp_path / f"cold{step}", cores=1)
        graphs.add(tuple(warm[0]))
    assert len(graphs) > 4


def test_several_processes_build_what_one_does(tmp_path, monkeypatch):
    chance, repo, tree = random.Random(0), Repo(tmp_path / "repo"), {}
    for _ in range(80):
        change(chance, tree)
    commit = repo.commit(tree)
    alone = everything(repo, commit, tmp_path / "one", cores=1)
    monkeypatch.setattr(records, "FILES_PER_PROCESS", 2)
    monkeypatch.setattr(records, "_BATCH_BYTES", 50)
    assert everything(repo, commit, tmp_path / "two", cores=2) == alone
    assert alone[0]


def subjects(folder, revision, cache):
    with Index(open_path(folder, revision), Cache(cache)) as index:
        history = history_of(index)
        return [history.subject(commit) for commit in range(len(history))]


def test_a_cached_history_holds_no_later_commit_even_of_the_same_files(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"a.py": "a = 0\n"}, "Start")
    earlier = repo.commit({"a.py": "a = 1\n"}, "One")
    repo.commit({"a.py": "a = 2\n"}, "Two")
    later = repo.commit({"a.py": "a = 1\n"}, "Undo")
    assert subjects(repo.path, later, tmp_path / "cache") == ["Undo", "Two", "One"]
    assert subjects(repo.path, earlier, tmp_path / "cache") == ["One"]


def test_a_cached_history_grows_when_a_shallow_clone_is_deepened(tmp_path):
    repo, clone = Repo(tmp_path / "repo"), tmp_path / "clone"
    for number in range(4):
        head = repo.commit({"a.py": f"a = {number}\n"}, f"Set {number}")
    repo.git("clone", "-q", "--depth", "2", repo.path.as_uri(), str(clone))
    assert subjects(clone, head, tmp_path / "cache") == ["Set 3"]
    repo.git("-C", str(clone), "fetch", "-q", "--unshallow")
    assert subjects(clone, head, tmp_path / "cache") == ["Set 3", "Set 2", "Set 1"]
