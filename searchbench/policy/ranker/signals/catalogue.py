"""The files that a fix could change, arranged for look-up by name and by path."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from searchbench.core.graph import Definition, Ints
from searchbench.index.bm25 import Corpus, corpus_of
from searchbench.index.index import Index, per_index
from searchbench.index.terms import term_hashes

Mask = NDArray[np.bool_]

_FOLDER_FILES = frozenset({"__init__", "index", "mod", "lib", "main"})


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Files and passages go by their numbers in the text index. Only `eligible` files are in the tables."""

    eligible: Mask
    names: Corpus
    phrases: Corpus
    stems: Corpus
    folders: Corpus
    definitions: dict[int, Definition]
    by_name: dict[str, list[int]]
    """Passages by the last part of their definition's name."""
    by_stem: dict[str, list[int]]
    modules: dict[int, list[str]]
    """A file's path in parts, as an import would name it."""
    parents: Ints
    """For each passage, that of the enclosing definition, or its own."""


def module_of(path: str) -> list[str]:
    *folders, name = re.split(r"[/\\]+", path)
    stem = name.rpartition(".")[0] or name
    return folders if stem in _FOLDER_FILES and folders else [*folders, stem]


@per_index
def catalogue_of(index: Index) -> Catalogue:
    eligible = np.isin(np.array(index.graph.classes, dtype=str), ("source", "other"))
    if not eligible.any():
        eligible = ~eligible
    offsets = index.text.passages.offsets.tolist()
    parents = np.arange(offsets[-1])
    definitions, modules = {}, {}
    by_name, by_stem = defaultdict(list), defaultdict(list)
    for number in np.flatnonzero(eligible).tolist():
        file = index.files[number]
        modules[number] = module_of(index.snapshot.files[file].path)
        by_stem[modules[number][-1]].append(number)
        seen: dict[str, int] = {}
        passages = range(offsets[number] + 1, offsets[number + 1])
        for passage, definition in zip(passages, index.definitions(file), strict=False):
            owner, _, name = definition.name.rpartition(".")
            definitions[passage], seen[definition.name] = definition, passage
            by_name[name].append(passage)
            if owner in seen:
                parents[passage] = seen[owner]

    def paths(part: slice) -> Corpus:
        hashes = cache(term_hashes)
        return corpus_of([hashes(" ".join(modules.get(n, [])[part])) for n in range(len(index.files))])

    names, phrases = index.text.names_and_phrases(index.files[number] for number in modules)
    stems, folders = paths(slice(-1, None)), paths(slice(-1))
    return Catalogue(
        eligible, names, phrases, stems, folders, definitions, dict(by_name), dict(by_stem), modules, parents
    )
