"""From an array of scores to its best entries."""

import numpy as np

from searchbench.core.graph import Floats


def best_positions(scores: Floats, count: int) -> list[int]:
    """Positions of the highest positive scores; ties go to the earlier position."""
    order = np.argsort(-scores, kind="stable")[:count]
    return list(order[scores[order] > 0].tolist())
