"""What a plan would do, without doing it."""

from searchbench.cli.options import Flags
from searchbench.cli.output import print_json
from searchbench.reports.terminal import line, show
from searchbench.reports.wording import count
from searchbench.rounds.plan import Plan
from searchbench.scoring.gold import select_gold
from searchbench.snapshots.repositories import Repositories


def print_dry_run(plan: Plan, flags: Flags) -> None:
    tasks = [task for task in plan.tasks if select_gold(task, plan.scorer.rules.gold, None).grades]
    runs = len(tasks) * len(plan.systems) * plan.repeats
    known = Repositories.from_file(flags.get("repos")).places
    repos = {source.repo for task in tasks for source in task.sources if source.base_commit}
    to_clone = sorted(repo for repo in repos if repo.lower() not in known)
    if flags.get("as_json"):
        print_json(
            {"tasks": len(tasks), "runs": runs, "to_clone": to_clone, "plan": plan.manifest().to_json()}
        )
        return
    sizes = f"{count(len(tasks), 'task')} x {', '.join(plan.systems)} x {count(plan.repeats, 'repeat')}"
    lines = [f"{count(runs, 'run')}: {sizes}, scorer {plan.scorer.name}", *plan.warnings]
    if skipped := len(plan.tasks) - len(tasks):
        lines.append(f"{count(skipped, 'task')} would be skipped: no gold left.")
    if to_clone:
        lines.append(f"From GitHub, unless already in the cache: {', '.join(to_clone)}")
    show(map(line, [*lines, "Nothing was run."]))
