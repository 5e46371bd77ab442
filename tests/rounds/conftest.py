import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def parts(tmp_path):
    return shutil.copy(Path(__file__).with_name("parts.py"), tmp_path)
