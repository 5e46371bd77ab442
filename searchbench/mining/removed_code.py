"""Which file held this before it was removed? The snapshot is today's, so only history can answer."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from searchbench.index.extract import extract
from searchbench.index.languages import language_of
from searchbench.mining.clone import Clone
from searchbench.mining.edits import Edit, defined_name, edits_of, read_texts
from searchbench.mining.file_kinds import kind_of, says_generated
from searchbench.mining.harvest import Mined, Outcome, file_name, newest_first
from searchbench.mining.present import Present, is_distinctive

REMOVED_CODE = "removed-code"

_MOST_FILES_READ = 100


def mine_removed_code(present: Present) -> Iterator[Outcome]:
    """An outcome for each change that removed a definition for good, newest first."""
    asked: set[str] = set()
    streams = [_removals(clone, present) for clone in present.clones]
    for _, commit, holders in heapq.merge(*streams, key=lambda removal: -removal[0]):
        # A name that was removed again later belongs to that later holder.
        fresh = {name: files for name, files in sorted(holders.items()) if name not in asked}
        asked.update(holders)
        single = {name: files[0] for name, files in fresh.items() if len(files) == 1}
        name = next((name for name, file in single.items() if file in present.index.facts), None)
        if name is None:
            yield "its file is gone too" if single else "held by several files"
        else:
            question = (
                f"`{name}` is no longer in the code. Which file held its definition before it was removed?"
            )
            yield Mined(present.task(REMOVED_CODE, name, question, [single[name]]), commit)


def _removals(clone: Clone, present: Present) -> Iterator[tuple[int, str, dict[str, list[str]]]]:
    """A change's time and commit, and the files that held each name that it removed."""
    for batch in newest_first(clone.changes):
        edits = {commit: _code_edits(each) for commit, each in edits_of(clone.folder, batch).items()}
        texts = read_texts(clone.folder, (edit for each in edits.values() for edit in each))
        for change in batch:
            after = "\n".join(texts.get(edit.new or "", "") for edit in edits[change.commit])
            holders = defaultdict(list)
            for edit in edits[change.commit]:
                for name in _removed_names(edit.path, texts.get(edit.old or "", ""), after, present):
                    holders[name].append(file_name(present.clones, clone.name, edit.path))
            if holders:
                yield change.time, change.commit, holders


def _code_edits(edits: list[Edit]) -> list[Edit]:
    code = [edit for edit in edits if language_of(edit.path) and kind_of(edit.path) == "code"]
    return code if len(code) <= _MOST_FILES_READ else []


def _removed_names(path: str, before: str, after: str, present: Present) -> set[str]:
    """A glance at the removed lines finds suspects, and only then is the file parsed."""
    suspects = {
        name
        for line in set(before.split("\n")).difference(after.split("\n"))
        if (name := defined_name(line))
        and name not in present.files_with_word
        and is_distinctive(name)
        and name not in after
    }
    language = language_of(path)
    if not suspects or not language or says_generated(before):
        return set()
    return suspects & {each.name.rpartition(".")[2] for each in extract(before, language).definitions}
