"""The bash tool, and the workspace that it sees."""

import os
import shlex
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from agent_support import eventually, is_running, needs_proc, needs_ripgrep, needs_sandbox, tools_on

from searchbench.core.errors import InfrastructureError
from searchbench.index.index import Index
from searchbench.snapshots.combined import CombinedSnapshot
from searchbench.snapshots.commit import CommitSnapshot
from searchbench.tools.sets import bash

from support import Repo, index_of

OPEN_SHELL = {"use": "bash", "sandbox": False}
either_shell = pytest.mark.parametrize(
    "shell", [pytest.param({"use": "bash"}, marks=needs_sandbox), OPEN_SHELL]
)
ALL_OF_GIT = "git cat-file --batch-all-objects --batch; git log --all -p; git reflog; git show-ref"


def at(repo, commit, name="acme/shop"):
    return Index(CommitSnapshot(name, repo, commit), cores=1)


@either_shell
def test_history_has_the_ancestors_and_no_trace_of_the_fix(shop, shell):
    repo = shop.repo
    repo.git("tag", "-a", "FUTURE-tag", "-m", "FUTURE release")
    repo.git("checkout", "-q", "-b", "other", shop.base)
    task = repo.commit({"shop/tax.py": "RATE = 1\n"}, "Set the rate")
    repo.commit({"shop/lost.py": "FUTURE = 1\n"}, "FUTURE and unreachable")
    repo.git("reset", "-q", "--hard", task)
    repo.git("repack", "-adk")
    in_clone = subprocess.run(["sh", "-c", ALL_OF_GIT], cwd=repo.path, capture_output=True).stdout
    assert b"FUTURE = 1" in in_clone and b"round_cents = round" in in_clone
    with tools_on(at(repo.path, task), shell | {"characters": 10**6}) as run:
        everything = run("bash", command=f"{ALL_OF_GIT}; grep -ra '' .git").text
        assert "def sales_tax" in everything
        assert not any(mark in everything for mark in ("FUTURE", shop.fix, str(repo.path)))
        assert (
            run("bash", command="git log --format=%s; git status -s").text == "Set the rate\nOpen the shop\n"
        )
        assert run("bash", command="git fsck --no-progress --unreachable").text == ""


def test_a_shallow_clone_gives_what_it_has(shop, tmp_path):
    clone = tmp_path / "odd: name"
    shop.repo.git("clone", "-q", "--depth=1", f"file://{shop.repo.path}", str(clone))
    with tools_on(at(clone, shop.fix), OPEN_SHELL) as run:
        assert run("bash", command="git log --format=%H").text.split() == [shop.fix]


