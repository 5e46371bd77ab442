"""A round with everything resolved, and how it is read from a round file or flags."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from searchbench.bundles.manifest import Manifest
from searchbench.core.errors import InputError
from searchbench.core.task import DEFAULT_TIMEOUT, Task
from searchbench.index.linker import builder_version
from searchbench.inputs.settings import Table
from searchbench.rounds.fairness import fairness_warnings
from searchbench.scoring.scorer import Scorer, load_scorer
from searchbench.systems.model_system import ModelSystem
from searchbench.systems.registry import SHARED_KEYS, find_system
from searchbench.systems.system import SystemSpec
from searchbench.tasks.loading import load_tasks, select_tasks, task_set_label

MODEL_REPEATS = 3
PLAN_KEYS = ("description", "tasks", "only", "limit", "scorer", "repeats", "timeout", "systems", *SHARED_KEYS)


@dataclass(frozen=True)
class Plan:
    """What decides a round's scores. Where and how fast it runs is in `Execution`."""

    kind: str
    task_set: str
    tasks: list[Task]
    systems: dict[str, SystemSpec]
    scorer: Scorer
    comparisons: list[tuple[str, str]] = field(default_factory=list)
    repeats: int = 1
    timeout: float = DEFAULT_TIMEOUT
    parent: dict[str, str] | None = None
    lineage: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    def manifest(self) -> Manifest:
        return Manifest(
            kind=self.kind,
            task_set=self.task_set,
            systems={name: spec.describe() for name, spec in self.systems.items()},
            scorer=self.scorer.describe(),
            comparisons=self.comparisons,
            repeats=self.repeats,
            timeout=self.timeout,
            graph_builder=builder_version(),
            parent=self.parent,
            lineage=self.lineage,
            warnings=self.warnings,
            details=self.details,
        )


@dataclass(frozen=True)
class Settings:
    """A round file with flags on top. Each value keeps its table, which its paths are relative to."""

    file: Table
    flags: dict[str, Any] = field(default_factory=dict)

    def holder(self, key: str) -> Table:
        """The table to read `key` from. A flag still sees the file's systems."""
        if self.flags.get(key) is None:
            return self.file
        flag = self.flags[key]
        return Table({**self.file.values, key: str(flag) if isinstance(flag, Path) else flag})

    def has(self, key: str) -> bool:
        return key in self.holder(key).values

    def text(self, key: str) -> str:
        if not self.has(key):
            raise InputError(f"no {key} given. Pass --{key}, or set {key} in a round file.")
        if not (text := self.holder(key).require(key, str)):
            raise self.holder(key).error(key, f"{key} is empty")
        return text

    def path(self, key: str) -> Path | None:
        return self.holder(key).folder / self.text(key) if self.has(key) else None

    def system(self, key: str) -> tuple[str, SystemSpec]:
        name = self.text(key)
        table = self.file if name in self.file.table("systems").values else self.holder(key)
        return find_system(name, table.child(table.values | self.told_to_systems()))

    def told_to_systems(self) -> dict[str, Any]:
        """A system ends before the timeout, and an agent's sandbox hides the files that hold gold."""
        places = {key: str(path.absolute()) for key in ("tasks", "out") if (path := self.path(key))}
        return places | {"timeout": self.timeout()}

    def timeout(self) -> float:
        return self.holder("timeout").positive("timeout", float, DEFAULT_TIMEOUT)

    def tasks(self) -> tuple[str, list[Task]]:
        """The task set's label, and its tasks."""
        name, beside_file = self.text("tasks"), self.path("tasks")
        source = beside_file if beside_file and beside_file.exists() else name
        return task_set_label(source), self.selected(load_tasks(source))

    def selected(self, tasks: list[Task]) -> list[Task]:
        return select_tasks(tasks, self.path("only"), self.holder("limit").positive("limit", int, None))

    def scorer(self) -> Scorer:
        return load_scorer(self.holder("scorer").get("scorer", str, "default"), self.holder("scorer"))


def make_plan(
    kind: str,
    settings: Settings,
    systems: dict[str, SystemSpec],
    comparisons: list[tuple[str, str]],
    tasks: tuple[str, list[Task]] | None = None,
) -> Plan:
    task_set, chosen = tasks or settings.tasks()
    if settings.flags.get("max_cost_usd") is not None:
        _check_priced(systems)
    if not settings.flags.get("dry_run"):
        for spec in systems.values():
            spec.check()
    default_repeats = MODEL_REPEATS if any(spec.uses_model for spec in systems.values()) else 1
    return Plan(
        kind=kind,
        task_set=task_set,
        tasks=chosen,
        systems=systems,
        scorer=settings.scorer(),
        comparisons=comparisons,
        repeats=settings.holder("repeats").positive("repeats", int, default_repeats),
        timeout=settings.timeout(),
        warnings=fairness_warnings(systems),
    )


def _check_priced(systems: dict[str, SystemSpec]) -> None:
    """A limit on cost would never be reached by a model with no prices."""
    for name, spec in systems.items():
        if isinstance(spec, ModelSystem) and spec.model.prices is None:
            raise InputError(
                f"--max-cost-usd needs the prices of {name}'s model, in dollars for a million tokens. "
                "Add prices = { input = ..., output = ... } to model."
            )


def plan_run(settings: Settings) -> Plan:
    settings.file.allow(*PLAN_KEYS, "system")
    return make_plan("run", settings, dict([settings.system("system")]), [])


def plan_round(
    settings: Settings,
    incumbent: tuple[str, SystemSpec] | None = None,
    tasks: tuple[str, list[Task]] | None = None,
) -> Plan:
    settings.file.allow(*PLAN_KEYS, "incumbent", "challenger")
    first, first_spec = incumbent or settings.system("incumbent")
    second, second_spec = settings.system("challenger")
    second = f"{second}-2" if second == first else second
    return make_plan("round", settings, {first: first_spec, second: second_spec}, [(first, second)], tasks)
