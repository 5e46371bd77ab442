"""The files that a fix could change, arranged for look-up by name and by path."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from searchbench.core.graph import Definition, Ints
from searchbench.core.roles import PACKAGE_STEMS
from searchbench.index.bm25 import Corpus, corpus_of
from searchbench.index.index import Index, per_index
from searchbench.index.terms import term_hashes
from searchbench.index.text import PassagesByName, TextIndex

Mask = NDArray[np.bool_]

_SEPARATOR = re.compile(r"[/\\]+")


class _Definitions:
    """Definitions by passage. A file's are decoded when one of them is first needed."""

    def __init__(self, text: TextIndex) -> None:
        self.get = text.definition

    def __getitem__(self, passage: int) -> Definition:
        definition = self.get(passage)
        assert definition
        return definition


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Files and passages go by their numbers in the text index. Only `eligible` files are in the tables."""

    eligible: Mask
    names: Corpus
    phrases: Corpus
    stems: Corpus
    folders: Corpus
    definitions: _Definitions
    by_name: PassagesByName
    """Passages by the last part of their definition's name."""
    by_stem: dict[str, list[int]]
    modules: dict[int, list[str]]
    """A file's path in parts, as an import would name it."""
    parents: Ints
    """For each passage, that of the enclosing definition, or its own."""
    is_test: Mask
    folder_numbers: Ints
    """For each file, a number that it shares with the others in its folder."""


def numbered(names: Iterable[str]) -> Ints:
    """For each name, a number that only equal names share."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)


def module_of(path: str) -> list[str]:
    *folders, name = _SEPARATOR.split(path)
    stem = name.rpartition(".")[0] or name
    return folders if stem in PACKAGE_STEMS and folders else [*folders, stem]


@per_index
def catalogue_of(index: Index) -> Catalogue:
    eligible = np.array([kind in ("source", "other") for kind in index.graph.classes], dtype=bool)
    if not eligible.any():
        eligible = ~eligible
    entries, files = index.snapshot.files, index.files
    modules = {number: module_of(entries[files[number]].path) for number in np.flatnonzero(eligible).tolist()}
    by_stem = defaultdict(list)
    for number, module in modules.items():
        by_stem[module[-1]].append(number)

    def paths(part: slice) -> Corpus:
        texts = [" ".join(module[part]) for module in modules.values()]
        return corpus_of(list(map(cache(term_hashes), texts))).placed(np.flatnonzero(eligible), len(files))

    details = index.text.details(eligible)
    return Catalogue(
        eligible=eligible,
        names=details.names,
        phrases=details.phrases,
        stems=paths(slice(-1, None)),
        folders=paths(slice(-1)),
        definitions=_Definitions(index.text),
        by_name=details.by_name,
        by_stem=dict(by_stem),
        modules=modules,
        parents=details.parents,
        is_test=np.array([kind == "test" for kind in index.graph.classes], dtype=bool),
        folder_numbers=numbered(file.rpartition("/")[0] for file in files),
    )
