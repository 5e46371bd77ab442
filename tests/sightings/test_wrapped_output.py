import json

import pytest

from searchbench.sightings.observer import Observer
from searchbench.sightings.workspace import Workspace


@pytest.mark.parametrize(
    ("command", "result", "files"),
    [
        ("rg -n x", {"returncode": 0, "output": "a/b.py:1:x\n"}, ["a/b.py"]),
        (
            "rg -n x",
            {"returncode": 0, "output_head": "a.py:1:x\nb.", "output_tail": "y\nc.py:2:x\n"},
            ["a.py", "c.py"],
        ),
        ("cat a.py", {"returncode": 1, "output": "cat: a.py: No such file or directory\n"}, []),
    ],
)
def test_a_result_shown_as_a_json_object_is_read(command, result, files):
    observer = Observer(Workspace("/workspace", None))
    seen = observer.sightings("bash", {"command": command}, json.dumps(result, indent=2))
    assert [each.path for each in seen] == files
