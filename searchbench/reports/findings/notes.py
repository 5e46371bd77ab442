"""What a bundle's tables leave unsaid: skipped tasks, failures, and spend that is in no score."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from searchbench.bundles.bundle import Bundle
from searchbench.reports.timing import index_seconds
from searchbench.reports.wording import count


def notes(bundle: Bundle) -> Iterator[str]:
    account = bundle.summary["tasks"]
    yield from bundle.manifest.warnings
    for reason, number in Counter(account["skipped"].values()).items():
        yield f"{count(number, 'task')} skipped: {reason}."
    left_out = Counter(reason for files in account["gold_left_out"].values() for reason in files.values())
    if left_out:
        yield f"Gold files left out: {', '.join(f'{n} {reason}' for reason, n in left_out.most_common())}."
    if account["uses"] > 1:
        yield f"These tasks have now been used in {account['uses']} rounds; confirm the winner on fresh ones."
    failures = Counter(
        (r["system"], r["status"], r["error"]) for r in bundle.runs if r["status"] != "completed"
    )
    for (system, status, error), number in failures.most_common(5):
        yield f"{system}: {number} {status}{f': {error}' if error else ''}"
    has_tokens = any(each["metrics"].get("tokens") is not None for each in bundle.summary["systems"].values())
    if failures and has_tokens:
        yield "Mean and median tokens are of completed runs; totals cover every run."
    elif not has_tokens and bundle.scorer.rules.token_measure == "billed":
        yield "This scorer counts billed tokens. No run has them, so there is no composite."
    yield from _broken_attempts(bundle)
    if (indexing := index_seconds(bundle)) >= 1:
        yield f"Indexing took {indexing:,.0f} s in all, apart from search time."


def _broken_attempts(bundle: Bundle) -> Iterator[str]:
    def attempt(row: dict[str, Any]) -> tuple[str, str, int]:
        return row["instance_id"], row["system"], row["repeat"]

    timings = bundle.timings
    kept = {attempt(row): row["attempt"] for row in timings if row["event"] == "run"}
    lost = [row for row in timings if row["event"] == "spend" and kept.get(attempt(row)) != row["attempt"]]
    if lost:
        tokens, cost = (sum(row[name] for row in lost) for name in ("tokens", "cost_usd"))
        yield f"Broken attempts spent a further {tokens:,} billed tokens (${cost:.2f}), in no score."
