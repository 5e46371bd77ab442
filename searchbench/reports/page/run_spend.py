"""What a replay shows of where one run's tokens went, and of the steps at which it reached gold."""

from collections import Counter
from collections.abc import Callable, Sequence

from searchbench.core.trace import LEVELS, Trace, tokens_by_file
from searchbench.reports.token_use import PHASES
from searchbench.reports.wording import count
from searchbench.scoring.run import Run
from searchbench.scoring.token_use import WastedStep, spend_by_phase

_MOST_LISTED = 8


def milestones(run: Run) -> list[tuple[str, int]]:
    """Name the steps that first listed, showed and opened gold, and the first edit. A step is named once."""
    if not run.trace.steps:
        return []
    is_gold = run.target.gold.grades.__contains__
    deepest = {at: level for level in LEVELS if (at := run.first_turn(level, is_gold)) is not None}
    marks = [(f"Gold {level}", run.turns[at].number) for at, level in deepest.items()]
    edits = (turn.number for turn in run.turns if any(seen.edited for seen in turn.sightings))
    return marks + [("First edit", step) for step in edits][:1]


def cost_story(run: Run) -> str:
    """Say what finding the place cost, for a report that does not judge the answer."""
    if not run.target.gold.grades:
        return "Not judged: it changed no existing source file."
    anchor = run.first_turn("opened", run.target.gold.grades.__contains__) if run.trace.steps else None
    if anchor is None:
        return "No step opened a gold file."
    tokens = sum(turn.evidence_tokens for turn in run.turns[: anchor + 1])
    return f"Reaching a gold file took {count(anchor + 1, 'step')} and {count(tokens, 'token')}."


def _is_partly_priced(trace: Trace) -> bool:
    """Whether some calls have no price, and the log states no total that would cover them."""
    has_total = trace.totals.unattributed is not None and trace.totals.unattributed.cost_usd is not None
    return not has_total and any(step.usage and step.usage.cost_usd is None for step in trace.steps)


def run_spend(run: Run, wasted: Sequence[WastedStep], number_of: Callable[[str], int]) -> dict[str, object]:
    """Sum up the run's tokens. Each file and kind of waste has the step that cost most, to link to."""
    trace, by_file, by_tool = run.trace, Counter[str](), Counter[str]()
    drawn = [
        (tokens, file, step.step) for step in trace.steps for file, tokens in tokens_by_file(step).items()
    ]
    for tokens, file, _ in drawn:
        by_file[file] += tokens
    for step in trace.steps:
        by_tool[step.tool] += step.evidence_tokens
    by_file, by_tool = +by_file, +by_tool
    dearest_step = {file: step for _, file, step in sorted(drawn, key=lambda each: (each[0], -each[2]))}
    kinds = {kind: [each for each in wasted if each.kind == kind] for kind in {each.kind for each in wasted}}
    waste = [
        (
            kind,
            len(steps),
            sum(each.tokens for each in steps),
            max(steps, key=lambda each: each.tokens).step.step,
        )
        for kind, steps in sorted(kinds.items())
    ]
    phases = (spend_by_phase(run) if trace.steps else None) or {}
    is_found = bool(phases) and run.first_turn("opened", run.gold.grades.__contains__) is not None
    names = PHASES if is_found else PHASES | {"before_anchor": "searching, but never opening gold"}
    return {
        "evidence": by_tool.total(),
        "billed": trace.usage.tokens,
        "cost": trace.usage.cost_usd,
        "isPartial": trace.totals.incomplete,
        "isPartlyPriced": _is_partly_priced(trace),
        "phases": [(names[phase], spend) for phase, spend in phases.items() if any(spend.values())],
        "files": [
            (number_of(file), tokens, dearest_step[file])
            for file, tokens in by_file.most_common(_MOST_LISTED)
        ],
        "filesInAll": len(by_file),
        "tools": by_tool.most_common(_MOST_LISTED),
        "toolsInAll": len(by_tool),
        "waste": sorted(waste, key=lambda each: -each[2]),
    }
