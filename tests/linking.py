"""A small project's graph as plain strings, to compare whole."""

from support import index_of


def links(files, source):
    """What `source` leads to in other files: `kind file` or `kind file:definition`."""
    return links_in(index_of(files), source)


def links_in(index, source):
    edges = (edge for edge in index.edges_from(source) if edge.target != source)
    return {f"{edge.kind} {edge.target}:{edge.target_name}".rstrip(":") for edge in edges}


def imports(files, source):
    return {link.removeprefix("imports ") for link in links(files, source) if link.startswith("imports ")}
