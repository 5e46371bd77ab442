"""Ways to discount hubs, by how far each sets a ranker's misses apart from the best-connected file.

BUNDLE is a run of any ranker on training tasks. A good distance puts its misses, and the other files of the
same fix, close to gold, and does not flatter a guess at a hub.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import click
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from searchbench import open_bundle
from searchbench.core.graph import FileGraph, Floats
from searchbench.scoring.distance import hop_distances, walk_distances

Distance = Callable[[FileGraph, list[int]], Floats]


def log_degree(graph: FileGraph, gold: list[int]) -> Floats:
    (offsets, neighbours), weight = graph.adjacency, np.log1p(graph.degrees)
    costs = np.repeat(weight, graph.degrees) + weight[neighbours]
    matrix = csr_array(
        (costs, neighbours.astype(np.int32), offsets.astype(np.int32)), shape=(len(weight),) * 2
    )
    distances: Floats = np.round(dijkstra(matrix, indices=gold, min_only=True), 9)
    return distances


DISTANCES: dict[str, Distance] = {"hops": hop_distances, "path, edges weighted by log degree": log_degree} | {
    f"walk, restart {restart}, degree^{power}": partial(walk_distances, restart=restart, discount=power)
    for restart in (0.15, 0.3, 0.6)
    for power in (0.0, 0.5, 1.0, 1.25)
}


def proximity(graph: FileGraph, gold: list[int], distances: Floats, file: int) -> float:
    pool = np.delete(distances, [*gold, *np.flatnonzero(~graph.is_source)])
    return float(np.mean(pool > distances[file]) + np.mean(pool == distances[file]) / 2)


@click.command(help=__doc__)
@click.argument("path", type=Path, metavar="BUNDLE")
def main(path: Path) -> None:
    bundle = open_bundle(path)
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in bundle.runs:
        target = bundle.target(bundle.task(row["instance_id"]))
        if (graph := target.graph) is None or row["metrics"]["proximity"] is None or not row["files"]:
            continue
        gold = sorted(graph.position[file] for file in target.gold.files)
        hub, first = int(np.argmax(graph.degrees * graph.is_source)), graph.position[row["files"][0]]
        for name, distance in DISTANCES.items():
            distances = distance(graph, gold)
            for label, file in (("misses", first), ("hub", hub)):
                if file not in gold:
                    scores[name][label].append(proximity(graph, gold, distances, file))
            if len(sources := [file for file in gold if graph.is_source[file]]) > 1:
                scores[name]["same fix"].append(
                    proximity(graph, sources[:1], distance(graph, sources[:1]), sources[1])
                )
    for name, columns in scores.items():
        print(
            f"{name:36}",
            *(f"{label} {fmean(columns[label]):.3f} (n={len(columns[label])})" for label in sorted(columns)),
        )


if __name__ == "__main__":
    main()
