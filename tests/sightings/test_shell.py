"""Commands run in a real shell, so each case checks the reader against what the programs really print."""

import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from searchbench.sightings.observer import Observer
from searchbench.sightings.workspace import Workspace
from searchbench.snapshots.opening import open_path

from support import write_files

PATHS = ("top.py", "pkg/a.py", "pkg/b-1-c.py", "pkg/sub/a.py")
LENGTH = 30


def line_of(path, number):
    return f"value_{number}_of_file_{PATHS.index(path)} = {number}"


FILES = {path: "".join(line_of(path, n) + "\n" for n in range(1, LENGTH + 1)) for path in PATHS}
SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


class Terminal:
    def __init__(self, folder, with_snapshot=True, keeps_directory=False):
        self.root = write_files(folder / "checkout", FILES)
        snapshot = open_path(write_files(folder / "pristine", FILES)) if with_snapshot else None
        self.observer = Observer(Workspace(str(self.root), snapshot), keeps_directory=keeps_directory)

    def run(self, command):
        command = command.replace("ROOT", str(self.root))
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.output = done.stdout
        return self.observer.sightings("bash", {"command": command}, done.stdout, done.returncode != 0)


def described(sightings):
    return sorted(
        " ".join([s.path, "edited" if s.edited else s.level, *(f"{a}-{b}" for a, b in s.lines)])
        for s in sightings
    )


@pytest.fixture(params=[True, False], ids=["snapshot", "no snapshot"])
def terminal(request, tmp_path):
    return Terminal(tmp_path, request.param)


REWRITE = "p = 'pkg/a.py'\ns = open(p).read()\n{}\nopen(p, 'w').write(s)\n"
CASES = {
    "cat pkg/a.py": ["pkg/a.py opened 1-30"],
    "cat < ./top.py": ["top.py opened 1-30"],
    "cd ROOT/pkg && sed -n '3,5p;9p' sub/a.py": ["pkg/sub/a.py opened 3-5 9-9"],
    "(cd pkg; head -2 a.py); echo ---; head -n 1 top.py": ["pkg/a.py opened 1-2", "top.py opened 1-1"],
    "nl -ba top.py | sed -n '28,99p'": ["top.py opened 28-30"],
    "tail -n +10 top.py | head -3": ["top.py opened 10-12"],
    "awk 'NR>=4 && NR<7' top.py": ["top.py opened 4-6"],
    'f=pkg/a.py; sed -n 1,2p "$f"': ["pkg/a.py opened 1-2"],
    'for f in top.py pkg/a.py; do echo "# $f"; head -1 $f; done': [
        "pkg/a.py opened 1-1",
        "top.py opened 1-1",
    ],
    "timeout 5 bash -lc 'cd pkg && head -1 a.py'": ["pkg/a.py opened 1-1"],
    "grep -n value_7_ top.py": ["top.py shown 7-7"],
    "cat top.py | grep -n -A1 value_7_": ["top.py shown 7-8"],
    "grep -n value_7_ top.py; grep -n absent pkg/a.py": ["top.py shown 7-7"],
    "grep -rn -B1 -e value_7_of_file_2 . --include '*.py'": ["pkg/b-1-c.py shown 6-7"],
    "grep -rl value_7_of_file_3 ROOT": ["pkg/sub/a.py listed"],
    "grep -c value_7_of_file_1 pkg/*.py": ["pkg/a.py listed"],
    "find . -name '*.py' | xargs grep -n value_2_of_file_0": ["top.py shown 2-2"],
    "find pkg -name a.py -exec grep -Hn value_2_of_file_1 {} \\;": ["pkg/a.py shown 2-2"],
    "find pkg -name a.py": ["pkg/a.py listed", "pkg/sub/a.py listed"],
    "ls pkg/sub": ["pkg/sub/a.py listed"],
    "ls -la pkg": ["pkg/a.py listed", "pkg/b-1-c.py listed"],
    "ls -R": [f"{path} listed" for path in sorted(PATHS)],
    "ls -R pkg | grep a.py": [],
    "wc -l pkg/a.py": ["pkg/a.py listed"],
    "echo cat pkg/a.py": [],
    "# cat pkg/a.py": [],
    "cat pkg/missing.py": [],
    "cat pkg/missing.py && cat top.py": [],
    "cat pkg/missing.py 2>&1 || head -1 top.py": ["top.py opened 1-1"],
    "head -1 top.py || cat pkg/a.py": ["top.py opened 1-1"],
    "cd nowhere && cat top.py": [],
    "ls nowhere/x.py": [],
    "python3 -c 'raise KeyError' && cat top.py": [],
    "cat top.py > ../copy.py": [],
    "python3 -V && echo 'raise KeyError' > new.py && python3 ROOT/new.py": [],
    "python3 -c \"open('a.tmp', 'w').write(''); open('a.tmp').read()\"": [],
    "cat top.py | wc -l": [],
    "cat top.py; fi": [],
    "grep absent top.py": [],
    "sed -n '99,100p' top.py": [],
    "cat > notes.py <<'EOF'\ncat top.py\nEOF\ncat notes.py": [],
    "sed -i.bak 's/= 1$/= 0/' top.py pkg/a.py": ["pkg/a.py edited", "top.py edited"],
    "sed -i 's/unclosed' top.py": [],
    "head -1 top.py && echo x >> top.py": ["top.py edited 1-1"],
    f"python3 - <<'EOF'\n{REWRITE.format('')}EOF": ["pkg/a.py edited"],
    f"python3 - <<'EOF'\n{REWRITE.format('assert not s')}EOF": [],
    f"cat > fix.py <<'EOF'\n{REWRITE.format('')}EOF": [],
    f"cat <<'EOF' > ../fix.py\n{REWRITE.format('')}EOF\npython3 ../fix.py": ["pkg/a.py edited"],
    "python3 -c \"from pathlib import Path; p = Path('pkg') / 'a.py'; p.write_text(p.read_text())\"": [
        "pkg/a.py edited"
    ],
    "python3 -c \"open('new.py', 'w').write('')\"": [],
}


