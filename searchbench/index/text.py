"""BM25 over a snapshot's files and definitions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from searchbench.core.graph import Definition, Floats, Ints
from searchbench.core.roles import is_data
from searchbench.index import terms
from searchbench.index.bm25 import MOST_DOCUMENTS, Corpus, Matches, encode_hashes
from searchbench.index.cache import Cache
from searchbench.index.deriving import derive
from searchbench.index.facts import Facts
from searchbench.index.languages import language_of
from searchbench.index.survey import facts_shelf
from searchbench.inputs.text import decode, split_lines
from searchbench.snapshots.snapshot import Snapshot

MAX_PLAIN_CHARACTERS = 100_000
_HEAD = 4

_Encoder = Callable[[str, list[Definition], bytes], bytes]


def passage_of_lines(definitions: list[Definition], length: int) -> Ints:
    """For each line, 0 outside any definition, else the number from 1 of the innermost one."""
    owners = np.zeros(length, dtype=np.int64)
    for number, definition in enumerate(definitions[: MOST_DOCUMENTS - 1], 1):
        owners[definition.start - 1 : definition.end] = number
    return owners


def _headed(number: int, rest: bytes) -> bytes:
    return number.to_bytes(_HEAD, "little") + rest


def _head(value: bytes) -> int:
    return int.from_bytes(value[:_HEAD], "little")


def _passage_texts(file: str, definitions: list[Definition], content: bytes) -> list[str]:
    text = decode(content) or ""
    if not definitions:
        return [text if language_of(file) else text[:MAX_PLAIN_CHARACTERS]]
    lines = split_lines(text)
    owners = passage_of_lines(definitions, len(lines))
    starts = np.flatnonzero(np.diff(owners, prepend=-1)).tolist()
    passages: list[list[str]] = [[] for _ in range(min(len(definitions) + 1, MOST_DOCUMENTS))]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        passages[owners[start]] += lines[start:end]
    return [" ".join(passage) for passage in passages]


def _encode_terms(file: str, definitions: list[Definition], content: bytes) -> bytes:
    texts = _passage_texts(file, definitions, content)
    return _headed(len(definitions), encode_hashes([terms.term_hashes(text) for text in texts]))


def _encode_names_and_phrases(file: str, definitions: list[Definition], content: bytes) -> bytes:
    own_names = ["", *(each.name.rpartition(".")[2] for each in definitions[: MOST_DOCUMENTS - 1])]
    names = encode_hashes([terms.term_hashes(name) for name in own_names])
    texts = _passage_texts(file, definitions, content)
    return _headed(len(names), names + encode_hashes([terms.phrase_hashes(text) for text in texts]))


class TextIndex:
    """Arrays by file follow the order of `files`, which is the graph's.

    A file's passages are the text outside its definitions, then each definition without those inside it.
    """

    def __init__(self, snapshot: Snapshot, facts: Mapping[str, Facts], cache: Cache, cores: int) -> None:
        self._snapshot, self._facts, self._cache, self._cores = snapshot, facts, cache, cores
        self.files = tuple(facts)
        values = self._derived("terms", self.files, _encode_terms)
        self._sizes = [_head(value) + 1 for value in values]
        self.passages = Corpus([value[_HEAD:] for value in values], self._sizes)
        self.file_of_passage: Ints = np.repeat(np.arange(len(facts)), self._sizes)
        self.match = lru_cache(maxsize=8)(self._match)
        self.passage_scores = lru_cache(maxsize=8)(self._passage_scores)
        self._match_files = lru_cache(maxsize=8)(self._grouped)

    def names_and_phrases(self, files: Iterable[str]) -> tuple[Corpus, Corpus]:
        """Two more views of the passages of some files: the terms of their names, and their phrases."""
        values = self._derived("phrases", files, _encode_names_and_phrases)
        names = [value[_HEAD : _HEAD + _head(value)] for value in values]
        phrases = [value[_HEAD + _head(value) :] for value in values]
        return Corpus(names, self._sizes), Corpus(phrases, self._sizes)

    def _derived(self, shelf: str, files: Iterable[str], encode: _Encoder) -> list[bytes]:
        """A value for every file of the snapshot, empty for those that are not wanted or not readable."""
        by_language = defaultdict(list)
        for file in files:
            if not self._facts[file].problem and not is_data(file):
                by_language[language_of(file)].append(file)

        def maker(file: str) -> Callable[[bytes], bytes]:
            return partial(encode, file, self._facts[file].definitions)

        values: dict[str, bytes] = {}
        for language, members in by_language.items():
            versioned = f"{shelf}{terms.VERSION}-{facts_shelf(language)}"
            values |= derive(members, self._snapshot, self._cache, versioned, maker, self._cores)
        return [values.get(file, b"") for file in self.files]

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
