"""The node closest to its goal that a search has reached, which is where its path ends."""

import math

from pathplugin.engine.best_first import Search
from pathplugin.engine.labels import has_seen, label_of
from pathplugin.jit import Struct, kernel, struct
from pathplugin.search.goal_table import SAME_DISTANCE
from pathplugin.search.targets import Targets
from pathplugin.topology.base import PAGE_SIDE, PAGE_SIZE, Topology


@struct
class Closest(Struct):
    node: int
    distance: float
    cost: float
    is_lost: bool  # it must be looked for: a repair has forgotten it, or nobody has yet needed it
    pages_searched: int  # for it

    @kernel
    def forget(self, start: int) -> None:
        self.node, self.distance, self.cost = start, math.inf, math.inf

    @kernel
    def consider(self, node: int, distance: float, cost: float) -> None:
        is_nearer = distance * SAME_DISTANCE < self.distance
        is_as_near = distance <= self.distance * SAME_DISTANCE
        if is_nearer | (is_as_near & (cost < self.cost)):
            self.node, self.distance, self.cost = node, distance, cost

    @kernel
    def find(
        self, world: Topology, search: Search, targets: Targets, may_be_open: bool, budget: int
    ) -> bool:
        """Look on through the labels, if it is lost. Returns whether that is done."""
        labels = search.labels
        while self.is_lost:
            if search.work >= budget:
                return False
            left, top = world.corner_of(labels.touched[self.pages_searched])
            for y in range(top, min(top + PAGE_SIDE, world.height)):
                for x in range(left, min(left + PAGE_SIDE, world.width)):
                    node, limit = y * world.width + x, self.distance * SAME_DISTANCE
                    if has_seen(world, labels, node) and (
                        may_be_open or label_of(world, labels, node).stamp > labels.stamp
                    ):
                        gap, work = targets.table.gap(world, node, targets.closeness, limit)
                        self.consider(node, gap, label_of(world, labels, node).cost)
                        search.work += work
            self.pages_searched += 1
            self.is_lost = self.pages_searched < labels.touched_count
            search.work += PAGE_SIZE // 8
        return True
