import os
from pathlib import Path

import pytest
from linking import imports, links

from searchbench.snapshots.repositories import Repositories

from support import public_data

PACKAGE = {
    "src/p/__init__.py": "from .core import Engine\n",
    "src/p/core.py": "class Engine:\n    def start(self): pass\n\ndef get(): pass\ndef _hidden(): pass\n",
    "src/p/sub/__init__.py": "",
    "src/p/sub/leaf.py": "def grow(): pass\n",
    "src/space/part.py": "",
}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import p.core", {"src/p/core.py"}),
        ("from p import core", {"src/p/core.py"}),
        ("from . import leaf", {"src/p/sub/leaf.py"}),
        ("from ..core import get", {"src/p/core.py"}),
        ("from .. import Engine", {"src/p/__init__.py"}),
        ("from space import part", {"src/space/part.py"}),
        ("def late():\n    import p.sub.leaf as leaf", {"src/p/sub/leaf.py"}),
        ("import os, leaf, core", set()),
        ("from ...... import core", set()),
        ("# import p\ntext = 'import p'", set()),
    ],
)
def test_imports(statement, expected):
    assert imports({**PACKAGE, "src/p/sub/user.py": statement}, "src/p/sub/user.py") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from p import Engine", {"imports src/p/__init__.py", "references src/p/core.py:Engine"}),
        (
            "import p.sub.leaf\np.sub.leaf.grow()",
            {"imports src/p/sub/leaf.py", "calls src/p/sub/leaf.py:grow"},
        ),
        ("from p.core import *\nget()\n_hidden()", {"imports src/p/core.py", "calls src/p/core.py:get"}),
        ("from p.core import get\ndef f(get):\n    get()\nf().get()", {"imports src/p/core.py"}),
        ("get()\nthing.start()", set()),
        (
            "from p.core import Engine as E\nclass V(E):\n    def go(self):\n        self.start()",
            {"imports src/p/core.py", "inherits src/p/core.py:Engine", "calls src/p/core.py:Engine.start"},
        ),
    ],
)
def test_names(source, expected):
    assert links({**PACKAGE, "user.py": source}, "user.py") == expected


def test_a_name_from_two_star_imports_links_neither():
    files = {
        "a.py": "def f(): pass",
        "b.py": "def f(): pass",
        "c.py": "from a import *\nfrom b import *\nf()",
    }
    assert links(files, "c.py") == {"imports a.py", "imports b.py"}


def test_a_script_sees_its_folder_but_that_does_not_hide_the_standard_library():
    files = {"tools/run.py": "import helper, json", "tools/helper.py": "", "other/json.py": ""}
    assert imports(files, "tools/run.py") == {"tools/helper.py"}


def test_cycles_and_long_chains_end():
    files = {f"m{n}.py": f"from m{(n + 1) % 400} import X\nclass Y(X): pass\nY.z()" for n in range(400)}
    assert links(files, "m0.py") == {"imports m1.py"}


@pytest.mark.parametrize("package", ["pytest", "django"])
def test_import_edges_agree_with_grimp(package, monkeypatch, request):
    listing = public_data(f"imports/{package}.tsv")
    if "SEARCHBENCH_TEST_REPOS" not in os.environ:
        pytest.skip("SEARCHBENCH_TEST_REPOS names no table of clones")
    monkeypatch.syspath_prepend(request.config.rootpath)
    from benchmarks.graph_imports import listed_and_found

    listed, found = listed_and_found(
        listing, Repositories.from_file(Path(os.environ["SEARCHBENCH_TEST_REPOS"]))
    )
    assert len(listed & found) >= 0.98 * max(len(listed), len(found)) > 300
