"""Real runs against their model-labelled facts."""

import json

from searchbench.bundles.bundle import open_bundle
from searchbench.core.trace import total_usage

from support import cli, public_data, write_jsonl

# The labels never count a grep as opening. In this run, one at step 4 shows 16 lines in a row.
OPENED_BY_GREP = {"django__django-13710": {"first_opened_step": 4, "input_tokens_through_opened_step": 7854}}


def expected(is_archived):
    rows = map(json.loads, public_data("trajectories/expected.jsonl").read_text().splitlines())
    rows = (row | OPENED_BY_GREP.get(row["instance_id"], {}) for row in rows)
    return [row for row in rows if ("lite99" in row["file"]) == is_archived]


def check(bundle, name, facts):
    (trace,) = bundle.traces(name)
    metrics = next(row["metrics"] for row in bundle.runs if row["instance_id"] == name)
    usage = total_usage([] if trace.totals.incomplete else [trace.usage])
    opened = metrics["first_opened_step"]
    by_step = opened and not (trace.totals.estimated or trace.totals.incomplete)
    found = {
        "model_calls": metrics["model_calls"],
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "cached_input_tokens": usage.cached,
        "first_listed_step": metrics["first_listed_step"],
        "first_content_step": metrics["first_shown_step"],
        "first_opened_step": opened,
        "input_tokens_through_opened_step": (
            total_usage(step.usage for step in trace.steps if step.step <= opened).input if by_step else None
        ),
    }
    assert found == {key: facts[key] for key in found}, facts["file"]


def test_each_labelled_run_has_its_calls_tokens_and_steps():
    rows = expected(is_archived=False)
    assert len(rows) == 14
    for number, facts in enumerate(rows):
        name, flags = facts["instance_id"] or "unjudged", []
        if facts["gold_files"]:
            flags = [
                "--tasks",
                write_jsonl("tasks.jsonl", [{"instance_id": name, "gold_files": facts["gold_files"]}]),
            ]
        flags += [] if facts["format"] == "openhands-v0" else ["--instance-id", name]
        cli("import", public_data(f"trajectories/{facts['file']}"), *flags, "--no-graph", "--out", number)
        check(open_bundle(str(number)), name, facts)


def test_one_run_in_three_formats_gives_the_same_sightings():
    folder = public_data("trajectories/one-run-three-formats")
    named = [f"{file.stem}={file}" for file in folder.iterdir()]
    cli("import", *named, "--instance-id", "run", "--out", "out")
    first, *others = (
        [(s.step, s.sightings) for s in trace.steps] for trace in open_bundle("out").traces("run")
    )
    cli("import", folder, "--out", "once")
    assert len(open_bundle("once").runs) == 1
    assert sum(len(seen) for _, seen in first) > 50
    assert others == [first, first]


def test_the_archive_of_99_runs_sums_to_its_known_totals():
    archive, tasks = (
        public_data("trajectories/mini-swe-agent-v2-lite99.tar.xz"),
        public_data("tasks/swebench-lite.jsonl"),
    )
    cli("import", archive, "--tasks", tasks, "--no-graph", "--out", "out")
    bundle = open_bundle("out")
    totals = [sum(row["metrics"][name] for row in bundle.runs) for name in ("model_calls", "billed_tokens")]
    assert (len(bundle.runs), *totals) == (99, 7_924, 178_045_605)
    for facts in expected(is_archived=True):
        check(bundle, facts["instance_id"], facts)
