"""BM25 over a snapshot's files and definitions."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from searchbench.core.graph import Definition, Floats, Ints
from searchbench.index import terms
from searchbench.index.bm25 import Corpus, Matches
from searchbench.index.facts import Facts
from searchbench.index.records import Record
from searchbench.index.records import passage_of_lines as passage_of_lines


class TextIndex:
    """Scores files and passages for a query. Arrays by file follow `files`, which is the graph's order.

    A file's passages are the text outside its definitions, then each definition without those inside it.
    `records` gives every file's record, with names and phrases for at least the files that it is given.
    """

    def __init__(self, facts: Mapping[str, Facts], records: Callable[[set[str]], dict[str, Record]]) -> None:
        self._facts, self._records = facts, records
        self.files = tuple(facts)
        own = list(map(records(set()).__getitem__, self.files))
        self._sizes = [record.passages for record in own]
        self.passages = Corpus([record.terms for record in own], self._sizes)
        self.file_of_passage: Ints = np.repeat(np.arange(len(facts)), self._sizes)
        self.match = lru_cache(maxsize=8)(self._match)
        self.passage_scores = lru_cache(maxsize=8)(self._passage_scores)
        self._match_files = lru_cache(maxsize=8)(self._grouped)

    def names_and_phrases(self, files: Iterable[str]) -> tuple[Corpus, Corpus]:
        """Two more views of the passages of some files: the terms of their names, and their phrases."""
        records = self._records(wanted := set(files))
        own = [records[file] if file in wanted else Record(b"") for file in self.files]
        return Corpus([r.names for r in own], self._sizes), Corpus([r.phrases for r in own], self._sizes)

    def _match(self, query: str) -> Matches:
        return self.passages.match(terms.count_terms(query))

    def _grouped(self, query: str) -> Matches:
        return self.match(query).grouped(self.file_of_passage, len(self.files))

    def _passage_scores(self, query: str) -> Floats:
        return self.match(query).bm25()

    def file_scores(self, query: str, among: NDArray[np.bool_] | None = None) -> Floats:
        return self._match_files(query).bm25(among)

    def ranked_definitions(self, query: str, file_number: int) -> list[tuple[Definition, float]]:
        """A file's definitions that share a term with the query, best first."""
        first, last = self.passages.offsets[file_number : file_number + 2]
        scores = self.passage_scores(query)[first + 1 : last].tolist()
        pairs = zip(self._facts[self.files[file_number]].definitions, scores, strict=False)
        return sorted((pair for pair in pairs if pair[1] > 0), key=lambda pair: -pair[1])
