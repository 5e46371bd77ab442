"""Real temporary repositories, and the command line, for every test."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from searchbench.cli.main import main
from searchbench.index.index import Index
from searchbench.snapshots.opening import open_path

PROJECT = Path(__file__).resolve().parents[1]


def public_data(name):
    """A file of the public test data beside the checkout. The test skips where there is none."""
    path = Path(os.environ.get("SEARCHBENCH_TEST_DATA", PROJECT.parent / "shared" / "data"), name)
    if not path.exists():
        pytest.skip(f"no public test data: {name}")
    return path


def cli(*arguments, status=0, stdin=None):
    """Run a command, check its exit status, and return click's result. A traceback fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write_files(folder, files):
    """Text or bytes by path; None deletes."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


def index_of(files, folder="project"):
    return Index(open_path(write_files(folder, files)), cores=1)


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True)
        self.commits = 0
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        date = f"{1_600_000_000 + self.commits * 86_400} +0000"
        identity = {"NAME": "Test", "EMAIL": "test@example.invalid", "DATE": date}
        env = {f"GIT_{who}_{key}": v for who in ("AUTHOR", "COMMITTER") for key, v in identity.items()}
        env = {**os.environ, **env, "GIT_CONFIG_GLOBAL": os.devnull}
        done = subprocess.run(["git", *arguments], cwd=self.path, env=env, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, files, message="Change things"):
        write_files(self.path, files)
        self.commits += 1
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")


SHOP_FILES = {
    "README.md": "# Shop\n",
    "shop/__init__.py": "from shop.cart import Cart\n",
    "shop/money.py": 'def round_cents(amount):\n    """Round half up."""\n    return amount // 0.01 / 100\n',
    "shop/tax.py": (
        "from shop.money import round_cents\n\n\n"
        "def sales_tax(price, rate):\n    return round_cents(price * rate)\n"
    ),
    "shop/cart.py": (
        "from shop import tax\n\n\nclass Cart:\n    def __init__(self):\n        self.items = []\n\n"
        "    def total(self):\n        return sum(self.items) + tax.sales_tax(sum(self.items), 0.2)\n"
    ),
    "shop/shipping.py": (
        "from shop.cart import Cart\n\n\n"
        "def parcel_weight(cart: Cart):\n    return len(cart.items)  # grams\n"
    ),
    "shop/banner.py": 'def welcome_banner():\n    return "Welcome"\n',
    "tests/test_cart.py": "from shop import Cart\n\n\ndef test_total():\n    assert Cart().total() == 0\n",
}
SHOP_BUGS = {
    "rounding": ("round_cents should round half up, but an amount is cut", "shop/money.py", 3),
    "weight": ("parcel_weight gives a count of items and not grams", "shop/shipping.py", 5),
    "vague": ("Cart total is a cent too low", "shop/money.py", 3),
}


class Shop:
    """A small repository with three tasks at `base`, and a later commit that no search may see.

    Its graph is a chain, shipping - cart - tax - money, and banner stands alone.
    """

    def __init__(self, folder):
        self.repo = Repo(folder / "shop")
        self.base = self.repo.commit(SHOP_FILES, "Open the shop")
        self.fix = self.repo.commit(
            {"shop/money.py": "round_cents = round  # FUTURE\n"}, "Fix FUTURE rounding"
        )
        self.rows = [
            {
                "instance_id": name,
                "repo": "acme/shop",
                "base_commit": self.base,
                "problem_statement": issue,
                "gold_files": [gold],
                "gold_hunks": {gold: [[line, line]]},
            }
            for name, (issue, gold, line) in SHOP_BUGS.items()
        ]
        self.tasks = write_jsonl(folder / "tasks.jsonl", self.rows)
        self.repos = folder / "repos.toml"
        self.repos.write_text('"acme/shop" = "shop"\n')
        self.flags = ("--tasks", self.tasks, "--repos", self.repos, "--workers", 1)
