"""Runs inside a worker process, and answers each request with a method of one session object."""

import gc
import os
import pickle
import pkgutil
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable

from searchbench.core.errors import SearchBenchError

Send = Callable[[str, object], None]


def described(error: BaseException) -> str:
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
            # The parent has gone. Nothing that a request started may outlive it.
            if sys.platform != "win32":
                os.killpg(0, signal.SIGKILL)
            os._exit(1)

    descriptors = inbox.fileno(), outbox.fileno()

    def leave_pipes() -> None:
        for descriptor in descriptors:
            os.dup2(0, descriptor)

    # A plug-in may fork. Its copy must neither answer for this process nor hide this process's death.
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=leave_pipes)
    own_id = os.getpid()

    def send(kind: str, value: object) -> None:
        if os.getpid() != own_id:
            os._exit(0)
        pickle.dump((kind, value), outbox)
        outbox.flush()

    threading.Thread(target=listen, daemon=True).start()
    session = pkgutil.resolve_name(sys.argv[1])(send)
    while True:
        try:
            method, arguments = pickle.loads(requests.get())
            send("result", getattr(session, method)(*arguments))
        except Exception as error:
            send("error", str(error) if isinstance(error, SearchBenchError) else described(error))
