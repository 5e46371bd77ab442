"""Ending the sandbox's process from outside. Its own clock stops in a host call, and it ignores Ctrl-C."""

import os
import select
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_DONE = b"\0"


@contextmanager
def killed_at(deadline: float, pid: int) -> Iterator[None]:
    """Or at Ctrl-C, which is then raised whatever the script made of it."""
    interrupted = threading.Event()

    def watch() -> None:
        while select.select([inbox], [], [], max(deadline - time.monotonic(), 0))[0]:
            if (byte := inbox.recv(1)) == _DONE:
                return
            if byte[0] == signal.SIGINT:
                interrupted.set()
                break
        with suppress(ProcessLookupError):
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))

    inbox, outbox = socket.socketpair()
    with inbox, outbox, ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # Python's handler cannot run while the main thread waits for the sandbox, but this is written.
            outbox.setblocking(False)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(outbox.fileno()))
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            outbox.send(_DONE)
            watcher.join()
            if interrupted.is_set():
                raise KeyboardInterrupt
