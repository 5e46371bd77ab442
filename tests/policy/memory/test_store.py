import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from searchbench.core.errors import InputError
from searchbench.policy.memory.store import Lesson, add_lessons, read_lessons

SAMPLE = Path(__file__).with_name("format-1.sqlite")
LESSON = Lesson(
    "acme/shop", "rounding", 1_600_000_000, "Totals are a cent low", ("shop/money.py",), "Half up"
)


def altered(statement):
    path = Path(shutil.copy(SAMPLE, "store.sqlite"))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)
    return path


def test_a_store_of_format_1_opens_and_grows():
    path = Path(shutil.copy(SAMPLE, "why? #1.sqlite"))
    assert read_lessons(path) == [LESSON]
    earlier = Lesson("acme/shop", "weight", 5, "Grams", ("a, b.py",))
    add_lessons(path, [earlier, earlier])
    assert read_lessons(path) == [earlier, LESSON]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 2", "has format 2, and this SearchBench reads up to 1. Upgrade"),
        ("PRAGMA application_id = 0", "not a SearchBench memory store"),
    ],
)
def test_a_newer_or_foreign_store_is_refused_and_left_alone(statement, cause):
    path = altered(statement)
    before = path.read_bytes()
    for use in (read_lessons, lambda path: add_lessons(path, [LESSON])):
        with pytest.raises(InputError, match=cause):
            use(path)
    assert path.read_bytes() == before


def test_missing_and_damaged_stores():
    with pytest.raises(InputError, match="no such memory store"):
        read_lessons(Path("none.sqlite"))
    with pytest.raises(InputError, match="lesson rounding is damaged"):
        read_lessons(altered("UPDATE lessons SET files = 'a.py'"))
    Path("notes").write_text("Not a database, but somebody's notes.")
    with pytest.raises(InputError, match="not a memory store"):
        add_lessons(Path("notes"), [LESSON])
    assert Path("notes").read_text() == "Not a database, but somebody's notes."
