"""The built-in metrics. Each is a function of one run, declared with `@metric`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from searchbench.scoring.run import Run


@dataclass(frozen=True)
class MetricSpec:
    compute: Callable[[Run], float]
    definition: str
    lower_is_better: bool = False
    is_rate: bool = False  # shown as a percentage
    is_totalled: bool = False  # the summary adds it up
    penalises_failure: bool = False  # a failed run has a fixed score, even where none could be measured

    def __call__(self, run: Run, /) -> float:
        return self.compute(run)


def metric(**traits: bool) -> Callable[[Callable[[Run], float]], MetricSpec]:
    """Declare a metric, with the flags of MetricSpec. Its docstring is its definition in the reference."""
    return lambda compute: MetricSpec(compute, inspect.getdoc(compute) or "", **traits)
