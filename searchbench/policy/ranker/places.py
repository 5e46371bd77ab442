"""The windows of one file as candidates, the likeliest first."""

from dataclasses import replace

import numpy as np

from searchbench.policy.parts import Candidate
from searchbench.policy.ranker.model import SoftmaxModel
from searchbench.policy.ranker.signals.gather import Gathered


def likely_places(file: Candidate, gathered: Gathered, model: SoftmaxModel, count: int) -> list[Candidate]:
    """Copies of `file`. Where it has no probability, its score stands in."""
    windows = gathered.windows(gathered.case.index.graph.position[file.path])
    shares = model.probabilities(windows.table)
    chance = file.score if file.probability is None else file.probability
    places = []
    for number in np.argsort(-shares, kind="stable")[:count].tolist():
        lines, definition = windows.windows[number]
        name = definition.name if definition else None
        places.append(
            replace(file, definition=name, lines=lines, place_probability=float(chance * shares[number]))
        )
    return places
