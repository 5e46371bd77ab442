"""Runs a search policy as a system, with no model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from searchbench.core.task import Brief
from searchbench.core.trace import Event, Totals
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.policy.engine import Search
from searchbench.policy.spec import ANCHORS, LOOKAHEADS, STOPPING_RULES, PolicySpec, find_policy, read_policy
from searchbench.systems.plugin_check import check_plugins
from searchbench.systems.system import SystemSpec


@dataclass(frozen=True)
class PolicySystem(SystemSpec):
    policy: PolicySpec

    def describe(self) -> dict[str, Any]:
        return self.policy.describe()

    def check(self) -> None:
        check_policy(self.policy)

    def run(self, brief: Brief, index: Index) -> Iterator[Event]:
        yield Totals(model_calls=0)
        yield from Search(self.policy.build(), index).run(brief.problem_statement)


def check_policy(policy: PolicySpec) -> None:
    """Raise one error if a part that the user wrote cannot be built or called."""
    uses = [
        *((part, "propose", ("query", "index")) for part, _ in policy.anchors if part.use not in ANCHORS),
        *(
            (part, "reason_to_stop", ("progress",))
            for part in policy.stopping
            if part.use not in STOPPING_RULES
        ),
    ]
    own = [] if policy.lookahead.use in LOOKAHEADS else [policy.lookahead]
    check_plugins([*uses, *((part, "advance", ("query", "index", "progress")) for part in own)])


def read(table: Table, round_table: Table) -> PolicySystem:
    if "policy" not in table.values:
        return PolicySystem(read_policy(table))
    table.allow("policy", "description")
    return PolicySystem(find_policy(table.values["policy"], table))
