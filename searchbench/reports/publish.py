"""The last steps of every command that makes a bundle."""

from searchbench.bundles.bundle import Bundle
from searchbench.bundles.writer import BundleWriter
from searchbench.reports.page.document import report_page
from searchbench.scoring.scorer import Scorer


def publish(writer: BundleWriter, scorer: Scorer) -> Bundle:
    """Score the traces, write the report and mark the bundle complete."""
    bundle = writer.score(scorer)
    writer.write("report.html", report_page(bundle))
    writer.seal()
    return bundle
