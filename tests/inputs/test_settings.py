from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pytest

from searchbench.core.errors import InputError
from searchbench.inputs.plugins import Registry
from searchbench.inputs.settings import Count, Positive, Share, read_table
from searchbench.policy.spec import read_policy


@dataclass(frozen=True)
class Inner:
    share: Share = 0.5
    most: Count | None = None


@dataclass(frozen=True)
class Outer:
    name: str
    seconds: Positive = 1.0
    stop: Literal["tell", "force"] = "tell"
    words: tuple[str, ...] = ()
    store: Path | None = None
    inner: Inner = field(default_factory=Inner)


def table(tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    return read_table(tmp_path / "s.toml")


def test_a_table_is_read_as_its_dataclass_is_annotated(tmp_path):
    text = 'name = "a"\nseconds = 2\nstop = "force"\nwords = ["x"]\nstore = "db"\ninner.most = 3\n'
    expected = Outer("a", 2.0, "force", ("x",), tmp_path.resolve() / "db", Inner(0.5, 3))
    assert table(tmp_path, text).read(Outer) == expected


def test_a_table_over_an_instance_changes_only_what_it_names(tmp_path):
    given = table(tmp_path, 'note = "x"\nseconds = "mine"\ninner.most = 3\n')
    changed = given.read(Outer("a", inner=Inner(0.1)), also=["note"], seconds=4.0)
    assert changed == Outer("a", 4.0, inner=Inner(0.1, 3))


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('name = "b"\nseconds = 0', "8: seconds must be above 0, found 0"),
        ('name = "seconds"\n"seconds" = true', "8: seconds must be a number"),
        ('name = "b"\nstop = "forse"', "8: unknown stop 'forse'. Did you mean 'force'"),
        ('name = "b"\n[b.inner]\nshare = 2', "9: share must be from 0 to 1, found 2"),
        ('name = "b"\nshare = 1', "8: unknown key 'share'"),
        ("# name\nseconds = 1", "8: name is missing"),
        ("", "6: name is missing"),
        ("\nseconds = 99999999999999999999", "8: 99999999999999999999 is too large"),
    ],
)
def test_an_error_names_the_line_in_its_own_table(tmp_path, last, message):
    first = '[a]\nname = "a"\nseconds = 1\nstop = "tell"\ninner.share = 1\n[b]\n'
    with pytest.raises(InputError, match=f"s.toml:{message}"):
        table(tmp_path, first + last).table("b").read(Outer)


@pytest.mark.parametrize(
    "text",
    [
        '[[anchor]]\nweight = 1\nuse = "fuzzy"\n\n[[anchor]]\nuse = "lexical"\nweight = "x"\n',
        'anchor = [\n{ use = "fuzzy", weight = 1 },\n# weight\n\n\n\n{ use = "lexical", weight = "x" },\n]\n',
    ],
)
def test_a_bad_weight_is_blamed_on_its_own_line(tmp_path, text):
    with pytest.raises(InputError, match=r"s\.toml:7: weight must be a number"):
        read_policy(table(tmp_path, text))


def test_a_registry_imports_a_built_in_and_suggests_a_near_name():
    registry = Registry("kind of path", {"plain": "pathlib:Path"})
    assert registry.load("plain") is Path
    with pytest.raises(InputError, match=r"unknown kind of path 'plane'\. Did you mean 'plain'"):
        registry.load("plane")
