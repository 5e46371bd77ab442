"""The last steps of every command that makes a bundle."""

from searchbench.bundles.bundle import Bundle
from searchbench.bundles.writer import BundleWriter
from searchbench.scoring.scorer import Scorer


def publish(writer: BundleWriter, scorer: Scorer) -> Bundle:
    """Score the traces and mark the bundle complete."""
    bundle = writer.score(scorer)
    writer.seal()
    return bundle
