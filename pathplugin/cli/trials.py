"""Measuring what node budgets do on one map, on this machine."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.config import SchedulerConfig
from pathplugin.scheduling.scheduler import PathScheduler
from pathplugin.worlds.cell_world import CellWorld

MULTIPLES = (0.125, 0.25, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2)
"""The budgets to try, relative to an estimate of the one that fits."""

_PROBE_BUDGET = 5_000
_TICKS = 30
_REPLAYS = 3
_TRIPS = 4_096


class Trial(NamedTuple):
    node_budget: int
    mean_tick_ms: float
    worst_tick_ms: float
    mean_wait_ticks: float
    max_wait_ticks: int


class Bench:
    """Agents that travel between random open cells; the same ones on every run."""

    def __init__(
        self, world: CellWorld, config: SchedulerConfig, agents: int, period: float
    ) -> None:
        """`period` is the seconds from one tick to the next, in which workers search."""
        self._world, self._agents, self._period = world, agents, period if config.workers else 0
        # A time budget would hide what the node budget does.
        self._config = config.replace(
            time_budget_ms=None, max_pending=max(config.max_pending, agents)
        )
        open_cells = np.flatnonzero(np.isfinite(world.costs))
        if not len(open_cells):
            raise ValueError("every cell of the map is blocked: there is no trip to time")
        chosen = np.random.default_rng(0).choice(open_cells, (_TRIPS, 2))
        ends = world.numbering.nodes(chosen.astype(np.int32)).tolist()
        self._trips = [(tuple(start), tuple(goal)) for start, goal in ends]

    def budgets_around(self, frame_ms: float) -> list[int]:
        self._world.prepare()
        estimate: float = _PROBE_BUDGET
        for _ in range(2):  # a tick's time is not quite in proportion to its budget
            budget = _rounded(estimate)
            estimate = budget * frame_ms / max(self._tick_times(budget))
            if self._period:  # ticks that follow at once show how long the workers take
                hurried = statistics.fmean(itertools.islice(self._full_ticks(budget, 0), _TICKS))
                estimate = min(4 * estimate, budget * 1000 * self._period / hurried)
        return sorted({_rounded(estimate * multiple) for multiple in MULTIPLES})

    def measure(self, budget: int) -> Trial:
        times, waits = self._tick_times(budget), self._waits(budget)
        return Trial(
            budget, statistics.fmean(times), max(times), statistics.fmean(waits), waits[-1]
        )

    def _tick_times(self, budget: int) -> list[float]:
        """Ticks repeat exactly, so the fastest of each one's replays omits other programs' work."""
        replays = [
            [*itertools.islice(self._full_ticks(budget, self._period), _TICKS)]
            for _ in range(_REPLAYS)
        ]
        return [*map(min, zip(*replays, strict=True))]

    def _full_ticks(self, budget: int, period: float) -> Iterator[float]:
        """The times of ticks that never run out of work: an idle one says nothing of a budget."""
        with PathScheduler(self._world, self._config.replace(node_budget=budget)) as scheduler:
            ask, depth, pending = self._asker(scheduler), self._agents, 0
            while True:
                ask(depth - pending)
                report = scheduler.tick()
                if period:
                    time.sleep(max(period - report.elapsed_ms / 1000, 0))
                pending = report.pending
                # What workers have in hand is pending too, however little it is.
                is_full = pending and not (self._period and 2 * report.finished > depth)
                if is_full or depth == self._config.max_pending:
                    yield report.elapsed_ms
                else:
                    depth = min(2 * depth, self._config.max_pending)

    def _waits(self, budget: int) -> list[int]:
        """How many ticks each agent waits, in rising order, when all ask at once."""
        waits: list[int] = []
        with PathScheduler(self._world, self._config.replace(node_budget=budget)) as scheduler:
            self._asker(scheduler)(self._agents)
            ticks = itertools.count(1)
            while len(waits) < self._agents:
                waits += [next(ticks)] * scheduler.tick().finished
        return waits

    def _asker(self, scheduler: PathScheduler) -> Callable[[int], None]:
        agents: list[Agent] = [scheduler.register() for _ in range(self._agents)]
        requests = zip(itertools.cycle(agents), itertools.cycle(self._trips))

        def ask(count: int) -> None:
            for agent, (start, goal) in itertools.islice(requests, count):
                agent.request_path(start, goal)

        return ask


def recommended(trials: list[Trial], frame_ms: float) -> Trial | None:
    """The largest budget whose slowest tick fits."""
    return max((trial for trial in trials if trial.worst_tick_ms <= frame_ms), default=None)


def _rounded(budget: float) -> int:
    return max(int(float(f"{budget:.2g}")), 1)
