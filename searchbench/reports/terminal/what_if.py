"""The result of `what-if` for the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from searchbench.experiments.what_if import Saving, SystemResult, WhatIf
from searchbench.reports.terminal import line, table
from searchbench.reports.wording import UNKNOWN, count

_ANSWER_AT_THE_CUT = (
    "At a cut, a policy answers with the opened file that it scored highest, and any other run with the code "
    "file that it had opened most often (the latest, in a tie).",
    "With hindsight, the answer is the first of the run's final files that it had opened by then.",
)


def what_if_report(result: WhatIf) -> Iterator[RenderableType]:
    for name, system in result["systems"].items():
        if system["runs"]:
            yield from _system(name, system)
        if skipped := system["runs_without_steps"]:
            yield line(f"{name}: {count(skipped, 'run')} with no search step left out.", "dim")
        yield line()
    yield from (line(sentence, "dim") for sentence in _ANSWER_AT_THE_CUT)


def _system(name: str, system: SystemResult) -> Iterator[RenderableType]:
    spent = {measure: tokens for measure, tokens in (system["search_tokens"] or {}).items() if tokens}
    totals = " and ".join(f"{tokens:,} {measure}" for measure, tokens in spent.items()) or "no"
    hits = f"{count(system['hits'], 'exact hit')} in {count(system['runs'], 'run')}"
    yield line(f"{name}: {hits}, {totals} search tokens", "bold")
    counts = ("hits", "hits_lost", "hits_gained", "hits_lost_with_hindsight")
    saved = [f"{measure} saved" for measure in spent]
    headers = ["rule", "runs cut", *saved, "hits", "lost", "gained", "lost with hindsight"]
    rows = [
        [
            label,
            str(rule["runs_cut"]),
            *(_saved(rule["saved"][m]) for m in spent),
            *(str(rule.get(c)) for c in counts),
        ]
        for label, rule in system["rules"].items()
    ]
    yield table(headers, rows, "l" + "r" * (len(headers) - 1))
    for measure in spent:
        savings = (system["most_saved"][kind][measure] for kind in ("on_hits", "on_misses"))
        on_hits, on_misses = (saving["share"] if saving else 0 for saving in savings)
        yield line(
            f"A rule that keeps every hit can save at most {on_hits + on_misses:.0%} of {measure} tokens: "
            f"{on_hits:.0%} by stopping each hit on opening gold, and "
            f"{on_misses:.0%} by stopping each miss after one step."
        )
    if not system["has_frontier"]:
        yield line("These runs record no frontier, so rules that read its scores cannot work on them.", "dim")


def _saved(saving: Saving | None) -> str:
    return f"{saving['share']:.0%}" if saving else UNKNOWN
