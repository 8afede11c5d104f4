"""Filling in a landmark's distances, by a flood that only ever lowers them."""

import math
from functools import partial
from typing import ClassVar

from pathplugin.accelerators.components import Forest, may_belong
from pathplugin.accelerators.landmarks.bound import UNREACHED, LandmarkTable, symmetric_cost
from pathplugin.engine import flood
from pathplugin.engine.best_first import Problem, Search, Successor, list_steps, offer
from pathplugin.engine.labels import AS_ROOT, Label, arrival_in
from pathplugin.engine.workspace import Workspace
from pathplugin.jit import Int32, Span, entry, kernel, prefetch_item, struct
from pathplugin.runtime.tasks import Meter, Steps
from pathplugin.topology.base import Step, Topology
from pathplugin.topology.numbering import Nodes

NO_NODE = -1


@struct
class _Lowering(Problem):
    BATCH: ClassVar[int] = flood.Flood.BATCH

    table: LandmarkTable
    landmark: int
    is_repair: bool  # otherwise every distance starts out unreached, and need not be read

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return symmetric_cost(world, self.table, node, step)

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        self.table.distances[self.slot(node)] = int(label.cost)
        list_steps(world, self, search, node, label.cost, world.ways_from(node))

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        if label.stamp >= search.labels.stamp:
            return successor.cost < label.cost
        known = self.table.distances[self.slot(successor.node)] if self.is_repair else UNREACHED
        return successor.cost < known or arrival_in(successor.origin) == AS_ROOT

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        prefetch_item(self.table.distances, self.slot(node))
        if world.min_cost < world.max_cost:
            prefetch_item(world.costs, node)
        return cost

    @kernel
    def slot(self, node: int) -> int:
        return node * self.table.per_node + self.landmark


def lower_from(
    meter: Meter, space: Workspace, world: Topology, table: LandmarkTable,
    landmark: int, nodes: Nodes, *, is_repair: bool,
) -> Steps[None]:  # fmt: skip
    """Spread a landmark's distances from what they are at some nodes."""
    problem = _Lowering(table=table, landmark=landmark, is_repair=is_repair)
    flood.start(space, world, problem, _advance, table.quantum)
    yield from space.sow(meter, partial(_list_roots, world, problem, space.search), nodes)
    yield from space.drain(meter)


@entry
def _list_roots(world: Topology, problem: _Lowering, search: Search, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        distance = problem.table.distances[problem.slot(node)]
        if world.costs[node] < math.inf and distance < UNREACHED:
            offer(world, search, node, distance + 0.0, node, AS_ROOT)


@entry
def _advance(world: Topology, problem: _Lowering, search: Search, budget: int) -> int:
    return flood.spread(world, problem, search, budget)


@entry
def keep_short_cuts(
    world: Topology, table: LandmarkTable, nodes: Span[Int32], breaches: Span[float]
) -> int:
    """Move to the front, and count, the nodes with a step that breaks the invariant.

    For each landmark, `breaches` gains the worst breach at each node, as a path leaves it but once.
    """
    count = 0
    for index in range(len(nodes)):
        node, broken = nodes[index], False
        for landmark in range(len(breaches) if world.costs[node] < math.inf else 0):
            here, worst = table.distances[node * table.per_node + landmark], 0.0
            ways = world.ways_from(node)
            while ways:
                step, ways = world.next_step(node, ways)
                rise = table.distances[step.node * table.per_node + landmark] - here
                if rise > worst:
                    worst = max(worst, rise - symmetric_cost(world, table, node, step))
            breaches[landmark] += worst
            broken |= worst > 0
        nodes[count] = node
        count += broken
    return count


@entry
def adopt(world: Topology, table: LandmarkTable, nodes: Span[Int32], placed: int) -> None:
    """Give distances to those that no landmark has reached, such as walls that were dug out."""
    for index in range(len(nodes)):
        _adopt(world, table, nodes[index], placed)


@kernel
def _adopt(world: Topology, table: LandmarkTable, node: int, placed: int) -> None:
    here = node * table.per_node
    is_new = world.costs[node] < math.inf and table.distances[here] == UNREACHED
    ways = world.ways_from(node) if is_new else 0
    while ways:
        step, ways = world.next_step(node, ways)
        cost = symmetric_cost(world, table, node, step)
        for landmark in range(placed):
            offered = table.distances[step.node * table.per_node + landmark] + cost
            table.distances[here + landmark] = int(
                min(table.distances[here + landmark] + 0.0, offered)
            )


@entry
def clear(
    world: Topology, table: LandmarkTable, forest: Forest, home: int,
    landmark: int, first: int, last: int, best: int,
) -> int:  # fmt: skip
    """Mark a range of nodes as unreached from a landmark that is about to be placed.

    Returns `best`, or a better place for it in the range: one that lies farther from the earlier
    landmarks or, for the first, the first node of the component `home`.
    """
    farthest = _distance_to_earlier(table, landmark, best) if best != NO_NODE else -1
    for node in range(first, last):
        table.distances[node * table.per_node + landmark] = UNREACHED
        distance = _distance_to_earlier(table, landmark, node)
        if (best == NO_NODE and may_belong(world, forest, home, node)) or (
            farthest < distance < UNREACHED and world.costs[node] < math.inf
        ):
            best, farthest = node, distance
    return best


@kernel
def _distance_to_earlier(table: LandmarkTable, landmark: int, node: int) -> int:
    distance = UNREACHED
    for earlier in range(landmark):
        distance = min(distance, table.distances[node * table.per_node + earlier])
    return distance
