"""The parsed languages. Each is one query file and one module."""

from searchbench.index.languages.c import C_HEADER, CPP, C
from searchbench.index.languages.csharp import CSHARP
from searchbench.index.languages.go import GO
from searchbench.index.languages.javascript import JAVASCRIPT, SVELTE, TSX, TYPESCRIPT, VUE
from searchbench.index.languages.jvm import JAVA, KOTLIN, SCALA
from searchbench.index.languages.language import Language
from searchbench.index.languages.php import PHP
from searchbench.index.languages.python import PYTHON
from searchbench.index.languages.ruby import RUBY
from searchbench.index.languages.rust import RUST
from searchbench.index.languages.swift import SWIFT

LANGUAGES = (
    *(PYTHON, JAVA, KOTLIN, SCALA, JAVASCRIPT, TYPESCRIPT, TSX, VUE, SVELTE),
    *(GO, RUST, SWIFT, C, C_HEADER, CPP, CSHARP, RUBY, PHP),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])
