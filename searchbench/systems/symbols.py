"""Definitions by name or by words, and the edges that lead to and from them."""

import numpy as np

from searchbench.core.graph import Definition
from searchbench.core.trace import Location
from searchbench.index.index import Index
from searchbench.index.linker import Edge

_FILES_SEARCHED = 30


def find_symbols(index: Index, query: str) -> list[tuple[str, Definition]]:
    """Exact names, then names that hold the query, then definitions that share its words."""
    wanted, is_source = query.strip().lower(), index.graph.is_source
    named = [
        ((not f".{name}".endswith(f".{wanted}"), not is_source[number], len(name)), file, definition)
        for number, file in enumerate(index.files)
        for definition in index.definitions(file)
        if wanted in (name := definition.name.lower())
        and ("." in wanted or wanted in name.rpartition(".")[2])
    ]
    if named:
        return [(file, definition) for _, file, definition in sorted(named)]
    best_files = np.argsort(-index.text.file_scores(query), kind="stable")[:_FILES_SEARCHED].tolist()
    worded = [
        ((not is_source[number], -score), index.files[number], definition)
        for number in best_files
        for definition, score in index.text.ranked_definitions(query, number)
    ]
    return [(file, definition) for _, file, definition in sorted(worded)]


def edges_into(index: Index, place: Location) -> list[Edge]:
    """From source files first. A class takes in the edges to its members."""
    graph = index.graph
    files = sorted(
        [place.path, *graph.neighbours(place.path)], key=lambda f: not graph.is_source[graph.position[f]]
    )
    return [
        edge
        for file in files
        for edge in index.edges_from(file)
        if edge.kind != "contains"
        and edge.target == place.path
        and (_is_within(edge.target_name, place.definition) if place.definition else file != place.path)
    ]


def edges_out_of(index: Index, place: Location) -> list[Edge]:
    return [
        edge
        for edge in index.edges_from(place.path)
        if edge.kind != "contains"
        and (
            _is_within(edge.source_name, place.definition) if place.definition else edge.target != place.path
        )
    ]


def _is_within(name: str, outer: str) -> bool:
    return name == outer or name.startswith(f"{outer}.")