@pytest.mark.parametrize("command", CASES)
def test_a_command_gives_its_sightings(terminal, command):
    assert described(terminal.run(command)) == CASES[command], terminal.output


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tail -3 top.py", ["top.py opened 28-30"]),
        ("grep -A1 value_7_ top.py", ["top.py shown 7-8"]),
        ("sed -n '/value_3_/,/value_5_/p' top.py", ["top.py opened 3-5"]),
        ("head -qn 1 pkg/*.py", ["pkg/a.py opened 1-1", "pkg/b-1-c.py opened 1-1"]),
        ("python3 -c \"print(open('top.py').read())\"", ["top.py opened 1-30"]),
        ("cp pkg/a.py top.py", ["top.py edited"]),
    ],
)
def test_the_snapshot_tells_what_the_command_does_not(tmp_path, command, expected):
    assert described(Terminal(tmp_path).run(command)) == expected


def test_a_patch_edits_when_it_is_applied_and_not_when_it_is_written(terminal):
    hunk = f"@@ -1,2 +1,2 @@\n-{line_of('top.py', 1)}\n+x\n {line_of('top.py', 2)}\n"
    assert terminal.run(f"cat > fix.diff <<'EOF'\n--- a/top.py\n+++ b/top.py\n{hunk}EOF") == ()
    assert terminal.run("git apply --check fix.diff") == ()
    assert described(terminal.run("git apply fix.diff")) == ["top.py edited"]
    assert not any(seen.edited for seen in terminal.run("git apply fix.diff"))


@pytest.mark.parametrize(("keeps", "path"), [(True, "pkg/sub/a.py"), (False, "a.py")])
def test_cd_outlives_a_call_only_in_a_lasting_shell(keeps, path):
    observer = Observer(Workspace("/repo"), keeps_directory=keeps)
    observer.sightings("bash", {"command": "cd pkg/sub"}, "")
    assert described(observer.sightings("bash", {"command": "cat a.py"}, "x\n")) == [f"{path} opened 1-1"]


