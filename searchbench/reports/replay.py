"""Describes a run's steps and its ending, for both the terminal and the page."""

from searchbench.core.trace import LEVELS, Sighting, Step
from searchbench.scoring.diagnosis import DIAGNOSES, decoy_tokens, diagnose
from searchbench.scoring.results import Row
from searchbench.scoring.run import Run, Target


def is_judged(row: Row) -> bool:
    """Whether a run is a hit or a miss. It is neither if its task has no gold, or after an outage."""
    return row["dispersion"] is not None and row["status"] != "infrastructure"


def is_lost(row: Row) -> bool:
    """Whether a run missed or failed, judged or not."""
    return bool(row["diagnosis"]) or row["status"] != "completed"


def is_miss(row: Row) -> bool:
    return is_judged(row) and is_lost(row)


def outcome(row: Row) -> str:
    """Say in a few words how a run ended."""
    if not is_judged(row):
        return "not judged: " + (
            "it could not run" if row["status"] == "infrastructure" else "the task has no gold"
        )
    if row["status"] != "completed":
        return f"failed: {row['status']}"
    if row["diagnosis"]:
        return DIAGNOSES[row["diagnosis"]]
    return "exact hit"


def action(step: Step) -> str:
    """Describe a step in a few words: the command, or the tool and its arguments."""
    if not step.tool:
        return "(no tool call)"
    if isinstance(step.input.get("command"), str) and len(step.input) == 1:
        return " ".join(step.input["command"].split())
    # A flag's value says nothing without its name.
    arguments = (str(value) for value in step.input.values() if not isinstance(value, bool))
    return " ".join(f"{step.tool} {' '.join(arguments)}".split())


def hops_to_gold(target: Target, file: str) -> int | None:
    """With no graph, only a gold file's distance is known."""
    if target.distances:
        return target.distances.hop(file)
    return 0 if file in target.gold.grades else None


def nearest_sighting(run: Run, step: Step) -> Sighting | None:
    distances, gold = run.target.distances, run.target.gold.grades
    return min(
        step.sightings,
        key=lambda s: (distances.hop(s.path) if distances else s.path not in gold, -LEVELS.index(s.level)),
        default=None,
    )


def story(run: Run) -> str:
    """Say in a sentence or two how the run ended."""
    trace, gold = run.trace, run.target.gold.grades
    if not trace.completed:
        judged = ", so it is not judged" if trace.status == "infrastructure" else ""
        return f"The run ended with {trace.status}{judged}: {trace.error}"
    if not gold:
        cause = "It edited no existing source file" if trace.notes("request") else "The task has no gold"
        return f"{cause}, so the run is not judged."
    first_step = {
        level: next(
            (s.step for s in trace.steps for x in s.sightings if x.path in gold and x.level in levels), 0
        )
        for level, levels in (("seen", LEVELS), ("opened", LEVELS[2:]))
    }
    rank = next((rank for rank, file in enumerate(run.answer.files, 1) if file in gold), 0)
    opened = f"opened at step {first_step['opened']}" if first_step["opened"] else "never opened"
    kind = diagnose(run)
    # A request's gold is its own answer, so it cannot hit or miss.
    hit = ["Exact hit."] * (not trace.notes("request")) + [f"Gold was {opened}."] * bool(trace.steps)
    sentence = {
        None: " ".join(hit),
        "named-too-low": f"Gold was ranked {rank}" + (f", and {opened}." if trace.steps else "."),
        "opened-not-named": f"Gold was {opened} and not named.",
        "listed-not-opened": f"Gold was listed at step {first_step['seen']} and never opened.",
    }.get(kind) or f"The search {kind and DIAGNOSES[kind]}."
    for file, tokens in list(decoy_tokens(run).items())[:1]:
        total = sum(turn.evidence_tokens for turn in run.search_turns)
        sentence += f" Decoy: {file} took {tokens / total:.0%} of the search's evidence tokens."
    return sentence
