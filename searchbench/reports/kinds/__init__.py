"""What each kind of bundle shows. To add a kind, subclass `Report` or `ScoredReport` and list it here."""

from searchbench.bundles.bundle import Bundle
from searchbench.reports.kinds.ladder import LadderReport
from searchbench.reports.kinds.memory import MemoryReport
from searchbench.reports.kinds.report import Report, ScoredReport
from searchbench.reports.kinds.sessions import SessionsReport
from searchbench.reports.kinds.sweep import SweepReport
from searchbench.scoring.results import Kind

_REPORTS: dict[Kind, type[Report]] = {
    "ladder": LadderReport,
    "sweep": SweepReport,
    "memory": MemoryReport,
    "sessions": SessionsReport,
}


def report_of(bundle: Bundle) -> Report:
    return _REPORTS.get(bundle.manifest.kind, ScoredReport)(bundle)
