"""Mines, checks and pins task sets."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from searchbench.core.errors import InputError, unknown
from searchbench.core.folders import Place
from searchbench.mining.audit import Audit, strength
from searchbench.mining.clone import Clone, open_clone
from searchbench.mining.fixes import AFTER_FIX, FROM_ISSUE, mine_fixes
from searchbench.mining.harvest import Criteria, Harvest, harvest
from searchbench.mining.pinning import pin_tasks, span_repositories
from searchbench.mining.questions import (
    REMOVED_CODE,
    SYMBOL_USE,
    Present,
    disagreement_of,
    mine_removed_code,
    mine_symbol_uses,
)
from searchbench.scoring.scorer import load_scorer
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.loading import load_tasks
from searchbench.tasks.saving import refuse_to_overwrite, save_tasks
from searchbench.tasks.traits import NAMING_TAGS

_EXCLUDABLE_TAGS = (*NAMING_TAGS, AFTER_FIX, FROM_ISSUE)


@dataclass(frozen=True)
class Mining:
    """The mined tasks. `disagreement` is the share of used symbols on which graph and text search differ."""

    clones: Sequence[Clone]
    harvests: dict[str, Harvest]
    disagreement: float | None

    def save(self, path: Path) -> None:
        kept = [mined for each in self.harvests.values() for mined in each.kept]
        commits = {task.instance_id: commit for task, commit in kept if commit}
        save_tasks(path, [task for task, _ in kept], commits)

    def account(self) -> dict[str, Any]:
        tasks = [task for each in self.harvests.values() for task, _ in each.kept]
        kinds = {
            kind: {
                "kept": len(each.kept),
                "dropped": dict(each.dropped.most_common()),
                "reached_limit": each.reached_limit,
            }
            for kind, each in self.harvests.items()
        }
        return {
            "repositories": {clone.name: clone.head for clone in self.clones},
            "shallow": [clone.name for clone in self.clones if clone.is_shallow],
            "tasks": len(tasks),
            "kinds": kinds,
            "tags": dict(Counter(tag for task in tasks for tag in task.tags).most_common()),
            "disagreement": self.disagreement,
            **strength(len(tasks)),
        }


def _open_clones(paths: Sequence[Path], revisions: Sequence[str], names: Sequence[str]) -> list[Clone]:
    for flag, values in (("--rev", revisions), ("--name", names)):
        if values and len(values) != len(paths):
            raise InputError(f"give {flag} once for each --repo, in the same order")
    clones = [open_clone(*given) for given in zip_longest(paths, revisions, names)]
    [(name, uses)] = Counter(clone.name.lower() for clone in clones).most_common(1)
    if uses > 1:
        raise InputError(f"{uses} repositories are named {name}. Give each its own --name.")
    return clones


def mine(
    repos: Sequence[Path],
    revisions: Sequence[str],
    names: Sequence[str],
    kinds: Sequence[str],
    criteria: Criteria,
) -> Mining:
    """Make tasks from the history of clones. `revisions` and `names` are empty, or have one for each."""
    clones = _open_clones(repos, revisions, names)
    _check(criteria)
    harvests, disagreement = {}, None
    if "fix" in kinds:
        harvests["fix"] = harvest(mine_fixes(clones, criteria), criteria)
    if SYMBOL_USE in kinds or REMOVED_CODE in kinds:
        present = Present(clones)
        with present.index:
            if SYMBOL_USE in kinds:
                # The gate judges every symbol, and not just those before the limit.
                outcomes = list(mine_symbol_uses(present, criteria))
                harvests[SYMBOL_USE], disagreement = harvest(outcomes, criteria), disagreement_of(outcomes)
            if REMOVED_CODE in kinds:
                harvests[REMOVED_CODE] = harvest(mine_removed_code(present), criteria)
    return Mining(clones, harvests, disagreement)


def _check(criteria: Criteria) -> None:
    try:
        re.compile(criteria.match or "")
    except re.error as error:
        raise InputError(f"--match is not a regular expression: {error}") from error
    for tag in criteria.exclude_tags:
        if tag not in _EXCLUDABLE_TAGS:
            raise InputError(unknown("tag", tag, _EXCLUDABLE_TAGS))


def check_tasks(
    tasks: Place,
    *,
    against: Sequence[str],
    only: Path | None,
    limit: int | None,
    scorer: str,
    repositories: Repositories | None,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    """Find missing commits and gold, leaks and duplicates. With no `repositories`, check only the file."""
    loaded = load_tasks(tasks, only=only, limit=limit)
    audit = Audit(load_scorer(scorer).rules.gold, repositories, {name: load_tasks(name) for name in against})
    return audit.report(span_repositories(loaded, repositories) if repositories else loaded, progress)


def pin(tasks: Place, out: Path, repos: Path | None) -> int:
    """Write a task set with a full commit id for each repository, and return the number of tasks."""
    refuse_to_overwrite(out)
    save_tasks(out, pinned := pin_tasks(load_tasks(tasks), Repositories.from_file(repos)))
    return len(pinned)
