"""BM25 over a snapshot's files and definitions."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from searchbench.core.graph import Definition, Floats, Ints
from searchbench.core.roles import is_data
from searchbench.core.text import decode, split_lines
from searchbench.index import terms
from searchbench.index.bm25 import MOST_DOCUMENTS, Corpus, Matches, encode_postings
from searchbench.index.cache import Cache
from searchbench.index.facts import Facts
from searchbench.index.languages import language_of
from searchbench.index.survey import derive, facts_shelf
from searchbench.snapshots.snapshot import Snapshot

MAX_PLAIN_CHARACTERS = 100_000


class TextIndex:
    """Arrays by file follow the order of `files`, which is the graph's.

    A file's passages are the text outside its definitions, then each definition without those inside it.
    """

    def __init__(self, snapshot: Snapshot, facts: Mapping[str, Facts], cache: Cache) -> None:
        self._facts = facts
        self.files = tuple(facts)
        shelves = defaultdict(list)
        for file, known in facts.items():
            if not known.problem and not is_data(file):
                shelves[language_of(file)].append(file)
        postings: dict[str, bytes] = {}
        for language, files in shelves.items():
            shelf = f"terms{terms.VERSION}-{facts_shelf(language)}"
            postings |= derive(files, snapshot, cache, shelf, self._postings)
        sizes = [len(known.definitions) + 1 for known in facts.values()]
        self.passages = Corpus([postings.get(file, b"") for file in facts], sizes)
        self.file_of_passage: Ints = np.repeat(np.arange(len(facts)), sizes)
        self.match = lru_cache(maxsize=8)(self._match)
        self.passage_scores = lru_cache(maxsize=8)(self._passage_scores)

    def _postings(self, file: str, content: bytes) -> bytes:
        text = decode(content) or ""
        lines = split_lines(text if language_of(file) else text[:MAX_PLAIN_CHARACTERS])
        definitions = self._facts[file].definitions[: MOST_DOCUMENTS - 1]
        owners = [0] * len(lines)
        for number, definition in enumerate(definitions, 1):
            owners[definition.start - 1 : definition.end] = [number] * (definition.end - definition.start + 1)
        passages: list[list[str]] = [[] for _ in range(len(definitions) + 1)]
        for owner, line in zip(owners, lines, strict=False):
            passages[owner].append(line)
        return encode_postings([terms.count_terms(" ".join(passage)) for passage in passages])

    def _match(self, query: str) -> Matches:
        return self.passages.match(terms.count_terms(query))

    def _passage_scores(self, query: str) -> Floats:
        return self.match(query).bm25()

    def file_scores(self, query: str, among: NDArray[np.bool_] | None = None) -> Floats:
        return self.match(query).grouped(self.file_of_passage, len(self.files)).bm25(among)

    def ranked_definitions(self, query: str, file_number: int) -> list[tuple[Definition, float]]:
        """A file's definitions that share a term with the query, best first."""
        first, last = self.passages.offsets[file_number : file_number + 2]
        scores = self.passage_scores(query)[first + 1 : last].tolist()
        pairs = zip(self._facts[self.files[file_number]].definitions, scores, strict=True)
        return sorted((pair for pair in pairs if pair[1] > 0), key=lambda pair: -pair[1])
