import json

import pytest

from searchbench.core.roles import role_of

from support import public_data

PATHS = {
    "code": "django/test/client.py src/_pytest/main.py numpy/testing/utils.py src/main/java/a/LoadTest.java "
    "src/latest.c src/Contest.java app/history.py requirements.txt",
    "test": "tests/a.py pkg/test_a.py conftest.py a/b_test.go a/test/b.js src/a.spec.tsx a/src/jvmTest/A.kt "
    "src/a-test.cc src/a_unittest.cc A.Tests/B.cs spec/a_spec.rb src/tests.rs a/__fixtures__/b.js",
    "doc": "README.md docs/conf.py LICENSE a/guide.rst",
    "changelog": "CHANGELOG.md CHANGES docs/whats_new/v1.rst .changeset/a.md",
    "data": "locale/de.po Cargo.lock package-lock.json",
}


@pytest.mark.parametrize("role", PATHS)
def test_roles(role):
    assert {path: role_of(path) for path in PATHS[role].split()} == dict.fromkeys(PATHS[role].split(), role)


def test_every_gold_file_of_swebench_lite_is_code():
    rows = map(json.loads, public_data("tasks/swebench-lite.jsonl").read_bytes().splitlines())
    assert {role_of(file) for row in rows for file in row["gold_files"]} == {"code"}
