"""The repositories as they stand now, for tasks that ask about today's code."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from searchbench.core.task import Task
from searchbench.index.index import Index
from searchbench.mining.clone import Clone
from searchbench.mining.file_kinds import kind_of
from searchbench.mining.harvest import main_language, task_id, timestamp
from searchbench.snapshots.opening import open_sources
from searchbench.snapshots.repositories import Repositories
from searchbench.tasks.traits import looks_like_code, naming_tags

_WORD = re.compile(r"\w+")
_SHORTEST_NAME = 6


def is_distinctive(name: str) -> bool:
    """A name that is no ordinary word, so that a question about it has one meaning."""
    return len(name) >= _SHORTEST_NAME and name.isidentifier() and looks_like_code(name)


class Present:
    def __init__(self, clones: Sequence[Clone]) -> None:
        self.clones = clones
        self._sources = tuple(clone.source(clone.head) for clone in clones)
        self.index = Index(open_sources(self._sources, Repositories()))

    @cached_property
    def code_files(self) -> list[str]:
        """Source files that a person wrote."""
        index = self.index
        files = (
            file for file, is_source in zip(index.files, index.graph.is_source, strict=True) if is_source
        )
        return [file for file in files if kind_of(index.snapshot.files[file].path) == "code"]

    @cached_property
    def files_with_word(self) -> dict[str, set[str]]:
        """What a whole-word text search of the code files finds."""
        found = defaultdict(set)
        for file in self.code_files:
            for word in set(_WORD.findall(self.index.read(file))):
                found[word].add(file)
        return dict(found)

    def task(self, kind: str, symbol: str, question: str, gold: Sequence[str]) -> Task:
        entries = [self.index.snapshot.files[file] for file in gold]
        paths = [entry.path for entry in entries]
        return Task(
            instance_id=task_id(self.clones[0].name, kind, symbol, *(clone.head for clone in self.clones)),
            problem_statement=question,
            sources=self._sources,
            gold_files=tuple(gold),
            tags=(kind, *naming_tags(question, paths)),
            language=main_language(paths),
            created_at=timestamp(max(clone.time_of(clone.head) for clone in self.clones)),
        )
