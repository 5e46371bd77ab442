"""BM25 over flat postings. One query scans them once, which costs less than inverting them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from searchbench.core.graph import Floats, Ints
from searchbench.index.terms import Hashes

POSTING = np.dtype([("term", "<u4"), ("document", "<u2"), ("count", "<u2")])
MOST_DOCUMENTS = (1 << 16) - 1
_SIEVE = (1 << 18) - 1


def encode_hashes(documents: Sequence[Hashes]) -> bytes:
    """The term counts of a few documents that belong together, such as one file's definitions."""
    numbers = np.repeat(np.arange(len(documents), dtype=np.int64), [len(each) for each in documents])
    cells, counts = np.unique(numbers << 32 | np.concatenate(documents), return_counts=True)
    postings = np.empty(len(cells), POSTING)
    postings["term"], postings["document"] = cells & 0xFFFFFFFF, cells >> 32
    postings["count"] = np.minimum(counts, (1 << 16) - 1)
    return postings.tobytes()


def join_postings(pieces: Sequence[bytes]) -> NDArray[np.void]:
    """Joins up to MOST_DOCUMENTS pieces, of one document each, into one piece."""
    postings = np.frombuffer(bytearray().join(pieces), POSTING)
    sizes = [len(piece) // POSTING.itemsize for piece in pieces]
    postings["document"] = np.repeat(np.arange(len(pieces)), sizes)
    return postings


@dataclass(frozen=True)
class Matches:
    """How often each term of a query occurs in each document, as a sparse table.

    Terms are numbered in the order of their hashes, which is also that of `weights`.
    """

    weights: Floats
    terms: Ints
    documents: Ints
    counts: Floats
    lengths: Floats

    def grouped(self, group_of: Ints, groups: int) -> "Matches":
        """These matches, with documents merged into larger ones."""
        width = max(len(self.weights), 1)
        cells, inverse = np.unique(group_of[self.documents] * width + self.terms, return_inverse=True)
        counts = np.bincount(inverse, self.counts).astype(float)
        lengths = np.bincount(group_of, self.lengths, groups).astype(float)
        return Matches(self.weights, cells % width, cells // width, counts, lengths)

    def within(self, among: NDArray[np.bool_]) -> "Matches":
        """These matches, as if the other documents were empty."""
        kept = among[self.documents]
        rows = self.terms[kept], self.documents[kept], self.counts[kept]
        return Matches(self.weights, *rows, self.lengths * among)

    @cached_property
    def frequency(self) -> Ints:
        """For each term, the documents that hold it."""
        return np.bincount(self.terms, minlength=len(self.weights))

    @cached_property
    def rarity(self) -> Floats:
        return np.asarray(np.log((np.count_nonzero(self.lengths) + 1) / (self.frequency + 0.5)))

    def saturated(self, k1: float = 1.2, b: float = 0.75) -> Floats:
        """Each row's count, with repeats and long documents discounted as BM25 does."""
        usual = self.lengths.sum() / max(np.count_nonzero(self.lengths), 1) or 1
        damping = k1 * (1 - b + b * self.lengths[self.documents] / usual)
        return np.asarray(self.counts * (k1 + 1) / (self.counts + damping))

    def total(self, by_term: Floats, by_row: Floats | float = 1.0) -> Floats:
        """For each document, the sum of its terms' values."""
        return np.bincount(self.documents, by_term[self.terms] * by_row, len(self.lengths)).astype(float)

    def bm25(self, among: NDArray[np.bool_] | None = None, k1: float = 1.2, b: float = 0.75) -> Floats:
        """A score for each document. Only those `among` are scored and count towards term rarity."""
        kept = self if among is None else self.within(among)
        return kept.total(kept.weights * kept.rarity, kept.saturated(k1, b))


class Corpus:
    """Encoded postings joined. `sizes` says how many documents each piece has."""

    def __init__(self, pieces: Sequence[bytes], sizes: Iterable[int]) -> None:
        self.offsets: Ints = np.cumsum([0, *sizes])
        self._postings = np.frombuffer(b"".join(pieces), POSTING)
        per_piece = np.array([len(piece) // POSTING.itemsize for piece in pieces], dtype=np.int64)
        self._documents = np.repeat(self.offsets[:-1], per_piece) + self._postings["document"]

    @cached_property
    def lengths(self) -> Floats:
        return np.bincount(self._documents, self._postings["count"], self.offsets[-1]).astype(float)

    def match(self, query: Mapping[int, float]) -> Matches:
        wanted = np.array(sorted(query), dtype=np.uint32)
        sieve = np.zeros(_SIEVE + 1, dtype=bool)
        sieve[wanted & _SIEVE] = True
        rows = np.flatnonzero(sieve[self._postings["term"] & _SIEVE])
        found = self._postings[rows]
        terms = np.minimum(np.searchsorted(wanted, found["term"]), len(wanted) - 1)
        exact = wanted[terms] == found["term"]
        weights = np.array([query[term] for term in wanted.tolist()], dtype=float)
        counts = found["count"][exact].astype(float)
        return Matches(weights, terms[exact], self._documents[rows[exact]], counts, self.lengths)


def corpus_of(documents: Sequence[Hashes]) -> Corpus:
    pieces = [documents[start : start + MOST_DOCUMENTS] for start in range(0, len(documents), MOST_DOCUMENTS)]
    return Corpus([encode_hashes(piece) for piece in pieces], map(len, pieces))
