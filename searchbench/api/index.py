"""Shows a repository's code graph, and what the cache holds."""

from pathlib import Path
from typing import NamedTuple, TypedDict

from searchbench.core.cache import cache_sizes, clear_cache
from searchbench.core.errors import InputError, unknown
from searchbench.core.folders import cache_folder
from searchbench.core.graph import FileEdge
from searchbench.index.coverage import Coverage, coverage_of
from searchbench.index.export import node_link_data, to_networkx
from searchbench.index.index import Index
from searchbench.snapshots.opening import open_path

__all__ = ["cache_info", "clear_cache", "export_graph", "graph_coverage", "graph_edges", "shortest_route"]


class Route(NamedTuple):
    """The files on the way, both ends included, and the edges between them. Empty if there is no way."""

    files: list[str]
    edges: list[FileEdge]


class CacheInfo(TypedDict):
    folder: str
    bytes: dict[str, int]  # by part


def graph_edges(repo: Path, rev: str | None) -> list[FileEdge]:
    with Index(open_path(repo, rev)) as index:
        return index.graph.edge_list()


def shortest_route(start: str, end: str, repo: Path, rev: str | None) -> Route:
    with Index(open_path(repo, rev)) as index:
        graph = index.graph
    for file in (start, end):
        if file not in graph.position:
            raise InputError(f"{repo}: {unknown('file', file, graph.files)}")
    files = graph.route(start, frozenset([end])) or []
    return Route(files, graph.edges_along(files))


def graph_coverage(repo: Path, rev: str | None) -> Coverage:
    with Index(open_path(repo, rev)) as index:
        return coverage_of(index)


def export_graph(repo: Path, rev: str | None, definitions: bool) -> object:
    """Return the graph as data for `networkx.node_link_graph`."""
    with Index(open_path(repo, rev)) as index:
        return node_link_data(to_networkx(index, definitions=definitions))


def cache_info() -> CacheInfo:
    return {"folder": str(cache_folder()), "bytes": cache_sizes()}
