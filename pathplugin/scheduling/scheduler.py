"""The scheduler: what one tick does."""

import asyncio
import contextlib
import operator
import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from pathplugin.jit import load_entries
from pathplugin.runtime import checks
from pathplugin.runtime.memory import free_surplus
from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.config import SchedulerConfig
from pathplugin.scheduling.dispatcher import Dispatcher
from pathplugin.scheduling.queue import FREE_OVERHEAD
from pathplugin.scheduling.workers import Workers
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View, upkeep_all
from pathplugin.worlds.world import World, check_world

RECENT_TICKS = 240
# Under a time budget, a round is sized as if nodes were this slow, so it ends well in time.
_NODES_PER_SECOND = 4e6
_SHORTEST_ROUND = 200
_LARGEST_BUDGET = 1 << 50  # no tick could spend more, and floats still count it exactly
_restarting = operator.attrgetter("policy", "max_searches", "workers")


class TickReport(NamedTuple):
    nodes: int
    """The work done, never more than `node_budget`."""
    finished: int
    pending: int
    elapsed_ms: float
    work: int = 0
    """The same as `nodes`, but with whatever the last piece of work took past the budget."""
    upkeep: int = 0
    """The part of `nodes` that went to building and repairing tables."""


@dataclass(frozen=True)
class Statistics:
    """Totals, and figures for the last 240 ticks and the last 1,024 results."""

    pending: int
    ticks: int
    nodes: int
    completed: int
    cancelled: int
    failed: int
    last_tick: TickReport
    mean_tick_ms: float
    max_tick_ms: float
    mean_wait_ticks: float
    """A result that comes on the first tick after its request has waited 1."""
    max_wait_ticks: int


