"""What a plan would do, without doing it."""

from collections.abc import Iterator

from searchbench.cli.options import Flags
from searchbench.cli.output import print_json
from searchbench.core.errors import InfrastructureError
from searchbench.reports.terminal import line, show
from searchbench.reports.wording import count
from searchbench.rounds.plan import Plan
from searchbench.rounds.projection import REPLY_TOKENS, TOOL_OUTPUT_TOKENS, TURNS, Projection, project
from searchbench.scoring.gold import select_gold
from searchbench.snapshots.repositories import Repositories


def print_dry_run(plan: Plan, flags: Flags) -> None:
    tasks = [task for task in plan.tasks if select_gold(task, plan.scorer.rules.gold, None).grades]
    runs = len(tasks) * len(plan.systems) * plan.repeats
    known = Repositories.from_file(flags.get("repos")).places
    repos = {source.repo for task in tasks for source in task.sources if source.base_commit}
    to_clone = sorted(repo for repo in repos if repo.lower() not in known)
    projected, problems = _rehearsed(plan, [task.problem_statement for task in tasks])
    if flags.get("as_json"):
        sizes = {"tasks": len(tasks), "runs": runs, "to_clone": to_clone}
        print_json(sizes | {"projected": projected, "problems": problems, "plan": plan.manifest().to_json()})
        return
    product = f"{count(len(tasks), 'task')} x {', '.join(plan.systems)} x {count(plan.repeats, 'repeat')}"
    lines = [f"{count(runs, 'run')}: {product}, scorer {plan.scorer.name}", *_spend(projected)]
    lines += [*plan.warnings, *problems]
    if skipped := len(plan.tasks) - len(tasks):
        lines.append(f"{count(skipped, 'task')} would be skipped: no gold left.")
    if to_clone:
        lines.append(f"From GitHub, unless already in the cache: {', '.join(to_clone)}")
    show(map(line, [*lines, "Nothing was run."]))


def _rehearsed(plan: Plan, issues: list[str]) -> tuple[dict[str, Projection | None], list[str]]:
    """Each system with a model, and what would stop the round. A missing key still allows a projection."""
    projected: dict[str, Projection | None] = {}
    problems = []
    for name, spec in plan.systems.items():
        if spec.uses_model:
            projected[name] = None
            try:
                projected[name] = project(spec, issues, plan.repeats)
                spec.check()
            except InfrastructureError as error:
                problems.append(f"{name} is not ready: {error}")
    return projected, problems


def _spend(projected: dict[str, Projection | None]) -> Iterator[str]:
    for name, each in projected.items():
        if each is None:
            yield f"{name}: its tokens and cost cannot be projected."
        else:
            yield (
                f"{name}: about {_amount(each.tokens, each.cost_usd)}; "
                f"{_amount(each.limit_tokens, each.limit_cost_usd)} at its limits. "
                f"Tool schemas add {each.schema_tokens:,} tokens to each request."
            )
    if any(projected.values()):
        yield (
            f"That assumes up to {TURNS} turns a run, each with {TOOL_OUTPUT_TOKENS:,} tokens of tool output "
            f"and {REPLY_TOKENS} of reply, and no caching."
        )


def _amount(tokens: int, cost_usd: float | None) -> str:
    return f"{tokens:,} billed tokens" + ("" if cost_usd is None else f" (${cost_usd:,.2f})")
