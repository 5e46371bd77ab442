"""The figures of docs/benchmarks/real-agent.md, from the bundle of one imported agent.

python -m benchmarks.real_agent BUNDLE
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from searchbench.bundles.bundle import open_bundle
from searchbench.scoring.diagnosis import decoy_tokens, diagnose
from searchbench.scoring.metrics import evidence, spend
from searchbench.scoring.run import Run, Unknown


def known(metric: Callable[[Run], float], runs: list[Run]) -> dict[str, float]:
    values = {}
    for run in runs:
        try:
            values[run.trace.instance_id] = metric(run)
        except Unknown:
            continue
    return values


def print_spend(runs: list[Run]) -> None:
    """Over the runs that opened gold, so that the three parts add up to the whole."""
    reached = [run for run in runs if evidence.opened_gold(run)]
    whole = sum(map(spend.tokens, reached))
    parts: dict[str, Callable[[Run], float]] = {
        "to the first exact anchor": spend.tokens_to_first_exact_anchor,
        "after it, to the first edit": spend.tokens_after_first_exact_anchor,
        "repair": lambda run: spend.tokens(run) - spend.search_tokens(run),
        "whole run": spend.tokens,
        "to the first near anchor": spend.tokens_to_first_near_anchor,
    }
    for name, metric in parts.items():
        if values := list(known(metric, reached).values()):
            total, middle = sum(values), median(values)
            print(f"  {name}: {len(values)} runs, median {middle:,.0f}, sum {total:,} ({total / whole:.1%})")


def print_steps(runs: list[Run]) -> None:
    opened = known(spend.first_opened_step, runs)
    print(f"opened gold: {len(opened)} runs, at median step {median(opened.values())}")
    print("  by step:", {step: sum(at <= step for at in opened.values()) for step in (5, 10, 20)})
    print("  latest:", sorted(opened.items(), key=lambda item: -item[1])[:5])
    print("median steps of search:", median(len(run.search_turns) for run in runs))
    print("median steps in all:", median(map(spend.steps, runs)))
    print("showed a changed line:", sum(known(evidence.showed_changed_line, runs).values()))


def print_misses(runs: list[Run]) -> None:
    opened = known(spend.first_opened_step, runs)
    for run in sorted(filter(diagnose, runs), key=lambda run: str(diagnose(run))):
        name, first, distances = run.trace.instance_id, run.first_file, run.target.distances
        place = (distances.hop(first), distances.is_near(first)) if distances and first else None
        print(f"{diagnose(run)}: {name}, gold {list(run.gold.grades)} opened at {opened.get(name)}")
        print(f"  answered {first}; hop and nearness {place}")


def print_decoys(runs: list[Run]) -> None:
    tokens: Counter[str] = Counter()
    tasks: Counter[str] = Counter()
    for run in runs:
        tokens.update(decoys := decoy_tokens(run))
        tasks.update(decoys.keys())
    searching = sum(map(spend.search_tokens, runs))
    drawn_away = sum(bool(decoy_tokens(run)) for run in runs)
    print(f"decoys: {tokens.total():,} of {searching:,} search tokens, in {drawn_away} runs")
    for file, drawn in tokens.most_common(6):
        print(f"  {file}: {drawn:,} in {tasks[file]} tasks")


def main(path: str) -> None:
    bundle = open_bundle(path)
    for measure in ("billed", "evidence"):
        rules = replace(bundle.scorer.rules, token_measure=measure)
        runs = [
            Run(bundle.target(task, rules), t)
            for name, task in bundle.tasks.items()
            for t in bundle.traces(name)
        ]
        print(f"{measure} tokens")
        print_spend(runs)
    print_steps(runs)
    print_misses(runs)
    print_decoys(runs)


if __name__ == "__main__":
    main(sys.argv[1])
