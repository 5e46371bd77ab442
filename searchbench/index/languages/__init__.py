"""The parsed languages. Each is one query file and one module."""

from searchbench.index.languages.c import C_HEADER, CPP, C
from searchbench.index.languages.csharp import CSHARP
from searchbench.index.languages.go import GO
from searchbench.index.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from searchbench.index.languages.jvm import JAVA, KOTLIN
from searchbench.index.languages.language import Language
from searchbench.index.languages.php import PHP
from searchbench.index.languages.python import PYTHON
from searchbench.index.languages.ruby import RUBY
from searchbench.index.languages.rust import RUST

LANGUAGES = (PYTHON, JAVA, KOTLIN, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, C, C_HEADER, CPP, CSHARP, RUBY, PHP)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])
