import gzip
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from searchbench.bundles.bundle import open_bundle
from searchbench.importers.trajectories import documents

from support import SHOP_BUGS, cli, write_files, write_jsonl

MONEY = "def round_cents(amount):\n"
CALLS = [
    ("cat /srv/x/shop/shipping.py /srv/x/shop/invented.py", "from shop.cart import Cart\n"),
    ("cat /srv/x/shop/money.py", MONEY),
    ("cat /srv/x/shop/tax.py", "from shop.money import round_cents\n"),
    ("sed -i s/a/b/ /srv/x/shop/money.py", ""),
    ("python -m pytest", "1 passed\n"),
]


def run(calls=CALLS, prompt="Fix it.", info=None, **fields):
    messages = [{"role": "user", "content": prompt}]
    for command, output in calls:
        usage = {"prompt_tokens": 90, "completion_tokens": 10}
        messages += [
            {
                "role": "assistant",
                "content": f"```bash\n{command}\n```",
                "extra": {"response": {"usage": usage}},
            },
            {"role": "user", "content": output},
        ]
    return json.dumps(
        {"trajectory_format": "mini-swe-agent-1", "info": info or {}, "messages": messages, **fields}
    )


def imported(*arguments):
    result = cli("import", *arguments, "--out", "out")
    return open_bundle("out"), result.stderr


def ids(bundle):
    return [row["instance_id"] for row in bundle.runs]


def test_a_run_is_scored_against_its_snapshot_and_repair_is_not_search(shop, tmp_path):
    write_files(".", {"rounding.json": run()})
    bundle, _ = imported(tmp_path / "rounding.json", *shop.flags, "--scorer", "searchbench-v1")
    (row,) = bundle.runs
    assert row["files"] == ["shop/money.py"]
    wanted = ("gold_hop", "tokens_to_first_exact_anchor", "tokens_after_first_exact_anchor", "billed_tokens")
    assert [row["metrics"][name] for name in wanted] == [0, 200, 100, 500]
    assert [seen.path for seen in bundle.traces("rounding")[0].steps[0].sightings] == ["shop/shipping.py"]
    assert "opened at step 2" in cli("replay", "out", "rounding").stdout
    cli("verify", "out")
    assert not any(str(tmp_path).encode() in f.read_bytes() for f in Path("out").rglob("*") if f.is_file())


def test_with_no_graph_the_root_can_be_given(shop):
    write_files(".", {"rounding.json": run()})
    bundle, _ = imported("rounding.json", "--tasks", shop.tasks, "--no-graph", "--root", "/srv/x")
    assert (bundle.runs[0]["metrics"]["exact"], bundle.manifest.graph_builder) == (1, None)


def test_tasks_are_matched_by_id_name_folder_or_issue_text(shop):
    issue = SHOP_BUGS["vague"][0].replace(" ", "\r\n ")
    files = {
        "a.json": run(instance_id="rounding"),
        "weight__a1B2c3D/agent/trajectory.json": run(),
        "b.json": run(prompt=f"<issue>{issue}</issue>"),
        "rounding-second-try.json": run(),
        "surrounding.json": run(),
    }
    bundle, _ = imported(write_files("runs", files), "--tasks", shop.tasks, "--no-graph")
    runs = [(row["instance_id"], row["repeat"]) for row in bundle.runs]
    assert runs == [("rounding", 0), ("rounding", 1), ("surrounding", 0), ("vague", 0), ("weight", 0)]
    assert bundle.manifest.warnings[0].startswith("No task matches surrounding")


def test_instance_id_names_the_task_and_a_wrong_one_gets_a_hint(shop):
    write_files(".", {"a.json": run()})
    flags = ("a.json", "--tasks", shop.tasks, "--no-graph", "--instance-id")
    assert "Did you mean 'weight'?" in cli("import", *flags, "wieght", status=2).stderr
    assert ids(imported(*flags, "weight")[0]) == ["weight"]


def test_limit_leaves_out_the_runs_of_other_tasks(shop):
    folder = write_files("runs", {"rounding.json": run(), "weight.json": run()})
    assert ids(imported(folder, "--tasks", shop.tasks, "--no-graph", "--limit", 1)[0]) == ["rounding"]


def test_with_no_task_steps_and_usage_are_shown():
    cli("import", "-", "--out", "out", stdin=run())
    metrics = open_bundle("out").runs[0]["metrics"]
    assert (metrics["model_calls"], metrics["billed_tokens"], metrics["exact"]) == (5, 500, None)
    assert "python -m pytest" in cli("replay", "out", "stdin").stdout


def test_two_models_are_two_systems_and_are_compared(shop):
    files = {f"{m}/rounding.json": run(info={"config": {"model": {"model_name": f"x/{m}"}}}) for m in "ab"}
    bundle, _ = imported(write_files("runs", files), "--tasks", shop.tasks, "--no-graph")
    assert bundle.manifest.comparisons == [("mini-swe-agent+a", "mini-swe-agent+b")]


