import pytest

from support import Shop


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own cache and working folder."""
    monkeypatch.setenv("SEARCHBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SEARCHBENCH_CONVERSATIONS", str(tmp_path / "conversations"))
    monkeypatch.setenv("SEARCHBENCH_ASK_CONFIG", str(tmp_path / "ask.toml"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)