@needs_sandbox
def test_the_sandbox_has_no_clone_cache_task_file_key_network_or_write(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    index = at(shop.repo.path, shop.base)
    private = [shop.repo.path, shop.tasks, Path(os.environ["SEARCHBENCH_CACHE"]), Path(__file__)]
    assert index.graph and all(path.exists() for path in private)
    with tools_on(index, "bash") as run, socket.create_server(("127.0.0.1", 0)) as listener:
        for path in private:
            assert "No such file" in run("bash", command=f"ls {shlex.quote(str(path))}").text
        variables = run("bash", command="env; cat /proc/*/environ").text
        assert "PATH=" in variables and "sk-made-up" not in variables
        reach = f"import socket; socket.create_connection({listener.getsockname()})"
        assert "ConnectionRefusedError" in run("bash", command=f'python -c "{reach}"').text
        assert "Read-only" in run("bash", command="echo x > shop/tax.py").text
        assert "No module named" in run("bash", command="python -c 'import pip'").text


@either_shell
@needs_ripgrep
def test_the_usual_programs_work_and_leave_sightings(shop, shell, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    with tools_on(at(shop.repo.path, shop.base), shell) as run:
        for command in ("rg -n 'def round_cents'", "git grep -n 'def round_cents'"):
            (seen,) = run("bash", command=command).sightings
            assert (seen.path, seen.level, seen.lines) == ("shop/money.py", "shown", ((1, 1),))
        assert run("bash", command="sed -n 1,2p /workspace/shop/tax.py").sightings[0].level == "opened"
        assert (
            run("bash", command="pwd; echo $OPENAI_API_KEY; python3 -c 'print(6*7)'").text
            == "/workspace\n\n42\n"
        )
        assert run("bash", command="exit 3").text == "[exit status 3]"


@either_shell
@needs_proc
def test_time_and_output_are_bounded(shell):
    mark = f"600.{uuid.uuid4().int % 10**9}"
    with tools_on(index_of({"a.py": ""}), shell | {"characters": 100}) as run:
        text = run("bash", command=f"sleep {mark} & seq 100000").text
        assert (
            text.startswith("1\n2\n") and text.endswith("100000\n") and "omitted" in text and len(text) < 150
        )
    with tools_on(index_of({}), shell | {"seconds": 0.2}) as run:
        assert run("bash", command=f"sleep {mark} & sleep {mark}").text == "[killed after 0.2 s]"
    assert eventually(lambda: not is_running(mark))


@either_shell
@needs_proc
def test_a_killed_process_leaves_no_child_and_no_workspace(tmp_path, shell):
    mark, scratch = uuid.uuid4().int % 10**9, tmp_path / "scratch"
    scratch.mkdir()
    script = (
        "from agent_support import *; from support import index_of\n"
        f"with tools_on(index_of({{'a.py': ''}}), {shell}) as run:\n"
        f"    run('bash', command='sleep 600.$(({mark})) & wait')"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, start_new_session=True) as process:
        assert eventually(lambda: is_running(f"600.{mark}")) and any(scratch.glob("*/*"))
        os.killpg(process.pid, 9)
    assert eventually(lambda: not is_running(f"600.{mark}") and not any(scratch.glob("*/*")))


def test_with_no_sandbox_it_runs_only_if_the_user_says_so(monkeypatch):
    monkeypatch.setattr(bash, "sandbox_problem", lambda: "bubblewrap (bwrap) is not installed")
    with pytest.raises(InfrastructureError, match="sandbox = false"):
        bash.Bash().check()
    with tools_on(index_of({"a.py": "x = 1\n"}), OPEN_SHELL) as run:
        assert run("bash", command="git grep x").text == "a.py:x = 1\n"


@either_shell
def test_source_can_be_emptied_or_hidden(shop, shell):
    index = at(shop.repo.path, shop.base)
    with tools_on(index, shell, source="empty") as run:
        listing = run("bash", command=f"ls shop; cat shop/*.py; {ALL_OF_GIT}").text
        assert "money.py" in listing and "round_cents" not in listing
        assert all(seen.level == "listed" for seen in run("bash", command="cat shop/money.py").sightings)
    with tools_on(index, shell, source="hidden") as run:
        assert run("bash", command="ls -A").text == ""


@either_shell
def test_several_repositories_are_folders(shop, shell, tmp_path):
    other = Repo(tmp_path / "bank")
    members = {
        "acme/shop": CommitSnapshot("acme/shop", shop.repo.path, shop.base),
        "acme/bank": CommitSnapshot("acme/bank", other.path, other.commit({"pay.py": "x = 1\n"}, "Pay")),
    }
    with tools_on(Index(CombinedSnapshot(members)), shell) as run:
        assert (
            run("bash", command="ls; git -C acme__bank log --format=%s").text
            == "acme__bank\nacme__shop\nPay\n"
        )
        assert run("bash", command="cat acme__bank/pay.py").sightings[0].path == "acme/bank:pay.py"


@needs_sandbox
def test_memory_that_the_shell_can_write_to_is_bounded():
    with tools_on(index_of({"a.py": ""}), "bash") as run:
        assert "No space left" in run("bash", command="head -c 300M /dev/zero > /dev/shm/big").text
        assert "Read-only" in run("bash", command="echo x > /dev/big").text
        assert run("bash", command="echo x > /dev/shm/small && echo x > /dev/null && echo ok").text == "ok\n"


@needs_sandbox
def test_a_sandbox_that_cannot_start_is_no_fault_of_the_model(monkeypatch, tmp_path):
    monkeypatch.setattr(bash, "shared_workspace", lambda *_: tmp_path / "gone")
    index = index_of({"a.py": ""})
    with pytest.raises(InfrastructureError, match="could not start: bwrap"), tools_on(index, "bash"):
        pass