def test_lines_that_were_cut_are_not_shown(tmp_path):
    lines = FILES["top.py"].split("\n")
    head, tail = "\n".join(lines[:5])[:-4], "\n".join(lines[26:])
    cut = f"<output_head>\n{head}\n</output_head>\n<elided_chars>\n9\n</elided_chars>\n<output_tail>\n{tail}"
    output = f"<returncode>0</returncode>\n<warning>\nToo long.\n</warning>{cut}</output_tail>"
    seen = Terminal(tmp_path).observer.sightings("bash", {"command": "cat top.py"}, output)
    assert described(seen) == ["top.py opened 1-4 27-30"]


numbers = st.integers(1, LENGTH + 5)
filters = st.one_of(
    st.builds("head -{}".format, numbers),
    st.builds("tail -n {}{}".format, st.sampled_from(["", "+"]), numbers),
    st.builds("sed -n '{},{}p'".format, numbers, numbers),
    st.builds("awk 'NR>={} && NR<={}'".format, numbers, numbers),
    st.builds("grep {} value_{}_".format, st.sampled_from(["", "-n", "-A2", "-n -C 1"]), numbers),
    st.sampled_from(["cat", "cat -n", "nl -ba"]),
)


@st.composite
def readings(draw):
    path = draw(st.sampled_from(PATHS))
    folder, _, name = path.rpartition("/")
    start, written = draw(
        st.sampled_from(
            [("", path), ("", f"'./{path}'"), ("", f'"ROOT/{path}"'), (f"cd ./{folder} && ", name)]
        )
    )
    pipeline = f"{draw(filters)} {written}"
    if not pipeline.startswith(("grep", "nl", "cat -n")) and draw(st.booleans()):
        pipeline += " | " + draw(
            filters.filter(lambda text: not text.startswith(("nl", "cat -n", "grep -n")))
        )
    return f"({start}{pipeline})"


@settings(SEEDED, max_examples=150)
@given(st.lists(readings(), min_size=1, max_size=3))
def test_the_lines_sighted_are_the_lines_that_the_shell_printed(tmp_path, commands):
    terminal = Terminal(tmp_path)
    sightings = terminal.run("; echo =====; ".join(commands))
    claimed = {(s.path, n) for s in sightings for first, last in s.lines for n in range(first, last + 1)}
    printed = {(p, n) for p in PATHS for n in range(1, LENGTH + 1) if line_of(p, n) + "\n" in terminal.output}
    assert claimed == printed


FRAGMENTS = [
    *"cat sed -n -i head tail grep rg -l -c ls -R tree find -exec xargs cd popd bash for in do done".split(),
    *"git show -C python patch apply_patch cp mv rm tee awk echo f=x $f ${ $( ` $' {a,b}/x * -- - ~".split(),
    *"&& || | ; & ( ) < > >> << <<- <<< 2>&1 ' \" \\ # EOF 1,5p 0,0p +0 : .. / é".split(),
    *PATHS,
    *(" ", "\n", "\t", "\0", "9" * 30, "--- a/top.py\n", "@@ -0,0 ", "No such file or directory"),
]
noise = st.builds(
    str.join, st.sampled_from([" ", " ", ""]), st.lists(st.sampled_from(FRAGMENTS), max_size=14)
)


@settings(SEEDED, max_examples=400)
@given(noise, noise, st.booleans())
def test_any_text_gives_well_formed_sightings_inside_the_repository(command, output, failed):
    sightings = Observer(Workspace("/repo")).sightings("bash", {"command": command}, output, failed)
    assert len({seen.path for seen in sightings}) == len(sightings)
    for seen in sightings:
        assert not seen.path.startswith(("/", "../"))
        assert all(1 <= first <= last for first, last in seen.lines)
