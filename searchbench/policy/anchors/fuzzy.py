"""The issue's words, matched loosely against the names of definitions and files."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from searchbench.index.index import Index
from searchbench.policy.parts import Candidate

_WORD = re.compile(r"[A-Za-z_]\w{3,60}")
_LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|_")
_MOST_WORDS = 200


@dataclass(frozen=True)
class FuzzyAnchor:
    """`similarity` runs from 0 to 100. A name counts for more when it is rare and looks like code."""

    similarity: float = 88.0
    top: int = 20

    def propose(self, query: str, index: Index) -> list[Candidate]:
        places = _places_by_name(index)
        names = list(places)
        matches: dict[str, list[tuple[float, str, str | None]]] = defaultdict(list)
        for word in list(dict.fromkeys(_WORD.findall(query)))[:_MOST_WORDS]:
            weight = 1 if _LOOKS_LIKE_CODE.search(word) else 0.3
            close = process.extract(_folded(word), names, scorer=fuzz.ratio, score_cutoff=self.similarity)
            for name, similarity, _ in close:
                gain = weight * (similarity / 100) ** 4 / math.sqrt(len(places[name]))
                for file, definition in places[name].items():
                    matches[file].append((gain, word, definition))
        candidates = []
        for file, found in matches.items():
            found.sort(key=lambda match: -match[0])
            score = sum(gain / rank for rank, (gain, _, _) in enumerate(found, 1))
            _, word, definition = found[0]
            candidates.append(Candidate(file, score, f"{word} resembles {definition or file}", definition))
        return sorted(candidates, key=lambda candidate: -candidate.score)[: self.top]


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _places_by_name(index: Index) -> dict[str, dict[str, str | None]]:
    places: dict[str, dict[str, str | None]] = defaultdict(dict)
    for file, is_source in zip(index.files, index.graph.is_source, strict=True):
        if is_source:
            places[_folded(file.rpartition("/")[2].partition(".")[0])][file] = None
            for definition in index.definitions(file):
                places[_folded(definition.name.rpartition(".")[2])][file] = definition.name
    return places