@pytest.mark.parametrize(("calls", "status"), [(CALLS, "completed"), (CALLS[:2], "budget")])
def test_running_out_fails_a_search_only_if_it_had_no_answer(calls, status):
    write_files(".", {"a.json": run(calls, info={"exit_status": "LimitsExceeded"})})
    assert imported("a.json", "--root", "/srv/x")[0].runs[0]["status"] == status


@pytest.mark.parametrize(
    ("report", "resolved"),
    [
        ({"resolved_ids": ["rounding"], "empty_patch_ids": ["weight"]}, [1, None, 0]),
        ({"resolved": ["rounding"], "no_logs": []}, [1, 0, 0]),
        ({"weight": {"resolved": True}}, [None, None, 1]),
    ],
)
def test_a_swebench_report_gives_resolved(shop, report, resolved):
    folder = write_files("runs", {f"{name}.json": run() for name in SHOP_BUGS})
    write_jsonl("report.json", [report])
    bundle, _ = imported(folder, "--tasks", shop.tasks, "--no-graph", "--report", "report.json")
    assert [row["metrics"].get("resolved") for row in bundle.runs] == resolved


def test_a_file_that_is_no_report_is_refused_before_any_work():
    write_files(".", {"a.json": run()})
    assert (
        "a.json:1: not a SWE-bench report" in cli("import", "a.json", "--report", "a.json", status=2).stderr
    )


def test_unreadable_files_and_lines_are_reported_and_the_rest_go_on(tmp_path):
    files = {
        "cut.traj.json": run()[:80],
        "many.jsonl": f"{run(instance_id='one')}\n{{oops\n{run(instance_id='two')}\n",
        "packed.json.gz": gzip.compress(run().encode()),
        "torn.json.gz": gzip.compress(run().encode())[:50],
        "preds.json": "{}",
        "run.log": "started\n",
    }
    bundle, stderr = imported(write_files(tmp_path / "runs", files))
    assert ids(bundle) == ["one", "packed", "two"]
    problems = bundle.manifest.details["problems"]
    assert [problem.split(": ")[0].rpartition("/")[2] for problem in problems] == [
        "cut.traj.json:1",
        "many.jsonl:2",
        "torn.json.gz",
    ]
    assert "many.jsonl:2: not valid JSON" in stderr
    assert str(tmp_path) not in "".join(problems)


def test_input_with_no_run_is_an_error_and_leaves_no_bundle():
    write_files(".", {"a.json": "{}"})
    assert "a.json:1: not a trajectory" in cli("import", "a.json", "--out", "out", status=2).stderr
    assert "b.json: no such file" in cli("import", "b.json", "--out", "out", status=2).stderr
    assert not Path("out").exists()


def write_archive(name, members):
    """A member whose content is None is a link."""
    if name.endswith(".zip"):
        with zipfile.ZipFile(name, "w") as archive:
            for path, content in members.items():
                info = zipfile.ZipInfo(path)
                info.external_attr = (0o120777 if content is None else 0o100644) << 16
                archive.writestr(info, content or "good.json", zipfile.ZIP_DEFLATED)
        return
    with tarfile.open(name, f"w:{name.rpartition('.')[2]}") as archive:
        for path, content in members.items():
            info = tarfile.TarInfo(path)
            info.type, info.size = (
                (tarfile.SYMTYPE, 0) if content is None else (tarfile.REGTYPE, len(content))
            )
            archive.addfile(info, io.BytesIO(content or b""))


@pytest.mark.parametrize("name", ["runs.zip", "runs.tar.gz", "runs.tar.xz"])
def test_an_archive_is_read_without_its_links_and_escaping_paths(name):
    content = run().encode()
    write_archive(
        name, {"../up.json": content, "/root.json": content, "link.json": None, "r/good.json": content}
    )
    bundle, stderr = imported(name)
    assert ids(bundle) == ["good"]
    assert (stderr.count("leads out of the archive"), stderr.count("is a link")) == (2, 1)


@pytest.mark.parametrize("name", ["bomb.zip", "bomb.tar.gz", "bomb.json.gz"])
def test_a_bomb_is_refused(name, monkeypatch):
    monkeypatch.setattr("searchbench.importers.trajectories.inputs.ALWAYS_ALLOWED_BYTES", 1 << 20)
    content = b" " * (4 << 20)
    if name.endswith(".json.gz"):
        Path(name).write_bytes(gzip.compress(content))
    else:
        write_archive(name, {"a.json": content})
    assert f"{name}: cannot be read: it unpacks to over 500 times" in cli("import", name, status=2).stderr


def test_a_run_over_the_limit_is_refused_but_a_longer_file_of_runs_is_not(monkeypatch):
    monkeypatch.setattr(documents, "MAX_RUN_BYTES", 2 * len(run()))
    write_files(".", {"big.json": run(CALLS * 3), "many.jsonl": (run() + "\n") * 3})
    bundle, stderr = imported("big.json", "many.jsonl")
    assert ids(bundle) == ["many-1", "many-2", "many-3"]
    assert "big.json: a run is larger than the limit" in stderr
