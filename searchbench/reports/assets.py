"""The front-end files in `web`."""

from importlib.resources import files


def asset(name: str) -> str:
    return (files("searchbench.reports") / "web" / name).read_text(encoding="utf-8")
