"""Updates the last graph of a repository, linking again only the files that a change can affect."""

from collections.abc import Sequence

import numpy as np

from searchbench.core.cache import Arrays, as_array
from searchbench.core.graph import Ints, distinct
from searchbench.index.facts import Facts
from searchbench.index.linker import Linker
from searchbench.index.segments import Selection, Shelf
from searchbench.index.terms import word_hashes
from searchbench.index.tracing import ChangeTracer, FactsChange

_MOST_CHANGED = 0.1
"""With a larger share of the passages in changed files, tracing the change costs more than it saves."""

_FEW_PASSAGES = 2000
"""A smaller snapshot counts as this large, as either way is fast there."""


class _TooWide(Exception):
    """There is no last graph to start from, or so much has changed that every file is linked again."""


def linked(linker: Linker, records: Selection, shelf: Shelf, last: Arrays | None) -> Arrays:
    """A snapshot's `edges`, with what the next update needs. `last` is this result for any other snapshot."""
    files, manifests = list(linker.facts), set(_names(last, "manifests"))
    try:
        if last is None:
            raise _TooWide
        stale = _stale_files(linker, records, shelf, last)
        edges = np.concatenate([_kept_edges(last, files, stale), linker.file_edges(stale)])
        edges = edges[np.argsort(edges[:, 0], kind="stable")]
    except _TooWide:
        edges, manifests = linker.file_edges(), set()
    return {
        "edges": edges.astype(np.int32),
        "keys": records.keys,
        "files": as_array("\0".join(files).encode()),
        "manifests": as_array("\0".join(sorted(manifests | linker.manifests)).encode()),
    }


def _names(stored: Arrays | None, part: str) -> list[str]:
    return stored[part].tobytes().decode().split("\0") if stored and len(stored[part]) else []


def _stale_files(linker: Linker, records: Selection, shelf: Shelf, last: Arrays) -> set[str]:
    facts = linker.facts
    files, old_files = list(facts), _names(last, "files")
    gone, come = (
        np.flatnonzero(~np.isin(a, b, assume_unique=True))
        for a, b in ((last["keys"], records.keys), (records.keys, last["keys"]))
    )
    stored, size = shelf.select(last["keys"][gone]), max(records.offsets[-1], _FEW_PASSAGES)
    if (stored.homes < 0).any() or max(stored.offsets[-1], records.sizes[come].sum()) > _MOST_CHANGED * size:
        raise _TooWide
    old = {old_files[number]: Facts(stored.payload(place)) for place, number in enumerate(gone)}
    changes = {
        file: FactsChange(old.get(file), facts.get(file)) for file in (*old, *(files[n] for n in come))
    }
    if not changes.keys().isdisjoint(_names(last, "manifests")):
        raise _TooWide
    uses, file_of = records.corpus("uses"), np.repeat(np.arange(len(files)), records.sizes)

    def users_of(words: set[str]) -> set[str]:
        found = distinct(file_of[uses.match(dict.fromkeys(word_hashes(words).tolist(), 1.0)).documents])
        return set(map(files.__getitem__, found.tolist()))

    return ChangeTracer(linker, changes, users_of).stale_files()


def _kept_edges(last: Arrays, files: Sequence[str], stale: set[str]) -> Ints:
    """The last graph's edges from the files that are not stale, in the new numbering."""
    position, old_files = dict(zip(files, range(len(files)), strict=True)), _names(last, "files")
    numbers = np.array([position.get(file, -1) for file in old_files], np.int64)
    is_kept = (numbers >= 0) & np.array([file not in stale for file in old_files], bool)
    edges: Ints = last["edges"][is_kept[last["edges"][:, 0]]].astype(np.int64)
    edges[:, :2] = numbers[edges[:, :2]]
    return edges
