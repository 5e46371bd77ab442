"""How scoring and replaying grow with the number of tasks: python -m benchmarks.size [TASKS...]"""

import json
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (10_000, 100_000)


def write_inputs(folder: Path, size: int) -> None:
    """Tasks with one to three gold files, and predictions that rank ten of the same fifty."""
    chance = random.Random(0)
    with (folder / "tasks.jsonl").open("w") as tasks, (folder / "mine.jsonl").open("w") as predictions:
        for number in range(size):
            files = [f"package{number % 100}/module{each}.py" for each in range(50)]
            name, gold = f"task-{number}", chance.sample(files, chance.randint(1, 3))
            task = {"instance_id": name, "repo": f"owner/repo{number % 100}", "gold_files": gold}
            print(json.dumps({**task, "problem_statement": "It fails. " * 100}), file=tasks)
            print(json.dumps({"instance_id": name, "files": chance.sample(files, 10)}), file=predictions)


def cpu_seconds(folder: Path, *arguments: str) -> float:
    """User and system time of a whole command, start-up included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "searchbench", *arguments]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(size: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name), size)
        score = cpu_seconds(
            folder, "score", "mine.jsonl", "--tasks", "tasks.jsonl", "--no-graph", "--out", "out"
        )
        return score, cpu_seconds(folder, "replay", "out", f"task-{size // 2}")


def main() -> None:
    print(f"{'tasks':>9} {'score s':>8} {'ratio':>6} {'replay s':>9} {'ratio':>6}")
    first = None
    for size in list(map(int, sys.argv[1:])) or SIZES:
        score, replay = measure(size)
        first = first or (score, replay)
        print(
            f"{size:9,} {score:8.2f} {score / first[0]:6.1f} {replay:9.2f} {replay / first[1]:6.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
