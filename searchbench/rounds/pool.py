"""Jobs on this machine's cores."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from searchbench.rounds.job import Job, do_job
from searchbench.rounds.ledger import Ledger, RoundStopped
from searchbench.rounds.process import WorkerProcess


class _Backlog:
    """A worker stays with one repository, as two that parse neighbouring commits repeat each other."""

    def __init__(self, jobs: Sequence[Job], keep_order: bool) -> None:
        self._queues: dict[str, deque[Job]] = defaultdict(deque)
        for job in jobs if keep_order else sorted(jobs, key=lambda job: job.task.created_at or ""):
            self._queues["" if keep_order else job.task.repo].append(job)
        self._places: dict[int, tuple[str, bool]] = {}
        self._lock = threading.Lock()

    def take(self, worker: int) -> Job | None:
        with self._lock:
            repo, from_back = self._places.get(worker, ("", False))
            if not self._queues[repo]:
                crowd = Counter(place for place, _ in self._places.values())
                repo = min(self._queues, key=lambda r: (not self._queues[r], crowd[r], -len(self._queues[r])))
                from_back = crowd[repo] % 2 == 1
                self._places[worker] = (repo, from_back)
            queue = self._queues[repo]
            return (queue.pop() if from_back else queue.popleft()) if queue else None


def run_locally(
    jobs: Sequence[Job], workers: int, ledger: Ledger, on_done: Callable[[Job], None], keep_order: bool
) -> None:
    backlog = _Backlog(jobs, keep_order)
    processes = [WorkerProcess() for _ in range(1 if keep_order else max(min(workers, len(jobs)), 1))]

    def work(number: int) -> RoundStopped | None:
        try:
            while not ledger.closed and (job := backlog.take(number)):
                do_job(job, processes[number], ledger)
                on_done(job)
        except RoundStopped as stop:
            return stop
        finally:
            processes[number].kill()
        return None

    with ThreadPoolExecutor(len(processes)) as threads:
        try:
            futures = [threads.submit(work, number) for number in range(len(processes))]
            stops = [stop for future in as_completed(futures) if (stop := future.result())]
        except BaseException:
            ledger.closed = True
            for process in processes:
                process.kill()
            raise
    if stops:
        raise stops[0]
