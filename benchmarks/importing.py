"""CPU time and peak memory of `import --no-graph`, for an archive read once and as several systems.

python -m benchmarks.importing ARCHIVE TASKS
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from searchbench.bundles.bundle import open_bundle


def measure(archive: Path, tasks: str, copies: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        inputs = [f"system-{n}={archive}" for n in range(copies)]
        out = Path(folder, "bundle")
        arguments = ["import", *inputs, "--tasks", tasks, "--no-graph", "--out", str(out)]
        started = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "searchbench", *arguments], stdout=subprocess.DEVNULL
        ) as p:
            usage = os.wait4(p.pid, 0)[2]
        wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        runs = len(open_bundle(out).runs)
    return f"{runs} runs: {cpu:.1f} s of CPU, {wall:.1f} s by the clock, {usage.ru_maxrss >> 10} MiB at most"


if __name__ == "__main__":
    for count in (1, 8):
        print(measure(Path(sys.argv[1]), sys.argv[2], count))
