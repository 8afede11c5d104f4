"""What a scheduler shares with its agents: the queue, and the policy that orders it."""

from typing import Any

from pathplugin.engine import workspace
from pathplugin.scheduling import rallies
from pathplugin.scheduling.config import SchedulerConfig
from pathplugin.scheduling.policies.policy import Policy, begin_round, choose
from pathplugin.scheduling.queue import NOT_PLAIN, Queue
from pathplugin.scheduling.requests import Account, Request
from pathplugin.scheduling.runs import Runs
from pathplugin.scheduling.workers import Workers
from pathplugin.search.job import PathJob
from pathplugin.search.path_space import Scratch
from pathplugin.worlds.world import World

_GOALS_REMEMBERED = 4096


class Dispatcher:
    def __init__(self, world: World, config: SchedulerConfig) -> None:
        self.world, self.config, self.queue = world, config, Queue(world)
        self.queue.most_pending = config.max_pending
        self.path_job: Any = getattr(world, "path_job", PathJob)
        self.plain_goals = (tuple, int) if self.path_job is PathJob else ()  # as nodes are written
        self.runs, self.is_closed = Runs(self.queue), False
        self.workers: Workers | None = None
        self._rallies: dict[Any, rallies.Rally] = {}
        self._latest_askers: dict[int, int] = {}  # for each goal, a slot
        self.release_tables = world.views.claim(self)
        self.renew_policy()

    def submit_in_company(self, account: Account, job: Any, start: int, goal: int) -> Request:
        """As `Queue.add`, for a default search in a long queue: others may have the same goal."""
        queue, askers = self.queue, self._latest_askers
        if len(askers) >= _GOALS_REMEMBERED:
            askers.clear()
        earlier = queue.requests.get(askers.get(goal, 0))
        has_company = earlier and earlier.goal == goal and queue.view.traits.floods_go_straight
        if has_company and len(queue.requests) < queue.most_pending:
            key = (job.view, job.goal) if job else (queue.view, goal)
            rally = rallies.join(self._rallies, key)
            if rally.waiting >= rallies.FEWEST_WAITING:
                job = rallies.RallyJob(job or queue.job_between(start, goal), rally)
                start = NOT_PLAIN
            request = queue.add(account, job, start, goal)
            request.call_when_done(rally.leave)
        else:
            request = queue.add(account, job, start, goal)
        askers[goal] = request.slot
        return request

    def serve(self, floor: int) -> None:
        """Serve the policy's choices until the tick's budget is down to `floor`."""
        queue, workers, runs = self.queue, self.workers, self.runs
        most_results = min(self.config.max_results, queue.policy.left) or 1
        slot = 0 if queue.stopped else begin_round(queue.policy, floor, most_results)
        while slot:
            if queue.policy.evicted:
                queue.evict()
            request, budget = queue.requests[slot], queue.policy.slice
            if not runs.can_begin_with(request):
                workers.book(request, budget) if workers else queue.run(request, budget)
            elif workers:
                workers.book_run(request, budget)
            else:
                runs.serve(request, budget)
            slot = 0 if queue.stopped or not queue.policy.count else choose(queue.policy)

    def renew_policy(self) -> None:
        """Searches under way start over."""
        was_torn, self.queue.is_torn = self.queue.is_torn, True
        self._renew_workers()
        workspace.stock_up(self.config.max_searches, Scratch)
        size = self.world.views.plain.topology.size
        self.queue.renew(Policy(self.config.policy, self.config.max_searches, size))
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
