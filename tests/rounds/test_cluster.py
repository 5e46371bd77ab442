import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from support import cli, write_jsonl

distributed = pytest.importorskip("distributed")

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each with a folder and a cache of its own."""
    processes = []

    def start(name, module, *arguments):
        (folder := tmp_path / name).mkdir()
        environment = {**os.environ, "SEARCHBENCH_CACHE": str(folder / "cache")}
        command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments, *ON_LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=folder, env=environment))

    try:
        card = tmp_path / "scheduler.json"
        start("scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        for name in ("one", "two"):
            start(name, "dask_worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(shop, cluster):
    address, first_worker = cluster
    shop.repos.write_text(f'"acme/shop" = "{shop.repo.path.as_uri()}"')
    Path("billed.toml").write_text('use = "parts.py:Billed"\nlog = "log"\npause = 0.2')
    command = ("round", *shop.flags, "--incumbent", "bm25", "--challenger", "billed.toml", "--repeats", 3)
    cli(*command, "--out", "local")
    over = threading.Event()

    def kill_midway():
        while not over.wait(0.01):
            if Path("one/log").exists() and Path("one/log").read_text().count("\n") == 2:
                Path("parts.py").unlink()
                first_worker.kill()
                over.set()

    threading.Thread(target=kill_midway).start()
    try:
        cli(*command, "--scheduler", address, "--out", "remote")
    finally:
        over.set()
    assert first_worker.poll() == -9
    for name in ("runs.jsonl", "summary.json"):
        assert Path("remote", name).read_bytes() == Path("local", name).read_bytes()
    attempts = (Path("one/log").read_text() + Path("two/log").read_text()).splitlines()
    assert len(set(attempts)) == 9 and len(attempts) <= 10
    assert list(Path("two/cache/repos").iterdir())
    cli("verify", "remote")


def test_an_outage_stops_a_round_on_a_cluster_too(shop, cluster):
    shop.repos.write_text(f'"acme/shop" = "{shop.repo.path.as_uri()}"')
    write_jsonl(shop.tasks, [{**shop.rows[0], "instance_id": f"t{number}"} for number in range(12)])
    Path("agent.toml").write_text('use = "parts.py:Unplugged"\noutage = "."')
    flags = ("--tasks", shop.tasks, "--repos", shop.repos, "--scheduler", cluster[0], "--json")
    tasks = json.loads(cli("run", *flags, "--system", "agent.toml").stdout)["tasks"]
    assert tasks["scored"] in (3, 4)  # The other worker may have begun a fourth.
    assert set(tasks["skipped"].values()) == {"not run"}
