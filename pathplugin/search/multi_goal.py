"""Multi-goal search: finding the cheapest of several goals, a few at a time.

One heuristic for goals that lie all round the start guides nothing. So each goal has a lower bound
on its cost, and a round of the search heads only for the lowest and its close neighbours; the rest
are benched. What the round finds raises their bounds, and it wins if no bound is lower. Where
bounds are too loose to settle it soon, a last round heads for every goal that could still win.
"""

import math

import numpy as np

from pathplugin.accelerators.tables import Records
from pathplugin.jit import Span, Struct, kernel, routine, struct
from pathplugin.runtime.costs import ROUNDING
from pathplugin.search.targets import MOST_BENCHED, Targets
from pathplugin.topology.base import Topology, distance_to

_MOST_ROUNDS = 8
_CLOSE = 1 / 16  # of the way there
_CELLS_PER_PACKED_GOAL = 4  # goals that lie so close together are as good as one
_GOALS_PER_WORK = 8


@struct
class Rounds(Struct):
    bounds: Span[float]  # for each goal
    left: int
    cheapest: float  # that a round has found

    def __init__(self) -> None:
        self.bounds = np.empty(MOST_BENCHED)

    @routine
    def open(self, world: Topology, targets: Targets, tables: Records) -> int:
        """Bound every goal and pick the first round's, if the tables allow. Returns the work."""
        goals, bound, box = targets.table.goals, targets.bound, targets.table.box
        area = (box.right - box.left + 1) * (box.bottom - box.top + 1)
        is_packed = world.HAS_CELLS and area <= _CELLS_PER_PACKED_GOAL * len(goals)
        bound.reset(world, tables, True, True)
        if is_packed or len(goals) > MOST_BENCHED or not bound.uses_tables():
            return 0
        bound.cover(world, targets.start)
        bound.finish()
        for index in range(len(goals)):
            node, self.bounds[index] = goals[index].node, math.inf
            if world.costs[node] < math.inf:
                self.bounds[index] = bound.estimate(world, node) + targets.table.extra.of(node)
        self.left, self.cheapest, targets.bench_size = _MOST_ROUNDS, math.inf, len(goals)
        return self._pick(world, targets, self._favourite(world, targets)) + len(goals) // 2

    @routine
    def judge(
        self, world: Topology, targets: Targets, found: int, cost: float, weight: float
    ) -> int:
        """Hear what a round has found. Returns 0 if it wins, or the work of picking the next."""
        cost += targets.table.extra.of(found)
        self.cheapest = min(self.cheapest, cost)
        for index in range(targets.bench_size):
            if not targets.benched[index]:
                self.bounds[index] = max(self.bounds[index], cost / weight)
            if targets.table.goals[index].node == found:  # rounding must not bench it for good
                self.bounds[index] = min(self.bounds[index], cost)
        favourite = self._favourite(world, targets)
        if favourite < 0 or cost <= self.bounds[favourite] * weight * ROUNDING:
            return 0
        return self._pick(world, targets, favourite) + 1

    @kernel
    def _favourite(self, world: Topology, targets: Targets) -> int:
        """The goal with the lowest bound, of those that are not cut off; -1 if all are."""
        targets.home = targets.find_home(world)
        favourite, lowest, goals = -1, math.inf, targets.table.goals
        for index in range(targets.bench_size):
            if self.bounds[index] < lowest and targets.may_reach(world, goals[index].node):
                favourite, lowest = index, self.bounds[index]
        return favourite

    @routine
    def _pick(self, world: Topology, targets: Targets, favourite: int) -> int:
        """Bench the goals that the next round ignores. Returns the work."""
        self.left = self.left - 1 if favourite >= 0 else 0
        goals, metric = targets.table.goals, targets.bound.metric
        centre = goals[max(favourite, 0)]
        way_there = distance_to(world, metric, targets.start, centre.x, centre.y, centre.z)
        radius = _CLOSE * way_there if self.left else math.inf
        targets.least_extra = math.inf
        for index in range(targets.bench_size):
            is_beaten = self.bounds[index] > self.cheapest * ROUNDING and index != favourite
            apart = distance_to(world, metric, goals[index].node, centre.x, centre.y, centre.z)
            targets.benched[index] = is_beaten or apart > radius
            if not targets.benched[index]:
                extra = targets.table.extra.of(goals[index].node)
                targets.least_extra = min(targets.least_extra, extra)
        return targets.bench_size // _GOALS_PER_WORK
