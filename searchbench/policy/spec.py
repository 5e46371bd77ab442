"""Policy files: reading, describing and building them."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from searchbench.inputs.plugins import Part, read_part
from searchbench.inputs.settings import Table, find_table, inheritance
from searchbench.policy.anchors.blend import Blend
from searchbench.policy.engine import Limits, Policy
from searchbench.policy.ranker.weights import read_weights
from searchbench.policy.stopping import FirstToStop

ANCHORS = {
    "ranker": "searchbench.policy.anchors.ranker:RankerAnchor",
    "onnx": "searchbench.policy.anchors.second_opinion:OnnxAnchor",
    "hashed-embedding": "searchbench.policy.anchors.second_opinion:HashedEmbeddingAnchor",
    "fuzzy": "searchbench.policy.anchors.fuzzy:FuzzyAnchor",
    "lexical": "searchbench.policy.anchors.lexical:LexicalAnchor",
    "named": "searchbench.policy.anchors.named:NamedAnchor",
    "memory": "searchbench.policy.memory.anchor:MemoryAnchor",
    "random": "searchbench.policy.anchors.controls:RandomAnchor",
    "hubs": "searchbench.policy.anchors.controls:HubAnchor",
}
LOOKAHEADS = {
    "none": "searchbench.policy.lookahead:NoLookahead",
    "breadth-first": "searchbench.policy.lookahead:BreadthFirst",
    "best-first": "searchbench.policy.lookahead:BestFirst",
    "likely-places": "searchbench.policy.ranker.lookahead:LikelyPlaces",
}
STOPPING_RULES = {
    "fixed-steps": "searchbench.policy.stopping:FixedSteps",
    "token-budget": "searchbench.policy.stopping:TokenBudget",
    "score-margin": "searchbench.policy.stopping:ScoreMargin",
    "expected-gain": "searchbench.policy.stopping:ExpectedGain",
}
_COUNTS = ("top", "places", "files", "dimensions", "max_tokens")
_LIMITS = tuple(field.name for field in fields(Limits))
POLICY_KEYS = ("description", "extends", "anchor", "lookahead", "stopping", *_LIMITS)


@dataclass(frozen=True)
class PolicySpec:
    """A policy with everything resolved. Anchors come with their weights in a blend."""

    anchors: tuple[tuple[Part, float], ...] = ()
    lookahead: Part = Part("none", LOOKAHEADS["none"])  # noqa: RUF009
    stopping: tuple[Part, ...] = (Part("fixed-steps", STOPPING_RULES["fixed-steps"], {"steps": 5}),)
    limits: Limits = Limits()  # noqa: RUF009

    def build(self) -> Policy:
        anchors = [(part.build(), weight) for part, weight in self.anchors]
        anchor = anchors[0][0] if len(anchors) == 1 else Blend(anchors)
        stopping = FirstToStop([part.build() for part in self.stopping])
        return Policy(anchor, self.lookahead.build(), stopping, self.limits)

    def describe(self) -> dict[str, Any]:
        """A table that `read_policy` reads back."""
        return {
            "anchor": [{**part.describe(), "weight": weight} for part, weight in self.anchors],
            "lookahead": self.lookahead.describe(),
            "stopping": [part.describe() for part in self.stopping],
            **asdict(self.limits),
        }


def find_policy(policy: object, origin: Table) -> PolicySpec:
    """A shipped policy's name, the path of a policy file, or a table."""
    if isinstance(policy, dict):
        return read_policy(origin.child(policy))
    return read_policy(find_table("policy", "policies", str(policy), origin))


def read_policy(table: Table) -> PolicySpec:
    spec = PolicySpec()
    for layer in inheritance("policy", "policies", table):
        spec = changed_policy(spec, layer)
    if not spec.anchors:
        raise table.error("anchor", 'a policy needs an anchor, or extends = "default"')
    return spec


def changed_policy(spec: PolicySpec, table: Table) -> PolicySpec:
    """`spec` with each part and limit that the table names replaced."""
    table.allow(*POLICY_KEYS)
    if "anchor" in table.values:
        spec = replace(spec, anchors=tuple(_weighted(value, table) for value in _several(table, "anchor")))
    if "lookahead" in table.values:
        spec = replace(spec, lookahead=_part("lookahead", table.values["lookahead"], LOOKAHEADS, table))
    if "stopping" in table.values:
        rules = [_part("stopping", value, STOPPING_RULES, table) for value in _several(table, "stopping")]
        spec = replace(spec, stopping=tuple(rules))
    limits = {name: table.positive(name, int, getattr(spec.limits, name)) for name in _LIMITS}
    return replace(spec, limits=Limits(**limits))


def _several(table: Table, key: str) -> list[object]:
    value = table.values[key]
    return value if isinstance(value, list) else [value]


def _weighted(value: object, table: Table) -> tuple[Part, float]:
    weight = 1.0
    if isinstance(value, dict):
        weight = table.child(value).get("weight", float, weight)
        value = {name: item for name, item in value.items() if name != "weight"}
    return _part("anchor", value, ANCHORS, table), weight


def _part(role: str, value: object, builtins: dict[str, str], table: Table) -> Part:
    """A built-in's arguments are checked here, so that a mistake ends the round before its first run."""
    part = read_part(role, value, builtins, table)
    for name, given in part.arguments.items() if part.use in builtins else ():
        if name in _COUNTS:
            table.child(part.arguments).positive(name, int, None)
        elif isinstance(given, int | float) and not given >= 0 and name != "seed":
            raise table.error(name, f"{name} must not be negative, found {given!r}")
        elif name == "weights":
            read_weights(given)
    return part
