"""The revision of the scoring rules, and all that earlier revisions did differently.

A bundle records its revision and verifies under it. To change a score, a row or the summary after a release,
raise REVISION, keep the old behaviour here, and choose between the two by `Rules.revision`.
"""

REVISION = 1

ADDED_FIELDS: dict[str, int] = {}
"""Fields of rows and the summary, at any depth, with the revision that added each."""

_SENTENCES = ("reason", "finding", "advice")


def is_recomputed(field: str, revision: int) -> bool:
    """Whether `verify` can check a field. An older bundle lacks later fields, and has older wording."""
    return revision == REVISION or not (field in _SENTENCES or ADDED_FIELDS.get(field, 0) > revision)
