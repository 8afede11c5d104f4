"""What a scheduler shares with its agents: the queue, and the policy that orders it."""

from typing import Any

from pathplugin.engine import workspace
from pathplugin.scheduling import rallies
from pathplugin.scheduling.config import SchedulerConfig
from pathplugin.scheduling.policies import Policy, make_policy
from pathplugin.scheduling.requests import Account, Job, PathFuture, Queue
from pathplugin.scheduling.runs import Runs
from pathplugin.scheduling.workers import Workers
from pathplugin.search.job import PathJob
from pathplugin.search.path_space import Scratch
from pathplugin.worlds.world import World

_GOALS_REMEMBERED = 4096


class QueueFullError(RuntimeError):
    """`max_pending` requests are waiting already."""


class Dispatcher:
    policy: Policy

    def __init__(self, world: World, config: SchedulerConfig) -> None:
        self.world, self.config, self.queue = world, config, Queue()
        self.path_job: Any = getattr(world, "path_job", PathJob)
        self.runs, self.is_closed = Runs(self.queue), False
        self.workers: Workers | None = None
        self._rallies: dict[Any, rallies.Rally] = {}
        self._latest_askers: dict[int | None, int] = {}  # for each goal, a ticket
        self.release_tables = world.views.claim(self)
        self.renew_policy()

    def submit(self, account: Account, job: Job) -> PathFuture[Any]:
        queue = self.queue
        if len(queue.requests) + len(queue.away) >= self.config.max_pending:
            raise QueueFullError(
                f"the queue is full, with {queue.pending} requests: call tick(), cancel the "
                "requests that you no longer need, or raise max_pending"
            )
        try:
            request = queue.add(account, job)
            self.policy.add(request)
        except BaseException:
            queue.is_torn = queue.stopped = True
            raise
        return request.future  # type: ignore[return-value]

    def submit_in_company(self, account: Account, job: PathJob) -> PathFuture[Any]:
        """The same for a default search in a long queue, where others may have the same goal."""
        queue, askers = self.queue, self._latest_askers
        if not job.view.traits.floods_go_straight:
            return self.submit(account, job)
        if len(askers) >= _GOALS_REMEMBERED:
            askers.clear()
        goal = job.goal if type(job.goal) is int else None
        earlier, askers[goal] = askers.get(goal, 0), queue.tickets + 1
        has_company = earlier in queue.requests or earlier in queue.away
        if not has_company or queue.pending >= self.config.max_pending:
            return self.submit(account, job)
        rally = rallies.join(self._rallies, job)
        is_many = rally.waiting >= rallies.FEWEST_WAITING
        future = self.submit(account, rallies.RallyJob(job, rally) if is_many else job)
        future.call_when_done(rally.leave)
        return future

    def renew_policy(self) -> None:
        """Searches under way start over."""
        was_torn, self.queue.is_torn = self.queue.is_torn, True
        self._renew_workers()
        workspace.stock_up(self.config.max_searches, Scratch)
        size = self.world.views.plain.topology.size
        self.policy = make_policy(self.config, self.queue, self.runs, size)
        self.queue.requeue(self.policy.add)
        self.queue.is_torn = was_torn

    def recover(self) -> None:
        """Put right what an exception has left half done."""
        if self.workers:
            self.workers.recall()
        self.queue.mend()
        self.renew_policy()
        self.queue.deliver()
        self.queue.is_torn = False

    def _renew_workers(self) -> None:
        views = self.world.views
        count = 0 if self.is_closed else self.config.workers
        if self.workers and self.workers.count == count:
            self.workers.recall()
            return
        if self.workers:
            self.workers.close()
        self.workers = None
        self.workers = Workers(views, self.queue, self.runs, count) if count else None

    def check_open(self) -> None:
        if self.is_closed:
            raise RuntimeError("the scheduler is closed: make a new PathScheduler")
