"""A value for each file, made once for each content."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from searchbench.index.cache import Cache
from searchbench.snapshots.snapshot import Snapshot

FILES_PER_PROCESS = 400
"""Fewer do not repay the start of a process."""

_BATCH_BYTES = 1 << 19
_FILES_PER_WRITE = 1500

_Maker = Callable[[str], Callable[[bytes], bytes]]
_Batch = dict[str, Callable[[], bytes]]


def derive(
    files: Sequence[str],
    snapshot: Snapshot,
    cache: Cache,
    shelf: str,
    maker: _Maker,
    cores: int,
) -> dict[str, bytes]:
    """`maker(file)(content)` for each file that can be read. What `maker` returns must pickle."""
    entries = snapshot.files
    values = cache.get_many(shelf, (entries[file].blob for file in files))
    pending = {entries[file].blob: file for file in files if entries[file].blob not in values}
    batches = _batches(pending, snapshot, maker)
    made = chain.from_iterable(
        results.items() for results in _results(batches, min(cores, len(pending) // FILES_PER_PROCESS))
    )
    while fresh := dict(islice(made, _FILES_PER_WRITE)):
        cache.put_many(shelf, fresh)
        values.update(fresh)
    return {file: values[entries[file].blob] for file in files if entries[file].blob in values}


def _batches(files: dict[str, str], snapshot: Snapshot, maker: _Maker) -> Iterator[_Batch]:
    batch: _Batch = {}
    size = 0
    for blob, file in files.items():
        if (content := snapshot.read(file)) is not None:
            batch[blob] = partial(maker(file), content)
            size += len(content)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _results(batches: Iterator[_Batch], processes: int) -> Iterator[dict[str, bytes]]:
    if processes < 2:
        return ({blob: make() for blob, make in batch.items()} for batch in batches)
    from searchbench.core.workers.spread import spread

    return spread(batches, processes)
