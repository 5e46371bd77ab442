"""What a language supplies: a grammar, a query, a reader of imports and a resolver."""

import hashlib
import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from searchbench.index.facts import Facts, Import

if TYPE_CHECKING:
    from tree_sitter import Node


class Target(NamedTuple):
    """A definition in a file, or with an empty name the file itself."""

    path: str
    name: str = ""


@dataclass(frozen=True)
class Project:
    """A snapshot as resolvers see it. Several repositories are the folders in `roots` of one workspace."""

    facts: Mapping[str, Facts]
    read: Callable[[str], str]
    roots: tuple[str, ...] = ("",)


class Resolver(Protocol):
    def imported(self, path: str, statement: Import) -> Sequence[str]:
        """The files that an import of `path` names; none if it leads outside the snapshot."""

    def referenced(self, path: str, name: str) -> Target | None:
        """What a dotted name means in `path`; None if that is outside the snapshot, or ambiguous."""


@dataclass(frozen=True, eq=False)
class Language:
    """`grammar` is `module:function`. Raise `version` when `read_import` changes.

    With `needs_import`, a name that the file neither defines nor imports is not kept as a reference.
    """

    name: str
    suffixes: tuple[str, ...]
    grammar: str
    read_import: Callable[["Node"], Iterable[Import]]
    resolver: Callable[[Project], Resolver]
    self_names: tuple[str, ...] = ("this",)
    separators: tuple[str, ...] = ()
    needs_import: bool = False
    version: int = 1

    def load_grammar(self) -> object:
        module, _, function = self.grammar.partition(":")
        return getattr(importlib.import_module(module), function)()

    @cached_property
    def query(self) -> str:
        return Path(__file__).with_name(f"{self.name}.scm").read_text(encoding="utf-8")

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.name}{self.version}-{hashlib.sha256(self.query.encode()).hexdigest()[:8]}"


def node_text(node: "Node | None") -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
