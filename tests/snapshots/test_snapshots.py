import os
from pathlib import Path

import pytest

from searchbench.core.errors import InfrastructureError, InputError
from searchbench.core.task import Source
from searchbench.snapshots.git import origin_of
from searchbench.snapshots.opening import open_path, open_sources
from searchbench.snapshots.repositories import Repositories

from support import Repo, write_files


def state(repo):
    return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}


def test_reading_a_commit_or_the_working_tree_changes_nothing(shop):
    write_files(
        shop.repo.path, {"shop/tax.py": "edited\n", "new.py": "", ".gitignore": "out\n", "out/x.py": ""}
    )
    before = state(shop.repo)
    commit, tree = open_path(shop.repo.path, shop.base), open_path(shop.repo.path)
    assert b"sales_tax" in commit.read("shop/tax.py") and tree.read("shop/tax.py") == b"edited\n"
    assert tree.files.keys() - commit.files.keys() == {"new.py", ".gitignore"}
    assert tree.files["shop/cart.py"].blob == commit.files["shop/cart.py"].blob
    commit.close()
    assert state(shop.repo) == before


def test_a_bare_repository_defaults_to_head(shop):
    shop.repo.git("clone", "-q", "--bare", ".", "../bare")
    assert b"FUTURE" in open_path(Path("bare")).read("shop/money.py")


def test_history_ends_at_the_snapshots_commit(shop):
    snapshot = open_path(shop.repo.path, shop.base)
    assert snapshot.ancestors(10) == [shop.base]
    (commit,) = snapshot.commits([shop.base])
    assert commit.message == "Open the shop" and "shop/tax.py" in commit.files
    with pytest.raises(ValueError, match="only ancestors"):
        snapshot.commits([shop.fix])


def test_empty_commits_and_odd_names_keep_their_places_in_the_log():
    repo = Repo("odd")
    repo.commit({"a b\nc.py": "", "é.py": ""}, "First\n\nBody")
    repo.commit({}, "Empty")
    repo.commit({"z.py": ""}, "Last")
    snapshot = open_path(repo.path, "HEAD")
    log = [(commit.message, commit.files) for commit in snapshot.commits(snapshot.ancestors(9))]
    assert log == [("Last", ("z.py",)), ("Empty", ()), ("First\n\nBody", ("a b\nc.py", "é.py"))]


def test_links_are_never_followed(shop):
    write_files("outside", {"secret.py": "secret", "tax.py": "secret"})
    os.symlink(Path("outside/secret.py").absolute(), shop.repo.path / "link.py")
    shop.repo.commit({})
    (shop.repo.path / "shop").rename("moved")
    os.symlink(Path("outside").absolute(), shop.repo.path / "shop")
    folder = open_sources([Source("x", folder=shop.repo.path)], Repositories())
    for snapshot in (open_path(shop.repo.path), open_path(shop.repo.path, "HEAD"), folder):
        assert snapshot.files["link.py"].kind == "symlink"
        assert b"secret" not in b"".join(snapshot.read(file) or b"" for file in snapshot.files)


def test_a_file_edited_after_the_listing_does_not_pass_for_its_old_content():
    snapshot = open_path(write_files("plain", {"a.py": "old"}))
    assert snapshot.read("a.py") == b"old"
    write_files("plain", {"a.py": "new"})
    assert snapshot.read("a.py") is None


def test_a_url_is_cloned_once_and_fetched_for_a_new_commit(shop):
    repositories = Repositories({"acme/shop": shop.repo.path.as_uri()})
    clone, commit = repositories.find("Acme/Shop", shop.base[:10])
    assert commit == shop.base and clone.is_relative_to(Path("cache").absolute())
    newer = shop.repo.commit({"new.py": ""})
    assert repositories.find("acme/shop", newer) == (clone, newer)
    newest = shop.repo.commit({"newest.py": ""})
    assert repositories.find("acme/shop", "main") == (clone, newest)
    with pytest.raises(InfrastructureError, match="has no commit 1111"):
        repositories.find("acme/shop", "1" * 40)


@pytest.mark.parametrize("revision", ["--output=made", "--all", "HEAD:shop", "^HEAD", "HEAD~1..HEAD", "a\0b"])
def test_a_revision_is_never_an_option(shop, revision):
    with pytest.raises(InputError, match="has no commit"):
        open_path(shop.repo.path, revision)
    assert not list(shop.repo.path.glob("made*"))


@pytest.mark.parametrize("name", ["--upload-pack=x", "../shop", "a/..", "/etc", "a/b/c"])
def test_a_repository_name_is_never_an_option_or_a_path(name):
    with pytest.raises(InfrastructureError, match="is not a GitHub name"):
        Repositories().find(name, "HEAD")


def test_a_folder_inside_another_repository_is_not_taken_for_it(shop):
    with pytest.raises(InfrastructureError, match="is not a git repository"):
        Repositories({"acme/shop": str(shop.repo.path / "tests")}).find("acme/shop", shop.base)


@pytest.mark.parametrize("revision", [None, "HEAD"])
def test_a_subfolder_sees_only_its_own_history_under_ids_of_its_own(shop, revision):
    snapshot = open_path(shop.repo.path / "tests", revision)
    commits = snapshot.commits(ids := snapshot.ancestors(9))
    assert list(snapshot.files) == ["test_cart.py"]
    assert [(c.message, c.files) for c in commits] == [("", ()), ("Open the shop", ("test_cart.py",))]
    assert [commit.id for commit in commits] == ids and not {shop.base, shop.fix} & set(ids)


@pytest.mark.parametrize(
    ("address", "remote"),
    [
        ("https://user:p@ss@git.example.com:8443/acme/shop.git/", ("git.example.com", "acme/shop")),
        ("ssh://git@git.example.com:22/group/acme/shop", ("git.example.com", "group/acme/shop")),
        ("git@git.example.com:acme/shop.js.git", ("git.example.com", "acme/shop.js")),
        ("../github/shop", None),
        ("file:///srv/acme/shop", None),
    ],
)
def test_a_remote_is_read_without_its_credentials(shop, address, remote):
    assert origin_of(shop.repo.path) is None
    shop.repo.git("remote", "add", "origin", address)
    assert origin_of(shop.repo.path) == remote


def test_ancestors_are_what_git_lists_whatever_was_listed_before():
    repo, heads = Repo("merges"), []
    for number in range(12):
        if number % 4 == 3:
            repo.git("switch", "-q", "-c", f"side{number}", "HEAD~1")
            heads.append(repo.commit({f"side{number}.py": ""}))
            repo.git("switch", "-q", "main")
            repo.git("merge", "-q", "--no-edit", f"side{number}")
            heads.append(repo.git("rev-parse", "HEAD"))
        heads.append(repo.commit({f"{number}.py": ""}))
    for head in (*heads, *heads[::-3], *heads[::2]):
        assert (
            open_path(repo.path, head).ancestors(9) == repo.git("rev-list", "--no-merges", "-9", head).split()
        )
