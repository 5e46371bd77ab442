"""A policy's answer for one issue in one repository."""

from pathlib import Path

from searchbench.core.errors import InputError
from searchbench.index.index import Index
from searchbench.inputs.settings import Table
from searchbench.policy.located import Located, run_search
from searchbench.policy.spec import find_policy
from searchbench.snapshots.opening import open_path


def locate(issue: str, repo: str | Path = ".", *, rev: str | None = None, policy: str = "default") -> Located:
    """Rank the files that a fix for `issue` would change, and return the evidence that was opened."""
    if not issue.strip():
        raise InputError("the issue is empty")
    built = find_policy(policy, Table({})).build()
    with Index(open_path(Path(repo), rev)) as index:
        return run_search(built, issue, index)
