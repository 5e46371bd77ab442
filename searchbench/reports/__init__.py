"""Shows bundles in the terminal, as a web page and as Markdown."""

from importlib.resources import files


def asset(name: str) -> str:
    """Read one of the front-end files in `web`."""
    return (files(__name__) / "web" / name).read_text(encoding="utf-8")