class PathScheduler:
    """Queues requests from many agents, and spends one node budget on them each `tick`.

    Making one compiles or loads every search kernel for its world. Use it from one thread.
    """

    def __init__(self, world: World, config: SchedulerConfig | None = None) -> None:
        check_world(world)
        config = _checked(SchedulerConfig() if config is None else config)
        world.views.plain.load_kernels()
        unused = ("trips", "rows") if hasattr(world, "path_job") else ()
        load_entries(type(world.views.plain.topology), "scheduling", without=unused)
        self._dispatcher = Dispatcher(world, config)
        self._queue = self._dispatcher.queue
        self._is_ticking = False
        self._nodes = self._upkeep_owes = self._upkeep_paid = 0
        self._reports: deque[TickReport] = deque(maxlen=RECENT_TICKS)

    @property
    def world(self) -> World:
        return self._dispatcher.world

    @property
    def closed(self) -> bool:
        return self._dispatcher.is_closed

    @property
    def config(self) -> SchedulerConfig:
        """Assign it at any time. A new `policy`, `max_searches` or `workers` restarts searches."""
        return self._dispatcher.config

    @config.setter
    def config(self, config: SchedulerConfig) -> None:
        before, self._dispatcher.config = self.config, _checked(config)
        self._queue.most_pending = config.max_pending
        if _restarting(before) != _restarting(config):
            self._dispatcher.renew_policy()

    def register(
        self, name: str | None = None, *, priority: float = 1.0, profile: Profile | None = None
    ) -> Agent:
        """A new agent. One of twice the `priority` gets twice the share of a contested tick."""
        self._dispatcher.check_open()
        return Agent(self._dispatcher, name, priority, profile)

    def tick(self) -> TickReport:
        """Do one frame's work, and deliver the results that it finishes."""
        self._dispatcher.check_open()
        if self._is_ticking:
            raise RuntimeError(
                "tick() is running already: do not call it from a callback, or from two threads"
            )
        try:
            self._is_ticking = True
            return self._tick()
        except BaseException:
            self._queue.is_torn = True
            self._dispatcher.recover()
            raise
        finally:
            self._is_ticking = False

    def statistics(self) -> Statistics:
        queue, reports = self._queue, self._reports or [TickReport(0, 0, 0, 0.0)]
        times, waits = [report.elapsed_ms for report in reports], queue.waits or [0]
        return Statistics(
            pending=len(queue.requests),
            ticks=queue.ticks,
            nodes=self._nodes,
            completed=queue.completed,
            cancelled=queue.cancelled,
            failed=queue.failed,
            last_tick=reports[-1],
            mean_tick_ms=sum(times) / len(times),
            max_tick_ms=max(times),
            mean_wait_ticks=sum(waits) / len(waits),
            max_wait_ticks=max(waits),
        )

    def cancel_all(self) -> None:
        """Cancel every request that is waiting now."""
        for request in [*self._queue.requests.values()]:
            request.cancel()

    def close(self) -> None:
        """Cancel every request, and refuse new ones."""
        self._dispatcher.is_closed = True
        self.cancel_all()
        self._dispatcher.renew_policy()
        self._dispatcher.release_tables()
        free_surplus()

    @contextlib.asynccontextmanager
    async def ticking(self, fps: float = 60) -> AsyncIterator[Self]:
        """Tick in the background of the running event loop, for programs with no frame loop."""
        self._dispatcher.check_open()
        ticker = asyncio.create_task(self._tick_every(1 / checks.positive("fps", fps)))
        try:
            yield self
        finally:
            if not ticker.cancel():
                ticker.result()
            await asyncio.wait([ticker])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _tick_every(self, seconds: float) -> None:
        due = time.monotonic()
        while not self.closed:
            self.tick()
            now = time.monotonic()
            due = max(due + seconds, now)
            await asyncio.sleep(due - now)

    def _tick(self) -> TickReport:
        started, queue, config = time.perf_counter(), self._queue, self._dispatcher.config
        settled = queue.completed + queue.failed
        if queue.is_torn:
            self._dispatcher.recover()
        queue.ticks += 1
        budget, workers = min(config.node_budget, _LARGEST_BUDGET), self._dispatcher.workers
        queue.policy.left, queue.policy.free = budget, FREE_OVERHEAD
        queue.results_left, queue.stopped, queue.deadline = config.max_results, False, None
        owed, self._upkeep_paid = self._upkeep_owes, 0
        deadline = config.time_budget_ms and started + config.time_budget_ms / 1000
        if queue.freeing:
            queue.free_memory((queue.left + 3) // 4)
        if workers:
            self._run_with(workers, deadline)
        elif deadline is None:
            self._run_round(0)
        else:
            self._run_rounds_until(deadline)
        spent = budget - queue.left
        finished = queue.completed + queue.failed - settled
        elapsed_ms = (time.perf_counter() - started) * 1000
        work, upkeep = spent + self._upkeep_owes - owed, self._upkeep_paid
        if workers:
            work, upkeep = workers.account(work, upkeep)
        nodes = work if workers else spent
        nodes = budget if nodes > budget else nodes
        self._nodes += nodes
        pending = len(queue.requests)
        report = TickReport(nodes, finished, pending, elapsed_ms, work, min(upkeep, nodes))
        self._reports.append(report)
        return report

    def _run_with(self, workers: Workers, deadline: float | None) -> None:
        if deadline and not workers.rest_by(deadline):
            return
        workers.collect()
        self._queue.deadline = deadline
        if not self._queue.stopped:
            self._run_round(0)
        workers.launch()

    def _run_rounds_until(self, deadline: float) -> None:
        queue = self._queue
        queue.deadline = deadline
        seconds = deadline - time.perf_counter()
        while True:
            budget = max(int(seconds * _NODES_PER_SECOND), _SHORTEST_ROUND)
            floor = max(queue.left - budget, 0)
            self._run_round(floor)
            seconds = deadline - time.perf_counter()
            if queue.left > floor or queue.left <= 0 or queue.stopped or seconds <= 0:
                return

    def _run_round(self, floor: int) -> None:
        """Spend the budget down to `floor`. Tables that requests wait for get half of it."""
        queue = self._queue
        views = [view for view in self._dispatcher.world.views.at_rest() if view.is_due]
        if views and (len(queue.requests) > queue.without_tables or not queue.requests):
            first = queue.ticks % len(views)
            views = views[first:] + views[:first]
            if queue.requests:
                self._keep_up(views, (queue.left - floor + queue.ticks % 2) // 2)
        else:
            views = []
        if queue.requests:
            self._dispatcher.serve(floor)
        if views and not queue.stopped:
            self._keep_up(views, queue.left - floor)

    def _keep_up(self, views: list[View], share: int) -> None:
        """What upkeep takes beyond its share comes out of its next shares, not the requests'."""
        if share > self._upkeep_owes:
            workers, is_spare = self._dispatcher.workers, not self._queue.requests
            keep_up = workers.keep_up if workers else upkeep_all
            self._upkeep_owes += keep_up(views, share - self._upkeep_owes, is_spare=is_spare)
        paid = max(min(self._upkeep_owes, share), 0)
        self._upkeep_owes -= paid
        self._upkeep_paid += paid
        self._queue.left -= paid


def _checked(config: object) -> SchedulerConfig:
    if not isinstance(config, SchedulerConfig):
        raise TypeError(
            f"config must be a SchedulerConfig, not {config!r}: see SchedulerConfig.load for files"
        )
    return config
