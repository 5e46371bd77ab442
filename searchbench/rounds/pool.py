"""Jobs on this machine's cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from searchbench.core.workers.process import WorkerProcess
from searchbench.rounds.backlog import Backlog
from searchbench.rounds.job import Job, do_job
from searchbench.rounds.ledger import Ledger, RoundStopped
from searchbench.rounds.worker import RoundWorker


def run_locally(
    jobs: Sequence[Job], workers: int, ledger: Ledger, on_done: Callable[[Job], None], keep_order: bool
) -> None:
    backlog = Backlog(jobs, keep_order)
    processes = [
        WorkerProcess(RoundWorker) for _ in range(1 if keep_order else max(min(workers, len(jobs)), 1))
    ]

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
