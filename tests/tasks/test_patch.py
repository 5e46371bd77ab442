import difflib
import random

import pytest

from searchbench.tasks.patch import FileChange, read_patch

from support import Repo

HUNK = "@@ -2,2 +2,2 @@\n b\n-c\n+C\n"
TEXT = "".join(f"line {n}\n" for n in range(1, 31))


@pytest.mark.parametrize(
    "header",
    [
        "--- a/p/x.py\n+++ b/p/x.py\n",
        "--- p/x.py\n+++ p/x.py\n",
        "--- p/x.py.orig\n+++ p/x.py\n",
        "--- old/p/x.py\t2024-01-02 03:04:05.000 +0000\n+++ new/p/x.py\t2024-01-02 03:04:06.000 +0000\n",
        "--- a/p/x.py  2024-01-02 03:04:05\n+++ b/p/x.py  2024-01-02 03:04:06\n",
        "diff --git a/p/x.py b/p/x.py\n",
        "Here is the fix:\n```diff\n--- a/p/x.py \n+++ b/p/x.py \n",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_headers(header, ending):
    assert read_patch((header + HUNK).replace("\n", ending)) == [FileChange("p/x.py", "p/x.py", [(3, 3)])]


@pytest.mark.parametrize(
    "options", [(), ("--no-prefix",), ("--src-prefix=i/", "--dst-prefix=w/"), ("-U0",), ("--binary",)]
)
def test_what_git_writes(tmp_path, options):
    repo = Repo(tmp_path / "repo")
    kept = {"a/x.py": TEXT, 'é "q".py': "1\n", "with space.py": "2\n", "image.bin": b"\0\1"}
    repo.commit({**kept, "gone.py": "3\n", "old.py": TEXT.upper(), "model.py": TEXT.title()})
    repo.commit(
        {
            "a/x.py": TEXT.replace("line 9\n", ""),
            'é "q".py': "11\n",
            "with space.py": "22\n",
            "image.bin": b"\0\2",
            "gone.py": None,
            "empty.py": "",
            "added.py": "4\n",
            "old.py": None,
            "new.py": TEXT.upper() + "more\n",
            "copy.py": TEXT.title() + "more\n",
        }
    )
    changes = read_patch(repo.git("diff", "--find-copies-harder", *options, "HEAD~", "HEAD"))
    added = [(None, name) for name in ("empty.py", "added.py", "copy.py")]
    lines = {(change.old, change.new): change.lines for change in changes}
    assert lines.keys() == {*zip(kept, kept, strict=True), ("gone.py", None), ("old.py", "new.py"), *added}
    assert (lines["a/x.py", "a/x.py"], lines["old.py", "new.py"]) == ([(9, 9)], [(30, 30)])


def test_diff_marks_an_added_file_with_the_epoch():
    patch = "--- a/x.py\t1970-01-01 00:00:00 +0000\n+++ b/x.py\t2024-01-01 00:00:00\n@@ -0,0 +1 @@\n+x\n"
    assert read_patch(patch) == [FileChange(None, "x.py")]


def test_a_miscounted_hunk_does_not_swallow_the_next_file():
    patch = "--- a/x.py\n+++ b/x.py\n@@ -1,9 +1,9 @@\n-a\n+b\n--- a/y.py\n+++ b/y.py\n" + HUNK
    assert [change.old for change in read_patch(patch)] == ["x.py", "y.py"]


def test_a_repeated_header_is_one_change():
    header = "--- a/x.py\n+++ b/x.py\n"
    patch = header + HUNK + header + HUNK.replace("2,2", "20,2")
    assert read_patch(patch) == [FileChange("x.py", "x.py", [(3, 3), (21, 21)])]


def test_changed_lines_agree_with_difflib():
    """Lines that look like headers are among the content."""
    chance = random.Random(1)
    tricky = ["-- x", "++ y", "@@ -1 +1 @@", "diff --git a/z b/z", "", "- ", "\\", "\f"]
    for _ in range(1500):
        old = [f"{chance.choice(tricky)}{chance.choice(['', n])}\n" for n in range(chance.randint(1, 25))]
        new = list(old)
        for _ in range(chance.randint(1, 4)):
            at = chance.randint(0, len(new))
            new[at : at + chance.randint(0, 2)] = [
                f"{x}\n" for x in chance.choices(tricky, k=chance.randint(0, 2))
            ]
        expected = [
            (start + 1, end) if end > start else (max(start, 1),) * 2
            for kind, start, end, _, _ in difflib.SequenceMatcher(None, old, new).get_opcodes()
            if kind != "equal"
        ]
        patch = "".join(difflib.unified_diff(old, new, "a/x.py", "b/x.py", n=chance.randint(0, 3)))
        assert read_patch(patch) == ([FileChange("x.py", "x.py", expected)] if expected else []), patch


def test_any_text_gives_named_files_and_ordered_lines():
    chance = random.Random(2)
    pieces = [
        "diff --git ",
        "--- ",
        "+++ ",
        "a/x",
        " b/x",
        '"\\303',
        '"',
        "@@ -0 +0,0 @@",
        "\n",
        "\n",
        "\n-",
        "\n+",
    ]
    pieces += ["/dev/null", "rename from ", "new file mode", "\t", "\ud800", HUNK]
    for _ in range(5000):
        for change in read_patch("".join(chance.choices(pieces, k=chance.randint(0, 20)))):
            assert change.old or change.new
            assert all(0 <= first <= last for first, last in change.lines)
