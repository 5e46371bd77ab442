"""The process in which snapshots are indexed and systems run. It is never told which files are gold."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from searchbench.core.errors import RunFailure, SearchBenchError
from searchbench.core.task import Brief, Source
from searchbench.core.trace import STATUSES, Answer, Event
from searchbench.core.trace_format import decode_event, encode_event
from searchbench.index.index import Index
from searchbench.snapshots.opening import open_sources
from searchbench.snapshots.repositories import Repositories
from searchbench.systems.system import SystemSpec


class Session:
    """Each public method answers a request. `send` streams a run's events, so a kill keeps its steps."""

    def __init__(self, send: Callable[[str, object], None]) -> None:
        self._send = send
        self._index: Index | None = None

    def open(self, sources: Sequence[Source], repositories: Repositories, threads: int) -> bytes:
        if self._index:
            self._index.snapshot.close()
            self._index = None
            gc.collect()
        self._index = Index(open_sources(sources, repositories), threads=threads)
        return self._index.encoded_graph

    def definitions(self, files: Sequence[str]) -> dict[str, Any]:
        """Asked of a task's gold files only once its runs are over."""
        assert self._index
        return {file: self._index.definitions(file) for file in files if file in self._index.facts}

    def run(self, spec: SystemSpec, brief: Brief) -> tuple[str, str, dict[str, float]]:
        assert self._index
        started, indexed = time.perf_counter(), self._index.build_seconds
        status, error = self._attempt(spec, brief, self._index)
        index_seconds = self._index.build_seconds - indexed
        search_seconds = time.perf_counter() - started - index_seconds
        return status, error, {"index_seconds": index_seconds, "search_seconds": search_seconds}

    def _attempt(self, spec: SystemSpec, brief: Brief, index: Index) -> tuple[str, str]:
        answer = None
        try:
            for event in spec.build().run(brief, index):
                if not isinstance(event, Event):
                    raise TypeError(f"a system must yield trace events, not {type(event).__name__}")
                line = encode_event(event)
                decode_event(line)
                self._send("event", line)
                answer = event if isinstance(event, Answer) else answer
        except RunFailure as failure:
            return failure.status if failure.status in STATUSES[1:] else spec.crash_status, str(failure)
        except SearchBenchError as error:
            return "infrastructure", str(error)
        except (Exception, SystemExit) as error:
            return spec.crash_status, _described(error)
        if answer is None or not all(isinstance(file, str) for file in answer.files):
            return "invalid-answer", "the system gave no list of files"
        return "completed", ""


def _described(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({os.path.basename(frame.filename)}:{frame.lineno})"


def main() -> None:
    gc.set_threshold(200_000, 50, 100)
    # The pipes move aside, so that a plug-in that prints or reads cannot corrupt them.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(inbox))
        except (EOFError, OSError, pickle.UnpicklingError):
            # The round has gone. Nothing that a run started may outlive it.
            if sys.platform != "win32":
                os.killpg(0, signal.SIGKILL)
            os._exit(1)

    def send(kind: str, value: object) -> None:
        pickle.dump((kind, value), outbox)
        outbox.flush()

    threading.Thread(target=listen, daemon=True).start()
    session = Session(send)
    while True:
        try:
            method, arguments = pickle.loads(requests.get())
            send("result", getattr(session, method)(*arguments))
        except Exception as error:
            send("error", str(error) if isinstance(error, SearchBenchError) else _described(error))


if __name__ == "__main__":
    main()
