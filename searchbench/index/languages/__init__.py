"""The parsed languages. Each is one query file and one module."""

from searchbench.index.languages.language import Language
from searchbench.index.languages.python import PYTHON

LANGUAGES = (PYTHON,)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])
