"""Which job a free worker takes next."""

import threading
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence

from searchbench.rounds.job import Job


class Backlog:
    """A worker stays with one repository, where its cache is warm.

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
