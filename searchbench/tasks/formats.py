"""Converts a row of a public task format to our own. Its fields tell the formats apart."""

from collections.abc import Callable
from typing import Any

from searchbench.inputs.records import Row, string_list, structured
from searchbench.tasks.patch import read_patch


def _gold_from_patch(patch: object) -> Row:
    if not isinstance(patch, str):
        raise ValueError("the patch must be text")
    changes = read_patch(patch)
    if patch.strip() and not changes:
        raise ValueError("the patch changes no file. It must be a unified diff")
    return {
        "gold_files": [change.old for change in changes if change.old],
        "gold_hunks": {change.old: change.lines for change in changes if change.old and change.lines},
        "added_files": [change.new for change in changes if not change.old and change.new],
    }


def _swebench(row: Row) -> Row:
    return {**row, **_gold_from_patch(row["patch"])}


def _long_code_arena(row: Row) -> Row:
    gold = _gold_from_patch(row.get("diff") or "")
    return {
        **gold,
        "instance_id": row["text_id"],
        "repo": f"{row['repo_owner']}/{row['repo_name']}",
        "base_commit": row["base_sha"],
        "problem_statement": f"{row.get('issue_title') or ''}\n{row.get('issue_body') or ''}",
        "gold_files": string_list(row["changed_files"], "changed_files"),
        "language": str(row.get("repo_language") or row.get("language") or "").lower(),
        "created_at": row.get("pull_create_at"),
    }


def _multi_swebench(row: Row) -> Row:
    # The pull request's own title and body describe the fix, so only its issues are used.
    issues: Any = structured(row["resolved_issues"])
    base: Any = structured(row["base"])
    if isinstance(issues, dict):
        issues = [dict(zip(issues, values, strict=True)) for values in zip(*issues.values(), strict=True)]
    return {
        "instance_id": row.get("instance_id") or f"{row['org']}__{row['repo']}-{row['number']}",
        "repo": f"{row['org']}/{row['repo']}",
        "base_commit": base["sha"],
        "problem_statement": "\n\n".join(f"{issue['title']}\n{issue.get('body') or ''}" for issue in issues),
        **_gold_from_patch(row["fix_patch"]),
    }


def _entire_search_bench(row: Row) -> Row:
    """Convert a question, for which any one of the gold files is a full answer."""
    named = {"instance_id": row.get("instance_id") or row["id"], "problem_statement": row["question"]}
    return {"any_of": True, **row, **named, "gold_files": row["gold"]}


_FORMATS: dict[str, Callable[[Row], Row]] = {
    "gold_files": lambda row: row,
    "changed_files": _long_code_arena,
    "fix_patch": _multi_swebench,
    "patch": _swebench,
    "question": _entire_search_bench,
}


def to_native(row: Row) -> Row:
    """Convert a row of any known format. Raises ValueError with the cause."""
    convert = next((convert for field, convert in _FORMATS.items() if field in row), None)
    try:
        return convert(row) if convert else row
    except KeyError as error:
        raise ValueError(f"{error.args[0]} is missing") from error
    except (TypeError, AttributeError) as error:
        raise ValueError(f"a field has the wrong shape: {error}") from error
