"""Hands jobs to workers, and runs them on this machine's cores."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from searchbench.core.workers.process import WorkerProcess
from searchbench.rounds.job import Job, do_job
from searchbench.rounds.ledger import Ledger, RoundStopped
from searchbench.rounds.worker import RoundWorker


class Backlog:
    """The jobs that are waiting. A worker stays with one repository, where its cache is warm.

    Two that share a repository start from opposite ends, as neighbouring commits would repeat the parsing.
    """

    def __init__(self, jobs: Sequence[Job], keep_order: bool = False) -> None:
        self._queues: dict[str, deque[Job]] = defaultdict(deque)
        for job in jobs if keep_order else sorted(jobs, key=lambda job: job.task.created_at or ""):
            self._queues["" if keep_order else job.task.repo].append(job)
        self._places: dict[Hashable, tuple[str, bool]] = {}
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return any(self._queues.values())

    def take(self, worker: Hashable) -> Job | None:
        with self._lock:
            if not self:
                return None
            if worker not in self._places or not self._queues[self._places[worker][0]]:
                crowd = Counter(repo for repo, _ in self._places.values())
                waiting = (repo for repo, queue in self._queues.items() if queue)
                repo = min(waiting, key=lambda repo: (crowd[repo], -len(self._queues[repo])))
                self._places[worker] = (repo, crowd[repo] % 2 == 1)
            repo, from_back = self._places[worker]
            return self._queues[repo].pop() if from_back else self._queues[repo].popleft()


def run_locally(
    jobs: Sequence[Job], workers: int, ledger: Ledger, on_done: Callable[[Job], None], keep_order: bool
) -> None:
    backlog = Backlog(jobs, keep_order)
    count = 1 if keep_order else max(min(workers, len(jobs)), 1)
    processes = [WorkerProcess(RoundWorker) for _ in range(count)]

    def work(number: int) -> RoundStopped | None:
        try:
            while not (ledger.closed or ledger.down) and (job := backlog.take(number)):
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
