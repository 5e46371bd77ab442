from click.testing import CliRunner
from rich.console import Console

from searchbench.cli.main import main
from searchbench.reports.terminal import table

from support import cli, write_jsonl


def printed(drawn, width):
    console = Console(width=width)
    with console.capture() as capture:
        console.print(drawn)
    return [line.rstrip() for line in capture.get().splitlines()]


def test_in_a_narrow_terminal_words_wrap_and_figures_stay_whole():
    drawn = table(["measure", "a long header"], [["tokens, median", "+0.115 [-0.021, +0.265]"]], "lr")
    assert printed(drawn, 80)[2:] == ["tokens, median  +0.115 [-0.021, +0.265]"]
    assert printed(drawn, 33)[2:] == ["tokens,   +0.115 [-0.021, +0.265]", "median"]


def test_a_path_that_does_not_fit_loses_its_middle():
    drawn = table(["file", "hop"], [["src/package/deep/inside/fields.py", "1"]], "cr")
    assert printed(drawn, 80)[2:] == ["src/package/deep/inside/fields.py    1"]
    assert printed(drawn, 23)[2:] == ["src/pa…e/fields.py    1"]


def test_what_the_terminal_cannot_encode_is_escaped():
    write_jsonl("tasks.jsonl", [{"instance_id": "a", "gold_files": ["a.py"]}])
    write_jsonl("mine.jsonl", [{"instance_id": "a", "files": ["才.py"]}])
    cli("score", "mine.jsonl", "--tasks", "tasks.jsonl", "--no-graph", "--out", "scored")
    shown = CliRunner(charset="cp1252").invoke(main, ["replay", "scored"], catch_exceptions=False)
    assert "\\u624d.py" in shown.stdout
