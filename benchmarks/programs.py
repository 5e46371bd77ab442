"""Runs a command or an MCP server for a benchmark, and reads what it costs. It needs Linux."""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click


class Program:
    """A child process. Its CPU time includes that of its own children."""

    def __init__(self, command: Sequence[object], variables: Mapping[str, str]) -> None:
        self._command = list(map(str, command))
        # An installed package has its bytecode compiled already.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **variables}
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, env=environment, text=True)

    def finish(self, stdin: str = "") -> float:
        assert self._process.stdin and self._process.stdout
        with self._process.stdin as requests, self._process.stdout as replies:
            requests.write(stdin)
            requests.close()
            replies.read()
        _, self._process.returncode, usage = os.wait4(self._process.pid, 0)
        if self._process.returncode:
            raise click.ClickException(f"failed: {shlex.join(self._command)}")
        return usage.ru_utime + usage.ru_stime

    def seconds(self) -> float:
        return _seconds(self._process.pid)

    def megabytes(self) -> float:
        return (
            int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
            * os.sysconf("SC_PAGESIZE")
            / 1e6
        )

    def greet(self) -> "Program":
        client = {"name": "speed", "version": "1"}
        self._ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._send({"method": "notifications/initialized"})
        return self

    def call(self, tool: str, **arguments: object) -> str:
        """Calls a search tool until the index is ready. The reply must name a file."""
        while True:
            result = self._ask("tools/call", {"name": tool, "arguments": arguments})
            text = str(result["content"][0]["text"])
            if not result.get("isError") and ".py" in text:
                return text
            if "not ready" not in text:
                raise click.ClickException(f"{tool} failed: {text}")

    def _send(self, message: Mapping[str, object]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _ask(self, method: str, parameters: object) -> Any:
        assert self._process.stdout
        self._send({"id": time.monotonic_ns() % 10**15, "method": method, "params": parameters})
        return next(reply for reply in map(json.loads, self._process.stdout) if "id" in reply)["result"]


def _seconds(process: int) -> float:
    """CPU time so far, with that of its children, finished or not."""
    folder = Path(f"/proc/{process}")
    ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:15]
    children = (int(child) for each in folder.glob("task/*/children") for child in each.read_text().split())
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(_seconds, children))
