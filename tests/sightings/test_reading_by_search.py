"""However a real program shows a file's lines, exactly those are sighted, with the tokens that they cost."""

import shutil
import subprocess

import pytest

from searchbench.core.tokens import count_tokens
from searchbench.sightings.observer import Observer
from searchbench.sightings.workspace import Workspace
from searchbench.snapshots.opening import open_path

from support import write_files


def source(name):
    """Like real code, it has blank lines, lines that repeat, colons and dashes."""
    return "".join(
        f"def {name}_step_{n}(low: int) -> int:\n    low -= 1\n    return low\n\n" for n in range(12)
    )


FILES = {"top.py": source("top"), "pkg/a-1.py": source("alpha"), "pkg/b.py": source("beta")}
GIT = "git init -q . && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("checkout"), FILES)
    subprocess.run(GIT, shell=True, cwd=folder, check=True)
    return folder


def run(root, command, with_snapshot=True):
    program = next((word for word in ("rg", "perl") if word in command.split()), "bash")
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(["bash", "-c", command], cwd=root, text=True, **pipes)
    return sighted(root, command, done.stdout, done.returncode != 0, with_snapshot), done.stdout


def sighted(root, command, output, failed, with_snapshot):
    observer = Observer(Workspace(str(root), open_path(root) if with_snapshot else None))
    return observer.sightings("bash", {"command": command}, output, failed)


NUMBERED = [
    "rg -n -A14 alpha_step_2",
    "rg -n -A 14 alpha_step_2 pkg/a-1.py",
    "rg -n --heading --after-context=14 alpha_step_2 .",
    "rg --json -A14 alpha_step_2",
    "rg -n -A30 alpha_step_2 pkg | head -15",
    "rg -n -B30 alpha_step_9 | sed -n 3,17p",
    "grep -rn -A14 alpha_step_2 pkg",
    "grep -n '' pkg/a-1.py | sed -n 9,23p",
    "cat -n pkg/a-1.py | grep -A14 alpha_step_2",
    "git grep -n -A14 alpha_step_2",
    "git grep -n -A14 alpha_step_2 HEAD -- pkg",
    "sed -n 9,23p pkg/a-1.py | cut -c1-8",
]
UNNUMBERED = [
    "rg -A14 alpha_step_2",
    "rg -A14 alpha_step_2 pkg/a-1.py",
    "grep -r -A14 alpha_step_2 .",
    "cd pkg && grep -A 14 alpha_step_2 a-1.py",
    "cd pkg; rg -A14 alpha_step_2",
    "git grep -A14 alpha_step_2",
    "cat pkg/a-1.py | rg -A14 alpha_step_2",
]
ONLY_BY_TEXT = [
    "rg --heading -N -A14 alpha_step_2 .",
    "grep -h -A14 alpha_step_2 pkg/*.py",
    "cat pkg/*.py | grep -A14 alpha_step_2",
    "find . -name a-1.py -exec grep -A14 alpha_step_2 {} \\;",
    "find . -name a-1.py | xargs sed -n 9,23p",
    "perl -ne 'print if 9..23' pkg/a-1.py",
    "awk '/alpha_step_2/{n=15} n&&n--{print NR\": \"$0}' pkg/a-1.py",
    "sed -n 5,40p pkg/a-1.py | grep -n -A14 alpha_step_2",
    "git blame -L9,23 pkg/a-1.py",
    "git status --short; grep -A14 alpha_step_2 pkg/a-1.py",
    "python3 -c \"[print(n, l, end='') for n, l in enumerate(open('pkg/a-1.py'), 1) if 8 < n < 24]\"",
]


@pytest.mark.parametrize("command", NUMBERED + UNNUMBERED + ONLY_BY_TEXT)
def test_each_way_of_showing_lines_gives_exactly_those(root, command):
    sightings, output = run(root, command)
    assert [(seen.path, seen.lines) for seen in sightings] == [("pkg/a-1.py", ((9, 23),))], output
    assert 0.7 * count_tokens(output) < sightings[0].tokens <= count_tokens(output)


@pytest.mark.parametrize("command", NUMBERED)
def test_numbered_lines_need_no_snapshot(root, command):
    assert [seen.lines for seen in run(root, command, False)[0]] == [((9, 23),)]


@pytest.mark.parametrize("command", UNNUMBERED)
@pytest.mark.parametrize(("context", "level"), [("9", "opened"), ("8", "shown")])
def test_with_no_snapshot_ten_unnumbered_lines_in_a_row_open_a_file(root, command, context, level):
    sightings, output = run(root, command.replace("14", context), False)
    assert [(seen.path, seen.level) for seen in sightings] == [("pkg/a-1.py", level)], output


@pytest.mark.parametrize("command", ["rg alpha_step", "grep alpha_step pkg/a-1.py"])
def test_many_scattered_hits_open_nothing(root, command):
    assert [seen.level for seen in run(root, command, False)[0]] == ["shown"]


@pytest.mark.parametrize("with_snapshot", [True, False])
def test_two_searches_in_one_command_keep_their_own_context(root, with_snapshot):
    command = "grep -n -A2 top_step_1\\( top.py; grep -n -A12 beta_step_5 pkg/b.py"
    lines = {seen.path: seen.lines for seen in run(root, command, with_snapshot)[0]}
    assert lines == {"top.py": ((5, 7),), "pkg/b.py": ((21, 33),)}


@pytest.mark.parametrize(
    "parts",
    [
        ("grep -Hn -A20 top_step_1\\( top.py", "grep -rn beta_step_5 pkg"),
        ("sed -n 1,40p top.py", "nl -ba pkg/b.py | sed -n 5,7p"),
        ("grep -rl top_step_3 . --include=*.py", "cat pkg/b.py"),
    ],
)
def test_each_file_is_charged_for_its_own_part_of_the_output(root, parts):
    expected = [count_tokens(run(root, part)[1]) for part in parts]
    assert [seen.tokens for seen in run(root, "; ".join(parts))[0]] == expected


def test_a_share_that_cannot_be_told_is_unknown(root):
    assert [seen.tokens for seen in run(root, "cat top.py pkg/b.py", False)[0]] == [None, None]


@pytest.mark.parametrize("with_snapshot", [True, False])
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat top.py", "bwrap: setting up uid map: Operation not permitted\n"),
        ("cat top.py; ls", "bwrap: setting up uid map: Operation not permitted\n"),
        ("sed -n 1,40p top.py; head pkg/b.py", "Killed\n"),
        ("grep -A20 step top.py", "Segmentation fault\n"),
        ("sed -i s/a/b/ top.py", "sed: couldn't open temporary file ./sedA1: Read-only file system\n"),
        ("echo x >> top.py", "bash: line 1: top.py: Permission denied\n"),
        ("sed -i s/a/b/ top.py && pytest", "This command requires approval"),
        ("sleep 999; cat top.py", "Command timed out after 2m\n"),
    ],
)
def test_a_command_that_failed_opens_nothing(root, command, output, with_snapshot):
    assert sighted(root, command, output, True, with_snapshot) == ()


@pytest.mark.parametrize("with_snapshot", [True, False])
@pytest.mark.parametrize(
    "command", ["cat top.py; false", "cat top.py missing.py", "head -30 top.py && grep absent pkg/b.py"]
)
def test_what_was_shown_before_a_failure_still_counts(root, command, with_snapshot):
    assert [(seen.path, seen.level) for seen in run(root, command, with_snapshot)[0]] == [
        ("top.py", "opened")
    ]
