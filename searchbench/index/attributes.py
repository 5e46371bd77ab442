"""Reads what a repository's .gitattributes files say that its files are for, as GitHub's Linguist does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from searchbench.core.roles import Role, is_data, role_of
from searchbench.index.languages import language_of
from searchbench.inputs.text import decode
from searchbench.snapshots.snapshot import Snapshot

_ATTRIBUTE = re.compile(r"([-!]?)linguist-(generated|vendored|documentation)(?:=(\S*))?")
_LINE = re.compile(r'(?m)^[ \t]*(?:"(.+?)"|([^#!\s]\S*))[ \t]+(.*)')
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "[[:space:]]": r"\s"}
_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\[\[:space:\]\]|\[[^]\[\\]+\]|\\?.")

_Marks = dict[str, bool | None]


class Attributes:
    """The rules of one repository, from the text of each .gitattributes by its path."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        shallowest_first = sorted(texts, key=lambda path: path.count("/"))
        self._rules = [rule for path in shallowest_first for rule in _rules(path, texts[path])]

    def role_of(self, path: str) -> Role:
        """Give a file's role. A test stays a test: projects mark tests only to correct their statistics."""
        role, marks = role_of(path), _Marks()
        for pattern, given in self._rules:
            if pattern.fullmatch(path):
                marks |= given
        if not marks or role in ("test", "changelog"):
            return role
        if marks.get("documentation") or (role == "doc" and marks.get("documentation") is None):
            return "doc"
        copies = (marks.get("generated"), marks.get("vendored"))
        return (
            "data" if True in copies or is_data(path) or (role == "data" and False not in copies) else "code"
        )


def _rules(path: str, text: str) -> Iterator[tuple[re.Pattern[str], _Marks]]:
    folder, macros = path.removesuffix(".gitattributes"), dict[str, str]()
    for quoted, plain, words in _LINE.findall(text):
        glob, words = quoted or plain, " ".join(macros.get(word, word) for word in words.split())
        marks: _Marks = {
            name: None if sign == "!" else not sign and value != "false"
            for sign, name, value in _ATTRIBUTE.findall(words)
        }
        if glob.startswith("[attr]"):
            macros[glob.removeprefix("[attr]")] = words
        elif marks:
            # Unlike in .gitignore, a pattern that matches a folder says nothing of the files in it.
            anchored = glob.removeprefix("/") if "/" in glob else f"**/{glob}"
            try:
                yield re.compile(re.escape(folder) + _TOKEN.sub(_translated, anchored)), marks
            except re.error:  # A range such as [z-a], which matches nothing.
                continue


def _translated(token: re.Match[str]) -> str:
    text = token[0]
    if text in _WILDCARDS:
        return _WILDCARDS[text]
    return text.replace("[!", "[^", 1) if len(text) > 2 else re.escape(text[-1])


def classes_of(files: Iterable[str], snapshot: Snapshot) -> dict[str, str]:
    """Give each of these files its class in the graph."""
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for file, entry in snapshot.files.items():
        if entry.kind == "file" and f"/{entry.path}".endswith("/.gitattributes"):
            texts[entry.repo][entry.path] = decode(snapshot.read(file) or b"") or ""
    attributes = cache(lambda repo: Attributes(texts[repo]))
    entries = {file: snapshot.files[file] for file in files}
    return {file: _file_class(entry.path, attributes(entry.repo)) for file, entry in entries.items()}


def _file_class(path: str, attributes: Attributes) -> str:
    role = attributes.role_of(path)
    # Scripts among the docs, such as an examples gallery, are searched as source.
    if language_of(path) and (role == "code" or role == role_of(path) == "doc"):
        return "source"
    return "other" if role == "code" else role
