"""Running a program within limits on time and on the output kept."""

import contextlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from searchbench.core.errors import InfrastructureError
from searchbench.sandbox.lifetime import process_group

_DRAIN_SECONDS = 2.0


@dataclass(frozen=True)
class Finished:
    """`status` is None after a timeout."""

    output: str
    status: int | None


class _Ends:
    """The start and the end of a stream, however long it is."""

    def __init__(self, most: int) -> None:
        self._half = (most + 1) // 2
        self._head, self._tail, self._size = bytearray(), bytearray(), 0

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: -self._half]
        self._size += len(chunk)

    def drain(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self.add(chunk)

    def text(self) -> str:
        head, tail = bytes(self._head), bytes(self._tail)
        if self._size > len(head) + len(tail):
            # Half a path would be read as a file that does not exist.
            head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
            head += b"\n[... %d characters omitted ...]\n" % (self._size - len(head) - len(tail))
        return (head + tail).decode(errors="replace")


def cut_to(text: str, most: int) -> str:
    ends = _Ends(most)
    ends.add(text.encode(errors="replace"))
    return ends.text()


def run_program(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    most_output: int,
    stdin: str = "",
    errors: IO[bytes] | None = None,
) -> Finished:
    """Nothing in its process group outlives the call. With no `errors`, stderr joins the output."""
    ends, status = _Ends(most_output), None
    with tempfile.TemporaryFile() as given, process_group() as group:
        given.write(stdin.encode())
        given.seek(0)
        try:
            process = subprocess.Popen(
                command,
                # Given an empty file, rg would search that and not the folder.
                stdin=given if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors or subprocess.STDOUT,
                cwd=folder,
                env=environment,
                process_group=group,
            )
        except (OSError, ValueError) as error:
            raise InfrastructureError(f"{command[0]} could not be started: {error}") from error
        reader = threading.Thread(target=ends.drain, args=(process.stdout,), daemon=True)
        reader.start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(seconds)
    process.kill()
    process.wait()
    reader.join(_DRAIN_SECONDS)
    return Finished(ends.text(), status)
