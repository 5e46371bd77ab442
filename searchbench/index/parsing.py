"""Runs tree-sitter within limits. On some malformed text its time grows with the square of the size."""

import time
from functools import cache

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Query, QueryCursor, Tree

from searchbench.index.languages.language import Language

DEEPEST_NODE = 400
CPU_SECONDS = 3.0
CPU_SECONDS_PER_MIB = 4.0

_LARGE_FILE = 1 << 16
_LONG_PARAGRAPH = 1 << 13
_CHUNK = 1 << 12


class TooSlow(Exception):
    """A file took several times the CPU time that any real source of its size needs."""


@cache
def _compiled(language: Language) -> tuple[Grammar, Query]:
    grammar = Grammar(language.load_grammar())
    return grammar, Query(grammar, language.query)


class Parsed:
    """A file's syntax tree. Raises TooSlow."""

    def __init__(self, text: str, language: Language) -> None:
        grammar, self._query = _compiled(language)
        self.source = source = language.prepare(text).encode()
        self._deadline = time.thread_time() + CPU_SECONDS + CPU_SECONDS_PER_MIB * len(source) / (1 << 20)
        # A watched parse holds the interpreter's lock, so only a file that could stall is watched.
        longest_paragraph = max(map(len, source.split(b"\n\n")))
        self._is_watched = len(source) > _LARGE_FILE or longest_paragraph > _LONG_PARAGRAPH
        parser = Parser(grammar)
        self.root = (self._watched_parse(parser) if self._is_watched else parser.parse(source)).root_node

    def _watched_parse(self, parser: Parser) -> Tree:
        source = self.source
        try:
            return parser.parse(lambda at, _: source[at : at + _CHUNK], progress_callback=self._is_late)
        except ValueError as error:  # How a halted parse ends.
            raise TooSlow from error

    def _is_late(self, *_: object) -> bool:
        return time.thread_time() > self._deadline

    def captures(self) -> dict[str, list[Node]]:
        cursor = QueryCursor(self._query)
        cursor.set_max_start_depth(DEEPEST_NODE)
        if not self._is_watched:
            return cursor.captures(self.root)
        captures = cursor.captures(self.root, progress_callback=self._is_late)
        if self._is_late():
            raise TooSlow
        return captures
