"""Replaces `@repo`, `@file` and `@conversation` in a question with what they name."""

import re
from collections.abc import Callable, Sequence

from rapidfuzz import fuzz

from searchbench.ask.store import CONVERSATION_ID, load_conversation
from searchbench.core.errors import InputError
from searchbench.core.listing import capped
from searchbench.index.index import Index
from searchbench.tools.lookups.places import repos_of

_CODE_OR_MENTION = re.compile(r"```.*?```|`[^`\n]*`|(?<![\w@])@([\w./:-]*\w)", re.DOTALL)
_CANDIDATES_SHOWN = 12
_SIMILARITY = 85

# From strict to loose. The first that matches anything decides.
_TESTS: tuple[Callable[[str, str], bool], ...] = (
    lambda word, name: word == name,
    lambda word, name: f"/{name}".lower().endswith((f"/{word}".lower(), f":{word}".lower())),
    lambda word, name: (
        f"/{name}".rpartition(".")[0].lower().endswith((f"/{word}".lower(), f":{word}".lower()))
    ),
    lambda word, name: fuzz.ratio(word.lower(), _tail(name, word).lower()) >= _SIMILARITY,
)


def with_mentions_resolved(question: str, index: Index) -> str:
    """Replace each mention, unless it is in backticks or matches nothing, as a decorator does."""
    quoted: dict[str, str] = {}

    def resolve(match: re.Match[str]) -> str:
        if not (word := match[1]):
            return match[0]
        if CONVERSATION_ID.fullmatch(word):
            turns = [turn for turn in load_conversation(word).turns if not turn.error]
            quoted[word] = "\n\n".join(f"Question: {turn.question}\nAnswer: {turn.answer}" for turn in turns)
            return f"conversation {word}"
        repos = repos_of(index)
        if (name := _meant(word, [*repos, *index.files])) is None:
            return match[0]
        return f"the repository {name}" if name in repos else name

    text = _CODE_OR_MENTION.sub(resolve, question)
    return "\n\n".join([text, *(f"Conversation {name} went:\n\n{said}" for name, said in quoted.items())])


def _tail(name: str, word: str) -> str:
    """Return the end of the name, with as many parts as the word has."""
    tail = "/".join(re.split("[/:]", name)[-word.count("/") - 1 :])
    return tail if "." in word else tail.partition(".")[0]


def _meant(word: str, names: Sequence[str]) -> str | None:
    found = next(filter(None, ([name for name in names if test(word, name)] for test in _TESTS)), [])
    if len(found) > 1:
        head = f"@{word} is ambiguous. Put it in backticks if it is code, or name one of:"
        raise InputError("\n  ".join([head, *capped(found, _CANDIDATES_SHOWN)]))
    return found[0] if found else None
