"""Why a run missed, and which wrong files drew it."""

from collections import Counter

from searchbench.scoring.results import Diagnosis
from searchbench.scoring.run import Run

DIAGNOSES: dict[Diagnosis, str] = {
    "out-of-budget": "ran out of budget or time",
    "named-too-low": "named gold, but not first",
    "opened-not-named": "opened gold, but did not name it",
    "listed-not-opened": "gold was listed, but never opened",
    "near-then-left": "came near gold, then left",
    "never-near": "never came near gold",
    "never-saw-gold": "gold is nowhere in the trace (there is no graph to tell how near it came)",
}


def diagnose(run: Run) -> Diagnosis | None:
    """Say why a run missed. None for a hit, and for an error, which its status explains."""
    gold = run.target.gold.grades
    if not gold or run.first_file in gold:
        return None
    if not run.trace.completed:
        return "out-of-budget" if run.trace.status in ("budget", "timeout") else None
    sightings = [seen for step in run.trace.steps for seen in step.sightings]
    opened = [seen.path for seen in sightings if seen.level == "opened"]
    if any(file in gold for file in run.answer.files):
        return "named-too-low"
    if any(file in gold for file in opened):
        return "opened-not-named"
    if any(seen.path in gold for seen in sightings):
        return "listed-not-opened"
    if run.target.distances is None:
        return "never-saw-gold"
    came_near = any(map(run.target.distances.is_near, [*opened, *run.answer.files[:1]]))
    return "near-then-left" if came_near else "never-near"


def decoy_tokens(run: Run) -> dict[str, int]:
    """Evidence tokens that the search spent opening files that the fix did not change, most first."""
    if not run.trace.steps or not run.target.gold.grades:
        return {}
    drawn: Counter[str] = Counter()
    for step in (step for turn in run.search_turns for step in turn.steps):
        opened = dict.fromkeys(seen.path for seen in step.sightings if seen.level == "opened")
        for file in opened:
            if file not in run.target.task.gold_files:
                drawn[file] += step.evidence_tokens // len(opened)
    return {file: tokens for file, tokens in drawn.most_common() if tokens}
