import random

import pytest

from searchbench.index.cache import Cache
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


def everything(repo, revision, cache, threads):
    with Index(open_path(repo.path, revision), Cache(cache), threads) as index:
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
        warm = everything(repo, chance.choice([commit, None]), tmp_path / "warm", threads=2)
        assert warm == everything(repo, commit, tmp_path / f"cold{step}", threads=1)
        graphs.add(tuple(warm[0]))
    assert len(graphs) > 4
