"""The parameters that a scorer sets."""

from dataclasses import dataclass, field

HOP_CAP = 12


@dataclass(frozen=True)
class GoldRule:
    """`any_of`: one gold file is a full answer. `keep_absent`: gold that the snapshot lacks still counts.

    `leave_out` names kinds of file, and `leave_out_containing` parts of a path in any letter case.
    With `suffixes`, only files that end in one of them count.
    """

    leave_out: tuple[str, ...] = ()
    any_of: bool = False
    keep_absent: bool = False
    leave_out_containing: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CompositeRule:
    hop_weight: float = 0.8
    token_budget: int = 20_000


@dataclass(frozen=True)
class PromotionRule:
    """`max_mean_tokens` is a guard on the challenger's mean tokens, if set."""

    alpha: float = 0.05
    margin: float = 0.05
    min_tasks: int = 40
    cheaper_ratio: float = 0.9
    completion_drop: float = 0.05
    max_mean_tokens: int | None = None


@dataclass(frozen=True)
class BurdenRule:
    """A task is search-heavy where the incumbent reaches any of these."""

    searches: int = 20
    reads: int = 15
    turns: int = 30
    evidence_tokens: int = 75_000


@dataclass(frozen=True)
class Rules:
    token_measure: str = "evidence"
    rank_cutoff: int = 10
    gold: GoldRule = field(default_factory=GoldRule)
    composite: CompositeRule = field(default_factory=CompositeRule)
    promotion: PromotionRule = field(default_factory=PromotionRule)
    burden: BurdenRule = field(default_factory=BurdenRule)
