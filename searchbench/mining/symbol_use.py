"""Which files use this symbol? Gold is kept only where two independent searches agree on it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from searchbench.mining.harvest import Criteria, Mined, Outcome
from searchbench.mining.present import Present, is_distinctive

SYMBOL_USE = "symbol-use"

_DISAGREE, _TOO_MANY = "graph and text search disagree", "used in too many files"


def mine_symbol_uses(present: Present, criteria: Criteria) -> Iterator[Outcome]:
    """An outcome for each distinctive top-level function or class, in a fixed shuffled order."""
    homes: dict[str, list[str]] = defaultdict(list)
    candidates = set()
    for file in present.code_files:
        for definition in present.index.definitions(file):
            homes[definition.name.rpartition(".")[2]].append(file)
            if definition.kind != "variable" and is_distinctive(definition.name):
                candidates.add(definition.name)
    users = _users_by_graph(present)
    for name in sorted(candidates, key=lambda name: hashlib.sha256(name.encode()).digest()):
        home = homes[name][0]
        by_graph, by_text = users[home, name] - {home}, present.files_with_word.get(name, set()) - {home}
        if len(set(homes[name])) > 1:
            yield "defined in several files"
        elif not by_graph and not by_text:
            yield "used in no other file"
        elif by_graph != by_text:
            yield _DISAGREE
        elif len(by_graph) > criteria.max_files:
            yield _TOO_MANY
        else:
            question = f"Which files use `{name}`? Leave out tests and the file that defines it."
            yield Mined(present.task(SYMBOL_USE, name, question, sorted(by_graph)))


def disagreement_of(outcomes: Sequence[Outcome]) -> float | None:
    """The share of used symbols on which the two searches differ. If high, what is kept is atypical."""
    compared = [each for each in outcomes if isinstance(each, Mined) or each in (_DISAGREE, _TOO_MANY)]
    return round(compared.count(_DISAGREE) / len(compared), 3) if compared else None


def _users_by_graph(present: Present) -> dict[tuple[str, str], set[str]]:
    """By a definition's file and name. Importing it by name is a use, as a re-export is."""
    users = defaultdict(set)
    for file in present.code_files:
        edges = present.index.edges_from(file)
        for edge in edges:
            users[edge.target, edge.target_name.partition(".")[0]].add(file)
        imported = {(edge.line, edge.target) for edge in edges if edge.kind == "imports"}
        for statement in present.index.facts[file].imports:
            for line, target in imported:
                if line == statement.line:
                    users[target, statement.name].add(file)
    return users
