import errno
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from searchbench import open_bundle
from searchbench.bundles.writer import BundleWriter

from support import cli, write_jsonl


@pytest.fixture
def command(shop):
    Path("billed.toml").write_text('use = "parts.py:Billed"\nlog = "log"\nfuse = "fuse"\npause = 0.02')
    return ("round", *shop.flags, "--incumbent", "bm25", "--challenger", "billed.toml", "--repeats", 3)


def attempts():
    return Path("log").read_text().splitlines() if Path("log").exists() else []


def assert_scores_of_an_unbroken_round(command, path):
    cli(*command, "--out", "unbroken")
    for name in ("runs.jsonl", "summary.json"):
        assert Path(path, name).read_bytes() == Path("unbroken", name).read_bytes()
    cli("verify", path)


@pytest.mark.parametrize(("seed", "how"), [(1, signal.SIGKILL), (2, signal.SIGKILL), (3, signal.SIGINT)])
def test_kills_at_random_points_lose_no_finished_run(command, seed, how):
    draw = random.Random(seed)
    finished = {}
    for _ in range(2):
        enough = len(attempts()) + draw.randint(1, 3)
        arguments = map(str, (*command, "--out", "b", "--resume"))
        process = subprocess.Popen(
            [sys.executable, "-m", "searchbench", *arguments],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while len(attempts()) < enough and process.poll() is None:
            time.sleep(0.002)
        time.sleep(draw.uniform(0, 0.04))
        process.send_signal(how)
        process.wait()
        for trace in Path("b/traces/billed").glob("*.jsonl"):
            run = trace.stem.replace(".", " ")
            finished.setdefault(run, attempts().count(run))
    cli(*command, "--out", "b", "--resume")
    assert {run: attempts().count(run) for run in finished} == finished
    assert_scores_of_an_unbroken_round(command, "b")


def test_a_dead_worker_costs_one_attempt_whose_spend_is_shown(command):
    Path("fuse").touch()
    assert "Broken attempts spent a further 100 billed tokens ($0.50)" in cli(*command, "--out", "b").stdout
    assert len(attempts()) == 10
    assert_scores_of_an_unbroken_round(command, "b")


@pytest.mark.parametrize("full_at", ["tasks.jsonl", "weight.1.jsonl", "summary.json", "SHA256SUMS"])
def test_a_full_disk_is_a_message_and_the_round_resumes(command, monkeypatch, full_at):
    write = BundleWriter.write

    def write_until_full(self, name, content):
        if name.endswith(full_at):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, name, content)

    with monkeypatch.context() as patch:
        patch.setattr(BundleWriter, "write", write_until_full)
        assert "No space left" in cli(*command, status=1).stderr
    assert "--resume" in cli("replay", "artifacts/001", status=2).stderr
    cli(*command, "--resume")
    assert len(attempts()) <= 10
    assert_scores_of_an_unbroken_round(command, "artifacts/001")


def test_a_spending_limit_stops_cleanly_and_holds_across_a_resume(command):
    assert "after 200 tokens and $1.00" in cli(*command, "--max-cost-usd", 1, status=1).stderr
    cli(*command, "--max-tokens", 300, "--resume", status=1)
    assert len(attempts()) == 3
    cli(*command, "--resume")
    assert len(attempts()) == 9


@pytest.mark.parametrize("what", ["system billed", "task weight", "scorer searchbench-v1"])
def test_resume_refuses_a_change_and_names_it(command, shop, what):
    cli(*command, "--max-tokens", 1, status=1)
    if what.startswith("system"):
        Path("parts.py").write_text(Path("parts.py").read_text() + "# edited\n")
    elif what.startswith("task"):
        write_jsonl(shop.tasks, [shop.rows[0], {**shop.rows[1], "problem_statement": "new"}, shop.rows[2]])
    scorer = ("--scorer", "searchbench-v1") if what.startswith("scorer") else ()
    assert cli(*command, *scorer, "--resume", status=2).stderr.strip().endswith(f"changed: {what}")


def test_out_never_overwrites(command):
    cli(*command, "--limit", 1, "--out", "b")
    before = Path("b/SHA256SUMS").stat().st_mtime_ns
    assert "never rewritten" in cli(*command, "--out", "b", status=2).stderr
    cli(*command, "--limit", 1, "--out", "b", "--resume")
    assert Path("b/SHA256SUMS").stat().st_mtime_ns == before
    assert "not empty" in cli(*command, "--out", "shop", "--resume", status=2).stderr
    assert open_bundle("b").summary["tasks"]["total"] == 1


def test_two_processes_cannot_write_one_bundle(command):
    with BundleWriter(Path("b")):
        arguments = map(str, (*command, "--out", "b", "--resume"))
        other = subprocess.run(
            [sys.executable, "-m", "searchbench", *arguments], capture_output=True, text=True
        )
    assert (other.returncode, "another process is writing" in other.stderr) == (2, True)
