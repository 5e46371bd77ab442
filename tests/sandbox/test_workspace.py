"""A workspace's history, and the folders that a sandbox must hide."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from searchbench.core.cache import Cache
from searchbench.index.index import Index
from searchbench.sandbox import history
from searchbench.sandbox.workspace import changed_files, origins, own_workspace, shared_workspace
from searchbench.snapshots.commit import CommitSnapshot

from support import Repo


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True, text=True).stdout


def at(clone, commit):
    return Index(CommitSnapshot("acme/shop", Path(clone), commit), cores=1)


def tangled_history(folder, seed):
    """150 commits on three branches that merge each other, with contents that come back and skewed dates."""
    rng, script, tips = random.Random(seed), [], {}
    for mark in range(1, 151):
        branch, other = rng.sample(["main", "b", "c"], 2)
        parents = [tips[name] for name in (branch, other) if name in tips][: 1 + (rng.random() < 0.2)]
        date, content = 1_600_000_000 + rng.randrange(10**6), f"v{rng.randrange(60)}"
        script += [f"commit refs/heads/{branch}", f"mark :{mark}", f"committer T <t@t.invalid> {date} +0000"]
        script += [
            "data 1",
            "m",
            *(f"{word} :{n}" for word, n in zip(("from", "merge"), parents, strict=False)),
        ]
        script += [f"M 644 inline d{mark % 3}/f{mark % 7}.py", f"data {len(content)}", content]
        tips[branch] = mark
    repo = Repo(folder)
    subprocess.run(
        ["git", "-C", folder, "fast-import", "--quiet"], input="\n".join(script).encode(), check=True
    )
    return repo, repo.git("rev-list", "--all").split()


def assert_holds_only_the_past(clone, commit):
    index = at(clone, commit)
    root = shared_workspace(index)
    held = git(root, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert set(held) == {line.split()[0] for line in git(clone, "rev-list", "--objects", commit).splitlines()}
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize("seed", range(2))
def test_shared_layers_give_each_task_its_own_past_and_nothing_else(monkeypatch, seed):
    monkeypatch.setattr(history, "_LOWEST_RANK", 1)
    repo, commits = tangled_history("tangle", seed)
    for commit in random.Random(seed).sample(commits, 10):
        assert_holds_only_the_past(repo.path, commit)


def test_old_history_is_packed_once_and_a_damaged_layer_is_packed_again(monkeypatch):
    monkeypatch.setattr(history, "_LOWEST_RANK", 1)
    repo, _ = tangled_history("tangle", 0)
    tip, packed, pack = repo.git("rev-parse", "main"), [], history._Packer.pack
    shared_workspace(at(repo.path, tip))
    monkeypatch.setattr(history._Packer, "pack", lambda *given: packed.append(given[1]) or pack(*given))
    assert_holds_only_the_past(repo.path, tip)
    assert packed == [tip]
    for layer in Cache().path.glob("packs-*/*"):
        layer.write_bytes(layer.read_bytes()[:-40])
    assert_holds_only_the_past(repo.path, tip)
    assert len(packed) > 2


def test_a_shallow_clone_that_is_deepened_gives_its_longer_history(monkeypatch):
    monkeypatch.setattr(history, "_LOWEST_RANK", 1)
    repo, _ = tangled_history("tangle", 1)
    git(".", "clone", "-q", "--depth=12", f"file://{repo.path.absolute()}", "shallow")
    assert_holds_only_the_past("shallow", tip := repo.git("rev-parse", "main"))
    git("shallow", "fetch", "-q", "--unshallow")
    assert_holds_only_the_past("shallow", tip)


def test_a_file_that_the_clone_lacks_is_left_out_and_is_no_change(shop):
    commit = shop.repo.commit({"tool.bin": b"\0large"})
    blob = shop.repo.git("rev-parse", "HEAD:tool.bin")
    (shop.repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    index = at(shop.repo.path, commit)
    with own_workspace(index) as own:
        assert sorted(os.listdir(own.root)) == [".git", "README.md", "shop", "tests"]
        (own.root / "README.md").write_text("changed")
        assert changed_files(index, "visible", own.root) == ["README.md"]


@pytest.mark.parametrize("named", ["shop", "shop/.git", "linked", "borrower", "apart.git"])
def test_every_checkout_that_could_hold_the_fix_is_hidden(shop, tmp_path, named):
    shop.repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"), shop.base)
    git(".", "clone", "-q", "--shared", "shop", "borrower")
    shutil.copytree("shop/.git", "apart.git", ignore=shutil.ignore_patterns("worktrees"))
    git("apart.git", "config", "core.worktree", "../shop")
    hidden = origins(at(tmp_path / named, shop.base).snapshot)
    wanted = ["shop/shop/money.py", "shop/.git/HEAD", named, *(["linked"] if "shop" in named else [])]
    assert all(any((tmp_path / path).is_relative_to(folder) for folder in hidden) for path in wanted)
    assert tmp_path not in hidden


def test_a_bare_clone_with_no_config_file_is_hidden(shop, tmp_path):
    git(".", "clone", "-q", "--bare", "shop", "bare.git")
    Path("bare.git/config").unlink()
    assert set(origins(at(tmp_path / "bare.git", shop.base).snapshot)) >= {tmp_path / "bare.git"}
