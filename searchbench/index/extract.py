"""From one file's text to its facts, for any language, by the captures of the language's query.

@definition.KIND with @name   a class or function; the first @name inside the node names it
@binding                      a variable: a definition at the top of a file, a local inside a function
@import                       handed to the language's `read_import`
@package                      the namespace that the file declares
@calls @inherits @references  a dotted name that is used
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cache

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Query, QueryCursor

from searchbench.core.graph import Definition
from searchbench.index.facts import Facts, Import, Uses
from searchbench.index.languages.language import Language

VERSION = 1

_DOTTED_NAME = re.compile(r"[\w$]+(?:\.[\w$]+)*")
_LONGEST_NAME = 200


@dataclass
class _Scope:
    name: str
    end_byte: int
    in_function: bool
    enclosing_class: str
    parent: "_Scope | None"
    locals: set[str] = field(default_factory=set)

    def shadows(self, name: str) -> bool:
        scope: _Scope | None = self
        while scope and scope.in_function:
            if name in scope.locals:
                return True
            scope = scope.parent
        return False


class _Scopes:
    """Which definition each byte of the file belongs to."""

    def __init__(self, size: int) -> None:
        self.top = _Scope("", size + 1, False, "", None)
        self._starts, self._owners = [0], [self.top]

    def enter(self, node: Node, name: str, kind: str) -> _Scope:
        self.leave_until(node.start_byte)
        parent = self._owners[-1]
        if parent.in_function:
            parent.locals.add(name)
        name = f"{parent.name}.{name}" if parent.name else name
        in_function = parent.in_function or kind == "function"
        scope = _Scope(name, node.end_byte, in_function, parent.enclosing_class, parent)
        if kind == "class":
            scope.enclosing_class = name
        self._starts.append(node.start_byte)
        self._owners.append(scope)
        return scope

    def leave_until(self, byte: int) -> None:
        while (scope := self._owners[-1]).parent and scope.end_byte <= byte:
            self._starts.append(scope.end_byte)
            self._owners.append(scope.parent)

    def at(self, byte: int) -> _Scope:
        return self._owners[bisect_right(self._starts, byte) - 1]


@cache
def _compiled(language: Language) -> tuple[Grammar, Query]:
    grammar = Grammar(language.load_grammar())
    return grammar, Query(grammar, language.query)


def extract(text: str, language: Language) -> Facts:
    grammar, query = _compiled(language)
    source = text.encode()
    tree = Parser(grammar).parse(source)
    captures = QueryCursor(query).captures(tree.root_node)
    scopes = _Scopes(len(source))
    definitions = _definitions(captures, source, scopes)
    imports = [each for node in _in_order(captures.get("import", [])) for each in language.read_import(node)]
    references = _references(captures, source, scopes, language)
    if language.needs_import:
        references = _bound_here(references, definitions, imports)
    package = next((_text(node, source) for node in _in_order(captures.get("package", []))), "")
    return Facts.of(definitions, imports, references, package)


def _in_order(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: node.start_byte)


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def _lines(node: Node) -> tuple[int, int]:
    first, (last, column) = node.start_point[0], node.end_point
    return first + 1, max(first + 1, last + (column > 0))


def _definitions(captures: dict[str, list[Node]], source: bytes, scopes: _Scopes) -> list[Definition]:
    names = _in_order(captures.get("name", []))
    name_starts = [node.start_byte for node in names]
    found = [
        (node, capture.removeprefix("definition."))
        for capture, nodes in captures.items()
        if capture.startswith("definition.")
        for node in nodes
    ]
    definitions, taken = [], set()
    for node, kind in sorted(found, key=lambda pair: (pair[0].start_byte, -pair[0].end_byte, pair[1])):
        position = bisect_left(name_starts, node.start_byte)
        # A decorated definition matches twice; the wider match comes first and takes the name.
        if position < len(names) and name_starts[position] < node.end_byte and position not in taken:
            taken.add(position)
            scope = scopes.enter(node, _text(names[position], source), kind)
            definitions.append(Definition(scope.name, kind, *_lines(node)))
    scopes.leave_until(len(source))
    defined = {definition.name for definition in definitions}
    for node in _in_order(captures.get("binding", [])):
        scope, name = scopes.at(node.start_byte), _text(node, source)
        if scope.in_function:
            scope.locals.add(name)
        elif scope is scopes.top and name not in defined:
            defined.add(name)
            definitions.append(Definition(name, "variable", *_lines(node.parent or node)))
    return sorted(definitions, key=lambda definition: (definition.start, -definition.end))


def _references(
    captures: dict[str, list[Node]], source: bytes, scopes: _Scopes, language: Language
) -> dict[str, Uses]:
    # Of the captures that start at one byte, the longest name counts: a.b.c, not a or a.b.
    longest: dict[int, tuple[int, str, str, Node]] = {}
    for kind in ("inherits", "calls", "references"):
        for node in captures.get(kind, []):
            start, end = node.byte_range
            if end - start <= _LONGEST_NAME and (start not in longest or longest[start][0] < end):
                name = source[start:end].decode(errors="replace")
                for separator in language.separators:
                    name = name.replace(separator, ".")
                if name.isidentifier() or _DOTTED_NAME.fullmatch(name):
                    longest[start] = (end, name, kind, node)
    references: dict[str, Uses] = {}
    seen = set()
    for start in sorted(longest):
        _, name, kind, node = longest[start]
        scope = scopes.at(start)
        if (name, kind, scope.name) in seen:
            continue
        seen.add((name, kind, scope.name))
        head, dot, rest = name.partition(".")
        if head in language.self_names and scope.enclosing_class:
            if not rest:
                continue
            name = scope.enclosing_class + dot + rest
        elif scope.shadows(head):
            continue
        references.setdefault(name, []).append((kind, node.start_point[0] + 1))
    return references


def _bound_here(
    references: dict[str, Uses], definitions: list[Definition], imports: list[Import]
) -> dict[str, Uses]:
    if any(each.name == "*" for each in imports):
        return references
    bound = {each.name for each in definitions} | {each.alias.partition(".")[0] for each in imports}
    return {name: uses for name, uses in references.items() if name.partition(".")[0] in bound}
