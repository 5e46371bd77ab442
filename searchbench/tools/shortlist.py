"""The shortlist: as many files as the doubt calls for, in few tokens, for a model to choose from.

shop/
  money.py  62% round_cents:1-23
    2: # Round half up.
  tax.py  tax_for:4-5
  cart.py
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile

from searchbench.core.task import Lines
from searchbench.core.tokens import count_tokens
from searchbench.core.trace import Sighting
from searchbench.index.index import Index
from searchbench.index.terms import count_terms
from searchbench.inputs.settings import Table
from searchbench.policy.engine import Policy, Search
from searchbench.policy.parts import Candidate
from searchbench.policy.spec import find_policy
from searchbench.tools.lookups.showing import join_results, show_definition, show_lines, with_tokens
from searchbench.tools.tool import ToolResult

MOST_TOKENS = 2500
FEWEST_FILES, MOST_FILES = 5, 60
WORTH_LISTING = 0.0003
"""The chance from which a file is listed."""

_DETAIL = ((0.2, 3, 2), (0.05, 2, 1), (0.015, 1, 1), (0.002, 1, 0), (0, 0, 0))
"""From which chance a file gets how many definitions and quoted lines."""
_WORTH_STATING = 0.05
_UNCALIBRATED_FILES = 30
_SURE = 0.5
"""The chance from which the first definition's code is shown unasked."""
_CONFIDENT = ((0.9, 10), (0.7, 20))
"""The chance of the first five files that is enough, given how many distinct terms the query has."""
_LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|\w[_./]\w|[`\"]")
_LINES_OF_CODE = 60
_MOST_CODE_TOKENS = 700
_LONGEST_QUOTE = 110
_SHORT_QUERY = 8
_SAYS_NOTHING = re.compile(r"\s*(?:import|from|use|using|package|#include)\b|.*(?:Copyright|License)")
_NAMELESS = ("default", "module.exports")
_INTRODUCTION = (
    "A search for this text listed these files, by folder, with their chance and their matching definitions "
    "and lines. The right file is nearly always among them, but often not first, so choose by the names. "
    "You rarely need to search again or to read whole files: to check, read some 30 lines of each of the "
    "two or three likeliest, in one call."
)
_NO_MATCH = "Nothing in the repository matches."


@dataclass(frozen=True)
class Shortlist:
    """A reply to a query. `files` has the best first, and `confidence` is the first one's chance, if known.

    Unless it `is_confident`, the list is a guess that should not be offered to someone who did not ask.
    """

    text: str
    files: tuple[str, ...] = ()
    sightings: tuple[Sighting, ...] = ()
    confidence: float | None = None
    is_confident: bool = False

    @property
    def for_prompt(self) -> str:
        """The list with an introduction, for a model that did not ask for it."""
        return f"{_INTRODUCTION}\n\n{self.text}"


@dataclass
class _Entry:
    """One file of the list, with its definitions, and the lines to quote with how well each matches."""

    path: str
    chance: float | None
    definitions: list[str] = field(default_factory=list)
    lines: dict[int, float] = field(default_factory=dict)


def shortlist(query: str, index: Index, policy: Policy | None = None, code: bool = False) -> Shortlist:
    """List the likely files for a query. With `code`, add all that the policy opened, at any length."""
    search = Search(policy or find_policy("default", Table({})).build(), index)
    list(search.run(query))
    if not search.anchors:
        return Shortlist(_NO_MATCH)
    places = _places_by_file(search)
    rarity = _rarity(search.query, index)
    entries = [
        _entry(best, rank, places[best.path], search, rarity) for rank, best in enumerate(_listed(search))
    ]
    _drop_weak_lines(entries)
    sure = _sure_code(places[entries[0].path], index)
    shown = _opened_code(search) if code else sure
    absent = [] if _is_exact(search.anchors[0]) else _absent_words(search.query, index, rarity)
    remarks = [f"No file has: {', '.join(absent)}"] if absent else []
    room = MOST_TOKENS - sum(count_tokens(f"\n\n{each.text}") for each in sure)
    while (
        count_tokens((listing := _listing(entries, remarks, shown, index)).text) > room and len(entries) > 1
    ):
        entries.pop()
    reply = with_tokens(join_results([listing, *shown]), "locate", {"query": query}, index)
    files, is_confident = (
        tuple(entry.path for entry in entries),
        not absent and _is_confident(search, entries),
    )
    return Shortlist(reply.text, files, reply.sightings, entries[0].chance, is_confident)


def _is_confident(search: Search, entries: list[_Entry]) -> bool:
    """Chances add up to 1 even for "yes, commit it", so the query must also be long or name some code."""
    chance = 1 if _is_exact(search.anchors[0]) else sum(entry.chance or 0 for entry in entries[:FEWEST_FILES])
    terms = max(
        len(count_terms(search.query)), _CONFIDENT[0][1] if _LOOKS_LIKE_CODE.search(search.query) else 0
    )
    return any(chance >= enough and terms >= fewest for enough, fewest in _CONFIDENT)


def _listed(search: Search) -> list[Candidate]:
    """Choose each file that has a fair chance, or a fixed number if the policy gives no chances."""
    best: dict[str, Candidate] = {}
    for node in (*search.anchors, *search.ranked()):
        best.setdefault(node.path, node)
    files = list(best.values())
    hits = sum(1 for _ in takewhile(lambda file: file.probability is None, files))
    if hits == len(files):
        return files[:_UNCALIBRATED_FILES]
    likely = hits + sum((file.probability or 0) >= WORTH_LISTING for file in files)
    return files[: min(max(likely, FEWEST_FILES), MOST_FILES)]


def _places_by_file(search: Search) -> dict[str, list[Candidate]]:
    """Collect each file's places. Those of its likeliest definition come first."""
    nodes = {node.node: node for node in (*search.anchors, *search.ranked())}.values()
    chances: dict[tuple[str, str | None], float] = defaultdict(float)
    for node in nodes:
        chances[node.path, node.definition] += node.place_probability or 0
    places = defaultdict(list)
    for node in sorted(nodes, key=lambda node: (not _is_exact(node), -chances[node.path, node.definition])):
        places[node.path].append(node)
    return places


def _is_exact(place: Candidate) -> bool:
    """Whether an anchor named this very line or definition, where a window is only a guess."""
    if place.place_probability is None:
        return place.lines is not None and place.lines[0] == place.lines[1]
    return place.lines is None


def _entry(
    best: Candidate, rank: int, places: list[Candidate], search: Search, rarity: dict[int, float]
) -> _Entry:
    index, entry = search.index, _Entry(best.path, best.probability)
    if exact := [place for place in places if _is_exact(place)]:
        entry.definitions = list(dict.fromkeys(place.definition for place in exact if place.definition))
        entry.lines = {_span(place, index)[0]: math.inf for place in exact}
        return entry
    chance = 0.2 / (rank + 1) ** 2 if best.probability is None else best.probability
    _, most_names, most_lines = next(row for row in _DETAIL if chance >= row[0])
    names = [place.definition for place in places if place.definition]
    if most_names and not names:
        ranked = index.text.ranked_definitions(search.query, index.graph.position[best.path])
        names = [definition.name for definition, _ in ranked[:1]]
    entry.definitions = list(dict.fromkeys(names))[:most_names]
    if most_lines:
        spans = [place.lines for place in places if place.lines and place.definition in entry.definitions]
        lines, starts = (
            index.lines(best.path),
            {each.start for each in index.definitions(best.path) if each.kind != "variable"},
        )
        # A definition's first line would only repeat its name.
        numbers = {
            n for a, b in spans or [(1, len(lines))] for n in range(a, min(b, len(lines)) + 1)
        } - starts
        entry.lines = _best_lines(lines, numbers, rarity, most_lines)
    return entry


def _span(place: Candidate, index: Index) -> Lines:
    definition = index.facts[place.path].named.get(place.definition or "")
    return place.lines or ((definition.start, definition.end) if definition else (1, 1))


def _rarity(query: str, index: Index) -> dict[int, float]:
    """Give each term of the query that the repository has a weight: more if it is rare, or in the title."""
    matches, title = index.text.match(query), count_terms(query.strip().partition("\n")[0])
    terms = zip(sorted(count_terms(query)), matches.rarity.tolist(), matches.frequency.tolist(), strict=True)
    return {term: rarity * (1 + (term in title)) for term, rarity, frequency in terms if frequency}


def _best_lines(
    lines: list[str], numbers: set[int], rarity: dict[int, float], count: int
) -> dict[int, float]:
    """Find the lines that share most with the query."""
    scores = {}
    for number in numbers:
        line = lines[number - 1].strip()[:_LONGEST_QUOTE]
        if not _SAYS_NOTHING.match(line) and (shared := rarity.keys() & count_terms(line).keys()):
            scores[number] = round(sum(rarity[term] for term in shared), 6)
    return dict(sorted(scores.items(), key=lambda pair: (-pair[1], pair[0]))[:count])


def _drop_weak_lines(entries: list[_Entry]) -> None:
    """Keep only the lines that match half as well as the best one. Beside an exact hit, no guess does."""
    best = max((score for entry in entries for score in entry.lines.values()), default=0)
    for entry in entries:
        entry.lines = {number: score for number, score in entry.lines.items() if score >= best / 2}


def _absent_words(query: str, index: Index, rarity: dict[int, float]) -> list[str]:
    """List the words of a short query that no file has, so that a weak match is not taken for a good one."""
    words = re.findall(r"\w+", query)
    absent = [word for word in words if count_terms(word).keys() - rarity.keys()] * (
        len(words) <= _SHORT_QUERY
    )
    return [word for word in absent if not any(word.lower() in file.lower() for file in index.files)]


def _sure_code(places: list[Candidate], index: Index) -> list[ToolResult]:
    """Show the first file's likeliest definition, if it is more likely than not."""
    first = places[0]
    chance = sum(place.place_probability or 0 for place in places if place.definition == first.definition)
    if first.definition not in index.facts[first.path].named or chance <= _SURE:
        return []
    shown = _code(first.path, first.definition or "", first.lines, index)
    return [shown] if count_tokens(shown.text) <= _MOST_CODE_TOKENS else []


def _code(file: str, name: str, window: Lines | None, index: Index) -> ToolResult:
    """Show a whole definition, or the window in it if it is long."""
    around = [d for d in index.definitions(file) if d.name == name]
    found = next((d for d in around if window and d.start <= window[1] and window[0] <= d.end), around[-1])
    if found.end - found.start < _LINES_OF_CODE:
        return show_definition(index, file, found)
    first, last = window or (found.start, found.start + _LINES_OF_CODE // 2)
    return show_definition(index, file, found, (max(first, found.start), min(last, found.end)))


def _opened_code(search: Search) -> list[ToolResult]:
    """Show the policy's pack as whole definitions, in each file's order, without the files' headers."""
    index, files = search.index, list(dict.fromkeys(snippet.path for snippet in search.pack))
    blocks: dict[str, ToolResult] = {}
    for snippet in sorted(search.pack, key=lambda snippet: (files.index(snippet.path), snippet.lines)):
        definitions = index.definitions(snippet.path)
        if snippet.definition in index.facts[snippet.path].named:
            block = _code(snippet.path, snippet.definition or "", snippet.lines, index)
        elif not definitions or snippet.lines[0] > definitions[0].start:
            block = show_lines(index, snippet.path, snippet.lines)
        else:
            continue
        blocks[block.text] = block
    return list(blocks.values())


def _listing(entries: list[_Entry], remarks: list[str], code: list[ToolResult], index: Index) -> ToolResult:
    """Write the entries by folder. A line that is in the `code` below is not quoted too."""
    below = [(seen.path, span) for block in code for seen in block.sightings for span in seen.lines]
    by_folder = defaultdict(list)
    for entry in entries:
        by_folder[entry.path.rpartition("/")[0] or "."].append(entry)
    rows, sightings = [], []
    for folder, members in by_folder.items():
        rows.append(f"{folder}/")
        for entry in members:
            spans = [span for path, span in below if path == entry.path]
            quoted = [n for n in sorted(entry.lines) if not any(a <= n <= b for a, b in spans)]
            rows.append(f"  {entry.path.rpartition('/')[2]}  {_details(entry, index)}".rstrip())
            rows += [f"    {n}: {_quote(index.lines(entry.path), n)}" for n in quoted]
            sightings.append(
                Sighting(entry.path, "shown" if quoted else "listed", tuple((n, n) for n in quoted))
            )
    return ToolResult("\n".join([*rows, *remarks]), tuple(sightings))


def _details(entry: _Entry, index: Index) -> str:
    """Write a file's chance, if it is worth stating, and its definitions with their lines."""
    names = [name[:_LONGEST_QUOTE] for name in entry.definitions if name not in _NAMELESS]
    named = index.facts[entry.path].named
    if entry.chance is None:
        return ", ".join(names)
    spans = ", ".join(f"{n}:{named[n].start}-{named[n].end}" if n in named else n for n in names)
    return spans if entry.chance < _WORTH_STATING else f"{min(entry.chance, 0.99):.0%} {spans}"


def _quote(lines: list[str], number: int) -> str:
    line = "".join(lines[number - 1 : number]).strip()
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]} ..."
