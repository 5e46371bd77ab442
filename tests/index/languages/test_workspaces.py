"""Imports between the repositories of one task."""

import pytest
from linking import links_in

from searchbench.index.index import Index
from searchbench.snapshots.combined import CombinedSnapshot
from searchbench.snapshots.folder import FolderSnapshot

from support import write_files

CASES = {
    "python": ({"src/lib/__init__.py": "def f(): pass"}, {"app.py": "import lib"}),
    "go": (
        {"util/f.go": "package util\n", "go.mod": "module example.com/lib\n"},
        {"main.go": 'package main\nimport "example.com/lib/util"\n', "go.mod": "module example.com/app\n"},
    ),
    "typescript": (
        {"src/index.ts": "", "package.json": '{"name": "lib", "main": "dist/index.js"}'},
        {"app.ts": "import 'lib'"},
    ),
    "rust": (
        {"src/lib.rs": "pub fn f() {}", "Cargo.toml": '[package]\nname = "lib"'},
        {"src/main.rs": "use lib::f;"},
    ),
    "java": ({"F.java": "package lib; class F {}"}, {"App.java": "import lib.F;"}),
    "c": ({"include/lib.h": ""}, {"app.c": "#include <lib.h>\n"}),
    "ruby": ({"lib/tool.rb": ""}, {"app.rb": "require 'tool'"}),
    "php": ({"F.php": "<?php namespace Lib; class F {}"}, {"app.php": "<?php use Lib\\F;"}),
}


@pytest.mark.parametrize("language", CASES)
def test_an_import_reaches_another_repository(language):
    library, app = CASES[language]
    repos = {"acme/lib": library, "acme/app": app}
    members = {repo: FolderSnapshot(repo, write_files(repo, files)) for repo, files in repos.items()}
    index = Index(CombinedSnapshot(members), cores=1)
    assert links_in(index, f"acme/app:{next(iter(app))}") == {f"imports acme/lib:{next(iter(library))}"}
