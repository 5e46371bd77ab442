"""SHA256SUMS, and checking a bundle against it and against its own traces."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from searchbench.bundles.bundle import SUMS, Bundle, listed_hashes, open_bundle
from searchbench.bundles.manifest import refuse_newer_format
from searchbench.bundles.scores import score_traces, summary_of
from searchbench.core.errors import InputError
from searchbench.scoring.summary import rounded

LOCK = ".lock"
_NOT_HASHED = (SUMS, LOCK, ".DS_Store")
_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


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
    if not bundle.is_complete:
        open_bundle(path)  # Says whether it is unfinished or no bundle at all.
    sums, hashes = bundle.read(SUMS), file_hashes(bundle.path)
    if (bundle.path / "manifest.json").is_file():
        refuse_newer_format((bundle.path / "manifest.json").read_bytes(), str(bundle.path))
    if sums != sums_text(hashes):
        return Verification(len(hashes), 0, _hash_problems(sums, hashes), [])
    try:
        return _recomputed(bundle, len(hashes))
    except _WRONG_SHAPE as error:
        return Verification(len(hashes), 0, [f"its scores cannot be recomputed: {error!r}"], [])


@contextmanager
def blaming_damage(path: Path) -> Iterator[None]:
    """Checking every field on opening would be slow, so a bundle is verified once its reader has tripped."""
    try:
        yield
    except _WRONG_SHAPE as error:
        if problems := verify_bundle(path).problems:
            raise InputError(f"{path} is damaged: {problems[0]}") from error
        raise


def _recomputed(bundle: Bundle, files: int) -> Verification:
    rows, account = score_traces(bundle, bundle.scorer)
    custom = [name for name, _ in bundle.scorer.custom]
    problems = [] if len(rows) == len(bundle.runs) else [f"runs.jsonl: {len(rows)} rows expected"]
    for number, (row, stored) in enumerate(zip(rows, bundle.runs, strict=False), 1):
        row["metrics"] |= {name: stored.get("metrics", {}).get(name) for name in custom}
        row["null_reasons"] = stored.get("null_reasons") if custom else row["null_reasons"]
        problems += [f"runs.jsonl:{number}: {problem}" for problem in _differences(stored, row)]
    summary = rounded(summary_of(bundle, bundle.scorer, rows, account))
    problems += [f"summary.json: {problem}" for problem in _differences(bundle.summary, summary)]
    return Verification(files, len(rows), problems, custom)


def _hash_problems(sums: bytes, hashes: dict[str, str]) -> list[str]:
    listed = listed_hashes(sums)
    return [
        f"{name}: {'missing' if name not in hashes else 'changed' if name in listed else f'not in {SUMS}'}"
        for name in sorted(listed.keys() | hashes.keys())
        if listed.get(name) != hashes.get(name)
    ] or [f"{SUMS}: changed"]


def _differences(stored: object, computed: object, key: str = "") -> list[str]:
    if isinstance(stored, dict) and isinstance(computed, dict):
        problems = []
        for name in dict.fromkeys([*computed, *stored]):
            inner = f"{key}.{name}".lstrip(".")
            if name in stored:
                problems += _differences(stored[name], computed.get(name), inner)
            else:
                problems.append(f"{inner} is missing")
        return problems
    return [] if stored == computed else [f"{key} is {stored!r:.60}, but the traces give {computed!r:.60}"]
