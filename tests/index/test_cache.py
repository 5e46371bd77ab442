import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from searchbench.index import extract
from searchbench.index.cache import Cache

from support import cli

DATABASE = Path("cache/index.sqlite")


def edges(shop, revision):
    return cli("graph", "edges", "--repo", shop.repo.path, "--rev", revision).stdout


def test_a_second_commit_parses_only_what_changed(shop, monkeypatch):
    edges(shop, shop.base)
    parsed, real = [], extract.extract
    monkeypatch.setattr(extract, "extract", lambda text, *rest: parsed.append(text) or real(text, *rest))
    edges(shop, shop.fix)
    assert parsed == ["round_cents = round  # FUTURE\n"]


def change_values(_):
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.execute("UPDATE entries SET value = CAST('[]' AS BLOB)")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: DATABASE.write_bytes(b"not a database" * 99),
        lambda content: DATABASE.write_bytes(b""),
        lambda content: DATABASE.write_bytes(content[: len(content) // 2]),
        lambda content: DATABASE.write_bytes(
            content[:4096] + random.Random(0).randbytes(len(content) - 4096)
        ),
        change_values,
    ],
)
def test_a_damaged_cache_heals(shop, damage):
    healthy = edges(shop, shop.base)
    damage(DATABASE.read_bytes())
    assert edges(shop, shop.base) == healthy != ""


def test_processes_share_a_new_cache():
    script = (
        "import sys; from searchbench.index.cache import Cache\n"
        "for n in range(100): Cache().get_or_make('s', f'{sys.argv[1]}{n}', lambda: b'x' * n)"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(Cache().get_many("s", [f"{name}{n}" for name in "abc" for n in range(100)])) == 300


def test_clear_removes_only_our_own_files(shop):
    edges(shop, shop.base)
    Path("cache/notes.txt").write_text("mine")
    assert json.loads(cli("cache", "info", "--json").stdout)["bytes"]["index"] > 0
    cli("cache", "clear", "--all")
    assert [path.name for path in Path("cache").iterdir()] == ["notes.txt"]
