"""What git refuses, lacks or cannot read is said, and never taken for a plain folder."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from searchbench.core.errors import InfrastructureError
from searchbench.index.history import history_of
from searchbench.index.index import Index
from searchbench.snapshots.git import commit_time
from searchbench.snapshots.log_search import search_log
from searchbench.snapshots.opening import open_path
from searchbench.snapshots.repositories import Repositories

from support import cli, write_files


def locate(repo, *flags, status=0):
    return cli("locate", "--repo", repo, "--issue", "-", "--json", *flags, stdin="round_cents", status=status)


def files_of(result):
    return [each["path"] for each in json.loads(result.stdout)["files"]]


def partial_clone(shop, *flags):
    shop.repo.git("config", "uploadpack.allowFilter", "true")
    shop.repo.git("clone", "-q", *flags, shop.repo.path.as_uri(), "../partial")
    return Path("partial").absolute()


@pytest.fixture(autouse=True)
def lazy_fetching(monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)


def test_another_users_clone_gives_gits_message_and_remedy(shop, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    mine = ("mine", "--repo", shop.repo.path, "--dry-run")
    outputs = [
        locate(shop.repo.path, status=1),
        locate(shop.repo.path / "shop", status=1),
        cli(*mine, status=1),
    ]
    for result in outputs:
        assert (
            "dubious ownership" in result.output and f"--add safe.directory {shop.repo.path}" in result.output
        )
    with pytest.raises(InfrastructureError, match="dubious ownership"):
        Repositories({"acme/shop": str(shop.repo.path)}).find("acme/shop", shop.base)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("HEAD", "junk", "Repair"),
        ("HEAD", "1" * 40, "the commit that HEAD names is missing"),
        ("config", "[core", "bad config line"),
        ("config", "[core]\nrepositoryformatversion = 9", "Expected git repo version"),
        ("index", "junk", "index file"),
    ],
)
@pytest.mark.parametrize("subfolder", ["", "shop"])
def test_a_damaged_repository_is_an_error(shop, name, content, cause, subfolder):
    write_files(shop.repo.path / ".git", {name: content})
    assert cause in locate(shop.repo.path / subfolder, status=1).output


def test_a_work_tree_whose_repository_is_gone_is_an_error():
    write_files("tree", {".git": "gitdir: ../gone\n", "a.py": ""})
    assert "not a git repository: " in locate("tree", status=1).output


def test_without_git_only_a_plain_folder_is_searched(shop, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert files_of(locate(write_files("plain", {"a.py": "def round_cents(): pass"}))) == ["a.py"]
    assert "git is not installed" in locate(shop.repo.path, status=1).output


@pytest.mark.parametrize("without", ["blob:none", "tree:0"])
def test_a_partial_clone_works_or_says_what_to_fetch(shop, without, caplog):
    clone = partial_clone(shop, f"--filter={without}")
    assert "shop/money.py" in files_of(locate(clone))
    assert ("history is not searched" in caplog.text) == (without == "tree:0")
    remedy = re.search("Fetch them with: (.*)", locate(clone, "--rev", shop.base, status=1).output)[1]
    subprocess.run(shlex.split(remedy), check=True, capture_output=True)
    assert locate(clone, "--rev", shop.base).stdout == locate(shop.repo.path, "--rev", shop.base).stdout
    assert locate(clone).stdout == locate(shop.repo.path).stdout


def test_a_clone_without_its_large_documents_is_searched_with_a_note(shop, caplog):
    shop.repo.commit({"docs/big.md": "words " * 1000})
    clone = partial_clone(shop, "--bare", "--filter=blob:limit=2k")
    assert "shop/money.py" in files_of(locate(clone)) and "some files are not searched" in caplog.text
    snapshot = open_path(clone)
    assert snapshot.missing_files() == ["docs/big.md"]
    snapshot.close()


def test_the_encoding_of_the_log_changes_nothing(shop):
    shop.repo.commit({"shop/tax.py": ""}, "Arrondi à l'unité")
    shop.repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    with Index(open_path(shop.repo.path, "HEAD")) as index:
        assert history_of(index).subject(0) == "Arrondi à l'unité"
        matches, _ = search_log(index.snapshot, "unité", False, time.monotonic() + 60)
    assert [match.subject for match in matches] == ["Arrondi à l'unité"]
    assert commit_time(shop.repo.path, shop.base) == 1_600_086_400


def test_a_sparse_checkout_gets_a_note(shop, caplog):
    shop.repo.git("sparse-checkout", "set", "shop")
    assert "tests/test_cart.py" not in open_path(shop.repo.path).files
    assert "is a sparse checkout, and the files that it leaves out (1) are not searched" in caplog.text


@pytest.mark.parametrize("with_git", [True, False])
def test_an_unreadable_folder_or_file_gets_a_note(shop, with_git):
    # Root reads everything, unless it gives up that right.
    rights = "-dac_override,-dac_read_search"
    prefix = ["setpriv", f"--bounding-set={rights}", f"--inh-caps={rights}"] if os.getuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root cannot give up its rights here")
    if not with_git:
        shutil.rmtree(shop.repo.path / ".git")
    write_files(shop.repo.path, {"locked/a.py": ""})
    for name in ("locked", "shop/banner.py"):
        (shop.repo.path / name).chmod(0)
    command = [*prefix, sys.executable, "-m", "searchbench", "graph", "edges", "--repo", shop.repo.path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    (shop.repo.path / "locked").chmod(0o700)
    assert "shop/cart.py" in done.stdout
    assert re.search("Note: .*locked/.*Permission denied", done.stderr)
    assert "shop/banner.py is not searched: Permission denied" in done.stderr


def test_a_virtual_environment_of_any_name_is_left_out_of_a_plain_folder():
    files = {"a.py": "", "env3/pyvenv.cfg": "", "env3/lib/b.py": "", "c/conda-meta/x": "", "venv/mine.py": ""}
    assert list(open_path(write_files("plain", files)).files) == ["a.py", "venv/mine.py"]
