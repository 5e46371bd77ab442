"""Scorer files. A scorer picks gold rules, metrics and parameters; it never changes what a name means."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar

from searchbench.core.errors import unknown
from searchbench.inputs.plugins import Part, read_part
from searchbench.inputs.settings import Table, find_table, inheritance
from searchbench.scoring.metrics.catalogue import METRICS, find_metric
from searchbench.scoring.rules import BurdenRule, CompositeRule, GoldRule, PromotionRule, Rules

Section = TypeVar("Section", GoldRule, CompositeRule, PromotionRule, BurdenRule)

_SECTIONS = ("gold", "composite", "promotion", "burden")
_KEYS = ("description", "extends", "primary", "token_measure", "rank_cutoff", "metrics", "add_metrics")
_ROLES = ("test", "doc", "changelog", "data")


@dataclass(frozen=True)
class Scorer:
    """`custom` are a user's metrics. In a scorer read from a bundle they are not loaded, only described."""

    name: str
    rules: Rules
    primary: str = "exact"
    metrics: tuple[str, ...] = ()
    custom: tuple[tuple[str, Part | dict[str, Any]], ...] = ()

    def describe(self) -> dict[str, Any]:
        custom = {name: part.describe() if isinstance(part, Part) else part for name, part in self.custom}
        chosen = {"name": self.name, "primary": self.primary, "metrics": self.metrics}
        return {**chosen, **asdict(self.rules), "custom_metrics": custom}

    @classmethod
    def recorded(cls, description: dict[str, Any]) -> "Scorer":
        gold: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in description["gold"].items()
        }
        rules = Rules(
            description["token_measure"],
            description["rank_cutoff"],
            GoldRule(**gold),
            CompositeRule(**description["composite"]),
            PromotionRule(**description["promotion"]),
            BurdenRule(**description["burden"]),
        )
        custom = tuple(description["custom_metrics"].items())
        return cls(description["name"], rules, description["primary"], tuple(description["metrics"]), custom)


def load_scorer(name: str, origin: Table | None = None) -> Scorer:
    """A shipped scorer's name, or the path of a scorer file."""
    table = find_table("scorer", "scorers", name, origin or Table({}))
    scorer = Scorer(table.file.stem if table.file else name, Rules())
    for layer in inheritance("scorer", "scorers", table):
        scorer = _changed(scorer, layer)
    if not scorer.metrics and not scorer.custom:
        raise table.error("metrics", 'a scorer needs metrics, or extends = "default"')
    if scorer.primary not in (names := (*scorer.metrics, *dict(scorer.custom))):
        raise table.error(
            "primary", f"primary must be one of its metrics: {unknown('metric', scorer.primary, names)}"
        )
    return scorer


def _changed(scorer: Scorer, table: Table) -> Scorer:
    table.allow(*_KEYS, *_SECTIONS, "custom_metrics")
    metrics = (*table.strings("metrics", scorer.metrics), *table.strings("add_metrics"))
    for metric in metrics:
        if find_metric(metric) is None:
            raise table.error(metric, unknown("metric", metric, METRICS))
    custom = dict(scorer.custom)
    for name, value in table.table("custom_metrics").values.items():
        if find_metric(name):
            raise table.error(name, f"{name} is a built-in metric. Give yours another name.")
        custom[name] = read_part("metric", value, {}, table)
    rules = Rules(
        table.choice("token_measure", ("evidence", "billed"), scorer.rules.token_measure),
        table.positive("rank_cutoff", int, scorer.rules.rank_cutoff),
        *(_section(getattr(scorer.rules, name), table.table(name)) for name in _SECTIONS),
    )
    for role in rules.gold.leave_out:
        if role not in _ROLES:
            raise table.error(role, unknown("kind of file", role, _ROLES))
    primary = table.get("primary", str, scorer.primary)
    return Scorer(scorer.name, rules, primary, tuple(dict.fromkeys(metrics)), tuple(custom.items()))


def _section(section: Section, table: Table) -> Section:
    table.allow(*(field.name for field in fields(section)))
    changes: dict[str, Any] = {}
    for name in table.values:
        current = getattr(section, name)
        if isinstance(current, tuple):
            changes[name] = table.strings(name)
        elif isinstance(current, bool):
            changes[name] = table.require(name, bool)
        elif isinstance(current, float):
            changes[name] = table.require(name, float)
            if not 0 <= changes[name] <= 1:
                raise table.error(name, f"{name} must be from 0 to 1, found {changes[name]:g}")
        else:
            changes[name] = table.positive(name, int, current)
    return replace(section, **changes)
