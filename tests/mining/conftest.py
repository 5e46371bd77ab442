import json
from itertools import count
from pathlib import Path

import pytest

from support import SHOP_FILES, Repo, cli


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit(SHOP_FILES, "Open the shop")
    return repo


@pytest.fixture
def mine():
    """Runs `mine` on a repository, and returns its account and the rows that it wrote."""
    numbers = count()

    def run(repo, *flags):
        out = Path(f"mined{next(numbers)}.jsonl")
        account = json.loads(cli("mine", "--repo", repo.path, "--out", out, "--json", *flags).stdout)
        return account, [json.loads(line) for line in out.read_text().splitlines()]

    return run
