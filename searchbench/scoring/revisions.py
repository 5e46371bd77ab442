"""The revision of the scoring rules, and all that earlier revisions did differently.

A bundle records its revision and verifies under it. To change a score, a row or the summary after a release,
raise REVISION, keep the old behaviour here, and choose between the two by `Rules.revision`.

Revision 1 had the functions below. It also scored an infrastructure failure as a miss, counted each copy of
a task, gave verdicts on systems that always failed or found nothing, and ignored savings that were unsure.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from searchbench.core.roles import Role

if TYPE_CHECKING:
    from searchbench.scoring.run import Run

REVISION = 2

ADDED_FIELDS = {"copies": 2, "by_heart": 2, "token_use": 2}
"""Fields of rows and the summary, at any depth, with the revision that added each."""

_SENTENCES = ("reason", "finding", "advice")


def is_recomputed(field: str, revision: int) -> bool:
    """Whether `verify` can check a field. An older bundle lacks later fields, and has older wording."""
    return revision == REVISION or not (field in _SENTENCES or ADDED_FIELDS.get(field, 0) > revision)


_TEST_FOLDER = re.compile(
    r"(^|/)(tests|__tests__|__mocks__|__(test)?fixtures__|testdata|test[-_](data|suite|fixtures)|unit_?tests|e2e)/"
    r"|^(test|testing|specs?)/|(^|/)src/(test|\w+Test|testFixtures)/|\.(Unit|Integration)?Tests?/"
)
# In Python a nested test/ is often a product, as django/test is; elsewhere it holds tests.
_NESTED_TEST_FOLDER = re.compile(r"/test/|/spec/.*\.rb$")
_TEST_NAME = re.compile(
    r"^(test_.*|conftest|tests)\.pyi?$|_test\.(py|go|rb|rs)$|[-_](unit)?test\.(c|cc|cpp)$|_spec\.rb$"
    r"|^tests\.rs$|\.(test|spec|test-d|tests)\.[cm]?[jt]sx?$|[a-z0-9]Tests?\.(java|kt|cs|php)$"
)
_MAIN_SOURCE_SET = re.compile(r"(^|/)src/main/")
_CHANGELOG = re.compile(
    r"(^|/)(change_?log|changes|history|news|release[-_]?notes|whats[-_]?new)"
    r"([-_.][^/]*)?\.(md|rst|txt|adoc|markdown)$"
    r"|^(change_?log|changes|history|news)$"
    r"|(^|/)(changelog(\.d)?|\.changeset|newsfragments|release[-_]?notes|whats_?new)/[^/]+\.(md|rst|txt)$",
    re.IGNORECASE,
)
_DOC = re.compile(
    r"\.(md|mdx|markdown|rst|adoc|asciidoc|rdoc)$|^(docs?|documentation)/"
    r"|(^|/)(readme|licen[cs]e|copying|authors|contributors|notice)(\.txt)?$",
    re.IGNORECASE,
)
_DATA = re.compile(
    r"\.(pot?|csv|tsv|svg|ipynb|lock|map|eps|ps|afm|dat|snap|log|geojson)$|-lock\.(json|yaml)$"
)
_WITH_NO_GRAPH = {
    "gold_hop": 12,
    **dict.fromkeys(("proximity", "near", "composite", "v1_composite", "v1_exact"), 0.0),
}


def role_in_revision_1(path: str) -> Role:
    name = path.rpartition("/")[2]
    is_nested = not name.endswith((".py", ".pyi")) and _NESTED_TEST_FOLDER.search(path)
    if (_TEST_FOLDER.search(path) or _TEST_NAME.search(name) or is_nested) and not _MAIN_SOURCE_SET.search(
        path
    ):
        return "test"
    if _CHANGELOG.search(path):
        return "changelog"
    return "doc" if _DOC.search(path) else "data" if _DATA.search(name) else "code"


def score_in_revision_1(metric: str, compute: Callable[["Run"], float | None], run: "Run") -> float | None:
    """An infrastructure failure had the worst distance, even with no graph to measure it on."""
    if (
        run.trace.status == "infrastructure"
        and metric in _WITH_NO_GRAPH
        and run.gold
        and run.failed_in_search
    ):
        return _WITH_NO_GRAPH[metric]
    return compute(run)


def decoys_in_revision_1(run: "Run") -> Counter[str]:
    """A step's tokens were shared among the files that it opened. Search hits counted for nothing."""
    drawn: Counter[str] = Counter()
    for step in (step for turn in run.search_turns for step in turn.steps):
        opened = dict.fromkeys(seen.path for seen in step.sightings if seen.level == "opened")
        drawn.update({file: step.evidence_tokens // len(opened) for file in opened})
    return drawn
