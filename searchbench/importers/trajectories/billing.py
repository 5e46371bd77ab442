"""A run's usage by turn, and what belongs to no turn."""

from itertools import accumulate, pairwise

from searchbench.core.trace import Totals, Usage, total_usage
from searchbench.importers.trajectories.trajectory import Trajectory


def bill(trajectory: Trajectory) -> tuple[list[Usage | None], Totals]:
    """The turns' usage and the totals' `unattributed` add up to the total that the trajectory states."""
    usages, total = [turn.usage for turn in trajectory.turns], trajectory.total
    is_estimated = bool(total and total.tokens is not None and usages and not any(usages))
    if total and is_estimated:
        usages = list(_estimated(trajectory, total))
    rest = _remainder(total, total_usage(usages)) if total else None
    is_incomplete = trajectory.lacks_usage and any(usages)
    return usages, Totals(trajectory.model_calls, rest, is_estimated, is_incomplete)


def _estimated(trajectory: Trajectory, total: Usage) -> list[Usage]:
    """Input is shared by the length of the conversation before each turn, and output by what it wrote."""
    turns = trajectory.turns
    wrote = [1 + len(turn.text) + sum(len(str(call.arguments)) for call in turn.calls) for turn in turns]
    added = [
        own + sum(len(call.output or "") for call in turn.calls)
        for own, turn in zip(wrote, turns, strict=True)
    ]
    context = list(accumulate(added[:-1], initial=len(trajectory.prompt) or sum(added) // len(added)))
    shares = (_shares(total.input, context), _shares(total.cached, context), _shares(total.output, wrote))
    return [Usage(*share) for share in zip(*shares, strict=True)]


def _shares(amount: int | None, weights: list[int]) -> list[int | None]:
    if amount is None:
        return [None] * len(weights)
    whole = sum(weights)
    return [b - a for a, b in pairwise(amount * part // whole for part in accumulate(weights, initial=0))]


def _remainder(total: Usage, counted: Usage) -> Usage | None:
    def left(name: str) -> float | None:
        rest = round((getattr(total, name) or 0) - (getattr(counted, name) or 0), 9)
        return rest if rest > 0 else None

    tokens = [None if rest is None else int(rest) for rest in map(left, ("input", "cached", "output"))]
    remainder = Usage(tokens[0], tokens[1], tokens[2], left("cost_usd"))
    return None if remainder == Usage() else remainder
