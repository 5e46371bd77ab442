"""SHA256SUMS, and checking a bundle against it and against its own traces."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import orjson

from searchbench.bundles.bundle import SUMS, Bundle
from searchbench.bundles.manifest import refuse_newer_format
from searchbench.bundles.scores import score_traces, summary_of
from searchbench.scoring.summary import rounded

LOCK = ".lock"
_NOT_HASHED = (SUMS, LOCK, ".DS_Store")


@dataclass(frozen=True)
class Verification:
    """`not_recomputed` are a user's own metrics: their code is never run from a bundle."""

    files: int
    runs: int
    problems: list[str]
    not_recomputed: list[str]


def file_hashes(folder: Path) -> dict[str, str]:
    hashes = {}
    for parent, _, names in os.walk(folder):
        prefix = Path(parent).relative_to(folder).as_posix() + "/"
        for name in names:
            place = os.path.join(parent, name)
            if name not in _NOT_HASHED:
                hashes[prefix.removeprefix("./") + name] = _hash(place)
    return dict(sorted(hashes.items()))


def _hash(place: str) -> str:
    if os.path.islink(place) or not os.path.isfile(place):
        return "not a plain file"
    with open(place, "rb") as stream:
        return hashlib.sha256(stream.read()).hexdigest()


def sums_text(hashes: dict[str, str]) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in hashes.items()).encode(errors="replace")


def verify_bundle(path: str | Path) -> Verification:
    """Check every hash, then recompute every score from the traces."""
    bundle = Bundle(Path(path))
    sums, hashes = bundle.read(SUMS), file_hashes(bundle.path)
    with suppress(orjson.JSONDecodeError, AttributeError):
        refuse_newer_format(orjson.loads(bundle.read("manifest.json")).get("format"), str(bundle.path))
    if sums != sums_text(hashes):
        return Verification(len(hashes), 0, _hash_problems(sums, hashes), [])
    rows, account = score_traces(bundle, bundle.scorer)
    custom = [name for name, _ in bundle.scorer.custom]
    problems = [] if len(rows) == len(bundle.runs) else [f"runs.jsonl: {len(rows)} rows expected"]
    for number, (row, stored) in enumerate(zip(rows, bundle.runs, strict=False), 1):
        row["metrics"] |= {name: stored.get("metrics", {}).get(name) for name in custom}
        row["null_reasons"] = stored.get("null_reasons") if custom else row["null_reasons"]
        problems += [f"runs.jsonl:{number}: {problem}" for problem in _differences(stored, row)]
    summary = rounded(summary_of(bundle, bundle.scorer, rows, account))
    problems += [f"summary.json: {problem}" for problem in _differences(bundle.summary, summary)]
    return Verification(len(hashes), len(rows), problems, custom)


def _hash_problems(sums: bytes, hashes: dict[str, str]) -> list[str]:
    lines = (line.partition("  ") for line in sums.decode(errors="replace").split("\n") if line)
    listed = {name: digest for digest, _, name in lines}
    return [
        f"{name}: {'missing' if name not in hashes else 'changed' if name in listed else f'not in {SUMS}'}"
        for name in sorted(listed.keys() | hashes.keys())
        if listed.get(name) != hashes.get(name)
    ] or [f"{SUMS}: changed"]


def _differences(stored: object, computed: object, key: str = "") -> list[str]:
    if isinstance(stored, dict) and isinstance(computed, dict):
        return [
            problem
            for name in dict.fromkeys([*computed, *stored])
            for problem in _differences(stored.get(name), computed.get(name), f"{key}.{name}".lstrip("."))
        ]
    return [] if stored == computed else [f"{key} is {stored!r:.60}, but the traces give {computed!r:.60}"]
