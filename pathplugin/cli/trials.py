"""Measuring what node budgets do on one map, on this machine."""

import itertools
import statistics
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

    def __init__(self, world: CellWorld, config: SchedulerConfig, agents: int) -> None:
        self._world, self._agents = world, agents
        # A time budget would hide what the node budget does.
        self._config = config.replace(
            time_budget_ms=None, max_pending=max(config.max_pending, agents)
        )
        open_cells = np.flatnonzero(np.isfinite(world.costs))
        if not len(open_cells):
            raise ValueError("every cell of the map is blocked: there is no trip to time")
        rows, columns = np.divmod(
            np.random.default_rng(0).choice(open_cells, (_TRIPS, 2)), world.width
        )
        ends = np.stack([columns, rows], axis=-1).tolist()
        self._trips = [(tuple(start), tuple(goal)) for start, goal in ends]

    def budgets_around(self, frame_ms: float) -> list[int]:
        self._world.prepare()
        estimate = _PROBE_BUDGET * frame_ms / max(self._tick_times(_PROBE_BUDGET))
        # A tick's time is not quite in proportion to its budget, so aim once more from nearby.
        estimate *= frame_ms / max(self._tick_times(_rounded(estimate)))
        return sorted({_rounded(estimate * multiple) for multiple in MULTIPLES})

    def measure(self, budget: int) -> Trial:
        times, waits = self._tick_times(budget), self._waits(budget)
        return Trial(
            budget, statistics.fmean(times), max(times), statistics.fmean(waits), waits[-1]
        )

    def _tick_times(self, budget: int) -> list[float]:
        """Ticks repeat exactly, so the fastest of each one's replays omits other programs' work."""
        replays = [[*itertools.islice(self._full_ticks(budget), _TICKS)] for _ in range(_REPLAYS)]
        return [*map(min, zip(*replays, strict=True))]

    def _full_ticks(self, budget: int) -> Iterator[float]:
        """The times of ticks that never run out of work: an idle one says nothing of a budget."""
        with PathScheduler(self._world, self._config.replace(node_budget=budget)) as scheduler:
            ask, depth, pending = self._asker(scheduler), self._agents, 0
            while True:
                ask(depth - pending)
                report = scheduler.tick()
                pending = report.pending
                if pending or depth == self._config.max_pending:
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
