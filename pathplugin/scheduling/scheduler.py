"""The scheduler: what one tick does."""

import asyncio
import contextlib
import threading
import time
from collections import deque
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from pathplugin import checks, workspace
from pathplugin.kernels import (
    best_first,
    cells,
    exports,
    goals,
    jump_tables,
    landmarks,
    paths,
    placement,
    regions,
    signposts,
    smoothing,
    steps,
    uprooting,
)
from pathplugin.kernels.compiler import load_entries
from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.config import SchedulerConfig
from pathplugin.scheduling.policies import Policy, make_policy
from pathplugin.scheduling.requests import FREE_OVERHEAD, Account, Job, PathFuture, Queue
from pathplugin.search.query import check_world
from pathplugin.worlds.chart import Chart, upkeep_all
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World

RECENT_TICKS = 240
# Under a time budget, a round is sized as if nodes were this slow, so it ends well in time.
_NODES_PER_SECOND = 4e6
_SHORTEST_ROUND = 200


class QueueFullError(RuntimeError):
    """`max_pending` requests are waiting already."""


class TickReport(NamedTuple):
    nodes: int
    """The work done, never more than `node_budget`."""
    finished: int
    pending: int
    elapsed_ms: float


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

    Making one compiles or loads every search kernel. Use it from one thread.
    """

    def __init__(self, world: World, config: SchedulerConfig | None = None) -> None:
        check_world(world)
        self._world = world
        self._config = _checked(SchedulerConfig() if config is None else config)
        self._queue = Queue()
        self._policy = self._new_policy()
        self._closed = False
        self._in_tick = threading.Lock()
        self._nodes = self._upkeep_owes = 0
        self._reports: deque[TickReport] = deque(maxlen=RECENT_TICKS)
        load_entries(best_first, goals, jump_tables, landmarks, cells, paths, regions)
        load_entries(exports, placement, signposts, smoothing, steps, uprooting)

    @property
    def world(self) -> World:
        return self._world

    @property
    def closed(self) -> bool:
        return self._closed

    @property
    def config(self) -> SchedulerConfig:
        """Assign it at any time. A new `policy` or `max_searches` restarts searches under way."""
        return self._config

    @config.setter
    def config(self, config: SchedulerConfig) -> None:
        before, self._config = self._config, _checked(config)
        if (before.policy, before.max_searches) != (config.policy, config.max_searches):
            self._policy = self._new_policy()
            self._queue.requeue(self._policy.add)

    def register(
        self, name: str | None = None, *, priority: float = 1.0, profile: Profile | None = None
    ) -> Agent:
        """A new agent. One of twice the `priority` gets twice the share of a contested tick."""
        self._check_open()
        return Agent(self, name, priority, profile)

    def tick(self) -> TickReport:
        """Do one frame's work, and deliver the results that it finishes."""
        self._check_open()
        if not self._in_tick.acquire(blocking=False):
            raise RuntimeError(
                "tick() is running already: do not call it from a callback, or from two threads"
            )
        try:
            return self._tick()
        finally:
            self._in_tick.release()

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
        self._queue.cancel(self._queue.requests)

    def close(self) -> None:
        """Cancel every request, and refuse new ones."""
        self._closed = True
        self.cancel_all()
        self._policy = self._new_policy()

    @contextlib.asynccontextmanager
    async def ticking(self, fps: float = 60) -> AsyncIterator[Self]:
        """Tick in the background of the running event loop, for programs with no frame loop."""
        self._check_open()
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
        while not self._closed:
            self.tick()
            now = time.monotonic()
            due = max(due + seconds, now)
            await asyncio.sleep(due - now)

    def _tick(self) -> TickReport:
        started, queue, config = time.perf_counter(), self._queue, self._config
        settled = queue.completed + queue.failed
        queue.ticks += 1
        queue.left, queue.free = config.node_budget, FREE_OVERHEAD
        queue.results_left, queue.stopped, queue.deadline = config.max_results, False, None
        if config.time_budget_ms is None:
            self._run_round(0)
        else:
            self._run_rounds_until(started + config.time_budget_ms / 1000)
        nodes = config.node_budget - max(queue.left, 0)
        self._nodes += nodes
        finished = queue.completed + queue.failed - settled
        elapsed_ms = (time.perf_counter() - started) * 1000
        report = TickReport(nodes, finished, len(queue.requests), elapsed_ms)
        self._reports.append(report)
        return report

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
        charts = [chart for chart in self._world._charts() if chart.due]
        if charts and (queue.wanting_tables or not queue.requests):
            first = queue.ticks % len(charts)
            charts = charts[first:] + charts[:first]
            if queue.requests:
                self._keep_up(charts, (queue.left - floor + queue.ticks % 2) // 2)
        else:
            charts = []
        if queue.requests:
            self._policy.run(floor)
        if charts and not queue.stopped:
            self._keep_up(charts, queue.left - floor)

    def _keep_up(self, charts: list[Chart], share: int) -> None:
        """What upkeep takes beyond its share comes out of its next shares, not the requests'."""
        if share > self._upkeep_owes:
            self._upkeep_owes += upkeep_all(charts, share - self._upkeep_owes)
        paid = max(min(self._upkeep_owes, share), 0)
        self._upkeep_owes -= paid
        self._queue.left -= paid

    def _submit(self, account: Account, job: Job) -> PathFuture[Any]:
        queue = self._queue
        if len(queue.requests) >= self._config.max_pending:
            raise QueueFullError(
                f"the queue is full, with {len(queue.requests)} requests: call tick(), cancel the "
                "requests that you no longer need, or raise max_pending"
            )
        request = queue.add(account, job)
        self._policy.add(request)
        return request.future  # type: ignore[return-value]

    def _new_policy(self) -> Policy:
        workspace.stock_up(self._config.max_searches)
        return make_policy(self._config, self._queue, self._world._chart.layer.size)

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("the scheduler is closed: make a new PathScheduler")


def _checked(config: object) -> SchedulerConfig:
    if not isinstance(config, SchedulerConfig):
        raise TypeError(
            f"config must be a SchedulerConfig, not {config!r}: see SchedulerConfig.load for files"
        )
    return config
