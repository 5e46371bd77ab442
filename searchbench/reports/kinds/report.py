"""The parts of a report. The terminal, the page and Markdown all draw from one of these."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rich.console import RenderableType

from searchbench.bundles.bundle import Bundle
from searchbench.core.listing import capped
from searchbench.reports import findings
from searchbench.reports.charts.canvas import Chart
from searchbench.reports.charts.gallery import Gallery
from searchbench.reports.tables import TextTable
from searchbench.reports.tables.comparisons import (
    comparison_table,
    largest_segments,
    segment_table,
    telling_segments,
)
from searchbench.reports.tables.scores import MOST_NARROW_ROWS, ranked_systems, score_table
from searchbench.reports.terminal import drawn, line
from searchbench.reports.terminal.misses import misses
from searchbench.reports.terminal.scoreboard import scoreboard, verdict_lines, where_next
from searchbench.reports.token_use import token_use_tables, unused_tool_notes
from searchbench.reports.wording import command, count, verdict
from searchbench.scoring.results import Comparison, Verdict

_MOST_WARNINGS_FIRST = 2
_MOST_NOTES = 20
_MOST_PER_SPLIT = 20


@dataclass(frozen=True)
class Findings:
    """A report's sentences. `verdict` is None unless the bundle makes exactly one comparison."""

    subject: str
    verdict: Verdict | None
    headline: str
    details: list[str]
    limits: list[str]
    notes: list[str]


def titled(tables: Iterable[TextTable]) -> Iterator[RenderableType]:
    for table in tables:
        yield from (line(table.title, "bold"), drawn(table), line())


class Report(ABC):
    """A report that shows no hit rate and no miss. A kind writes `opening`, and overrides what it needs."""

    shows_hits = False
    task_noun = "task"
    gold_meaning = "The files that the real fix changed. A search should find them."

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.kind = bundle.manifest.kind
        comparisons = bundle.summary["comparisons"]
        self.decision: Comparison | None = comparisons[0] if len(comparisons) == 1 else None

    def subject(self) -> str:
        """Say in a few words what was run."""
        summary, manifest = self.bundle.summary, self.bundle.manifest
        repeats = f", {manifest.repeats} repeats" if manifest.repeats > 1 else ""
        tasks = count(summary["tasks"]["scored"], "task")
        source = f" of {manifest.task_set}" if manifest.task_set else ""
        return f"{tasks}{source}{repeats}, scorer {summary['scorer']}"

    @abstractmethod
    def opening(self) -> Iterable[str]:
        """Give the headline, then the sentences under it."""

    def tables(self, *, brief: bool = False) -> list[TextTable]:
        """Build the tables. `brief` is for the terminal and Markdown, which have less room than the page."""
        return []

    def limits(self) -> Iterable[str]:
        """Say what the report does not show."""
        return ()

    def notes(self) -> Iterable[str]:
        return [*findings.notes(self.bundle), *unused_tool_notes(self.bundle)]

    def charts(self) -> dict[str, Chart]:
        """Draw the charts, by file name without `.svg`."""
        return {}

    def headline_pair(self) -> tuple[str, str] | None:
        """Name the two systems that the headline compares, if it does. The page opens on them."""
        return (self.decision["incumbent"], self.decision["challenger"]) if self.decision else None

    def descriptions(self) -> dict[str, str]:
        """Say what sets each system apart, where its name does not."""
        return {}

    def terminal(self) -> Iterator[RenderableType]:
        found = self.findings()
        yield from (line(found.headline, "bold"), *map(line, found.details), line())
        yield from titled(self.tables(brief=True))
        yield from (line(note, "dim") for note in (*found.limits, *found.notes))
        yield from self.next_steps()

    def runs_to_replay(self, systems: Sequence[str]) -> Iterator[RenderableType]:
        """Draw what `replay` shows when no task is named."""
        yield from titled(token_use_tables(self.bundle, systems, brief=False))
        if self.shows_hits:
            yield from misses(self.bundle, systems)
        else:
            yield line(f"Next: {command('replay', self.bundle.path, 'RUN')}")

    def next_steps(self) -> Iterable[RenderableType]:
        return where_next(self.bundle)

    @cached_property
    def ranking(self) -> list[str]:
        """The systems, best first."""
        return ranked_systems(self.bundle)

    def findings(self) -> Findings:
        headline, *details = self.opening()
        limits = [*self.limits(), *self.bundle.manifest.warnings[:_MOST_WARNINGS_FIRST]]
        notes = capped([note for note in self.notes() if note not in limits], _MOST_NOTES)
        verdict = self.decision["verdict"] if self.decision else None
        return Findings(self.subject(), verdict, headline, details, limits, notes)


class ScoredReport(Report):
    """A report that scores systems against gold, and compares them."""

    shows_hits = True
    step_noun: str | None = None
    """What each system is called where the systems are steps of one experiment, such as "rung"."""

    def opening(self) -> Iterable[str]:
        if self.decision:
            return [
                *findings.decision_sentences(self.bundle, self.decision),
                *self.remarks(self.decision),
                *findings.by_heart_sentences(self.bundle),
            ]
        total = len(self.bundle.summary["comparisons"])
        each = (" ".join([verdict(one, total), *self.remarks(one)]) for one in self.listed_comparisons())
        return [*self.headline(), *each, *findings.by_heart_sentences(self.bundle)]

    def headline(self) -> Iterable[str]:
        """Sum up a bundle that has several comparisons, or none."""
        return findings.leader_sentences(self.bundle, self.ranking[0], self.leaders_place())

    def listed_comparisons(self) -> list[Comparison]:
        """The comparisons that get a message each. Very many are only tallied."""
        comparisons = self.bundle.summary["comparisons"]
        return comparisons if len(comparisons) <= MOST_NARROW_ROWS else []

    def remarks(self, comparison: Comparison) -> list[str]:
        """Say what this kind of report adds to a comparison's verdict."""
        return []

    def leaders_place(self) -> str:
        if len(self.ranking) == 1:
            return "scores"
        first, second = (findings.mean_score(self.bundle, name) for name in self.ranking[:2])
        return f"{'shares the lead of' if first == second else 'leads'} {len(self.ranking)} systems, with"

    def tables(self, *, brief: bool = False) -> list[TextTable]:
        if self.decision:
            shown = (
                telling_segments(self.decision)
                if brief
                else largest_segments(self.decision["segments"], _MOST_PER_SPLIT)
            )
            compared = segment_table(self.bundle, self.decision, shown)
        else:
            compared = comparison_table(self.bundle.summary["comparisons"], self.bundle.scorer.primary)
        tables = (score_table(self.bundle), compared) if brief else (compared, score_table(self.bundle))
        return [table for table in tables if table.rows] + token_use_tables(self.bundle, brief=brief)

    def limits(self) -> Iterable[str]:
        return findings.limits(self.bundle, is_selected=len(self.ranking) > 2)

    def charts(self) -> dict[str, Chart]:
        return Gallery(self.bundle, self.ranking, self.step_noun).charts()

    def terminal(self) -> Iterator[RenderableType]:
        if not self.decision:
            first, *rest = self.headline()
            yield from (line(first, "bold"), *map(line, rest))
        for comparison in self.listed_comparisons():
            yield from verdict_lines(self.bundle, comparison, self.remarks(comparison))
        yield from (*map(line, findings.by_heart_sentences(self.bundle)), line(), *self.extra_lines())
        yield from (line(self.subject(), "bold"), line(), *scoreboard(self.bundle))
        if not self.bundle.summary["comparisons"]:
            yield from titled(token_use_tables(self.bundle, brief=True))
        yield from (line(note, "dim") for note in self.notes())
        yield from where_next(self.bundle)

    def extra_lines(self) -> Iterable[RenderableType]:
        """Draw what this kind of report shows in the terminal, between the verdicts and the scores."""
        return ()
