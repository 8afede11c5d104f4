"""The flood that gives a landmark's distances, and mends them where a step breaks the invariant.

It works in the table itself, as labels would make it three times as slow. It may either lower the
distances beyond a breach, or raise those that lead to it. A flood that raises is one that lowers,
with *levels* counted down from `UNREACHED`. One that is on trial logs what it overwrites.

A flood under way stays between the lowest and the highest distances that could mend the table, so
the slack that held before it still does.
"""

import math

import numpy as np

from pathplugin.accelerators.landmarks.bound import UNREACHED, LandmarkTable, symmetric_cost
from pathplugin.engine import frontier as queue
from pathplugin.engine.flood import frontier_shape
from pathplugin.engine.frontier import Frontier
from pathplugin.engine.labels import AS_ROOT, arrival_in, origin_of, parent_in
from pathplugin.jit import (
    Int32,
    Span,
    Struct,
    drop_gil,
    entry,
    kernel,
    prefetch_item,
    struct,
    take_gil,
)
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.topology.base import BY_EDGE, Step, Topology

LOWERING, RAISING = 0, UNREACHED  # the bits in which a level differs from a distance
FOR_GOOD = 0  # as the length of a trial
_PER_WORK, _NODE, _STEP, _EDGE = 11, 4, 2, 4  # work is counted here in parts of a node
_RUN = 16  # steps, at most, that are taken out of turn
_PRECISE = 1024  # quanta in a step, so that rounding cannot change which way is the cheapest


@struct
class Overwritten(Struct):
    node: Int32
    distance: Int32


@struct
class LandmarkFlood(Struct):
    table: LandmarkTable
    landmark: int
    kind: int
    frontier: Frontier  # of nodes with their arrivals, as in a label's `origin`
    sown: int  # of the roots that it was last given
    trial: int  # it gives up once it has logged this many
    log: Span[Overwritten]
    logged: int

    def __init__(self, table: LandmarkTable) -> None:
        self.table, self.frontier, self.log = table, Frontier(), Overwritten.zeros(0)

    def make_room(self, world: Topology) -> int:
        """For one more node's steps. Returns how many those may be."""
        degree = world.max_degree
        self.frontier.make_room(degree, world.size // 2)
        if self.trial and len(self.array("log")) < self.trial + degree * _RUN:
            self.grow("log", 4 * (self.trial + degree * _RUN), lazy_zeros)
        return degree

    @kernel
    def slot(self, node: int) -> int:
        return node * self.table.per_node + self.landmark

    @kernel
    def level_of(self, node: int) -> int:
        return self.table.distances[self.slot(node)] ^ self.kind


@entry
def begin(world: Topology, flood: LandmarkFlood, landmark: int, kind: int, trial: int) -> None:
    flood.landmark, flood.kind, flood.trial = landmark, kind, trial
    flood.sown = flood.logged = 0
    buckets_per_cost, loose = frontier_shape(world, True)
    queue.clear(flood.frontier, buckets_per_cost * flood.table.quantum, loose)


@entry
def undo(flood: LandmarkFlood, first: int, last: int) -> None:
    """A range of the log, counted from its end."""
    for index in range(first, last):
        old = flood.log[flood.logged - 1 - index]
        flood.table.distances[flood.slot(old.node)] = old.distance


@entry
def spread(
    world: Topology, flood: LandmarkFlood, roots: Span[Int32], degree: int, budget: int
) -> int:
    """From any roots that are left, and then from the frontier. Returns the work."""
    frontier, work, thread = flood.frontier, 0, drop_gil() if world.is_private else 0
    while work < budget * _PER_WORK and frontier.count + degree < len(frontier.entries):
        if flood.logged >= flood.trial > 0:
            break
        if flood.sown < len(roots):
            node, flood.sown = roots[flood.sown], flood.sown + 1
            key, origin = flood.level_of(node) + 0.0, origin_of(node, AS_ROOT)
        elif frontier.count:
            key, origin = queue.pop(frontier)
        else:
            break
        node, work = parent_in(origin), work + _NODE
        is_current = key == flood.level_of(node) and world.costs[node] < math.inf
        ways = _ways_on(world, flood, node, arrival_in(origin)) if is_current else 0
        while ways:
            is_usual = ways & world.USUAL_WAYS != 0
            step, ways = world.next_step(node, ways)
            work += _relax(world, flood, node, key, step, step.direction if is_usual else BY_EDGE)
    if thread:
        take_gil(thread)
    return work // _PER_WORK


@kernel
def _ways_on(world: Topology, flood: LandmarkFlood, node: int, arrival: int) -> int:
    ways, is_precise = world.ways_from(node), world.min_cost > _PRECISE * flood.table.quantum
    return world.prune_symmetric(node, ways, arrival) if arrival < BY_EDGE and is_precise else ways


@kernel
def _relax(
    world: Topology, flood: LandmarkFlood, node: int, key: float, step: Step, arrival: int
) -> int:
    """A step, and those after it while the only way on is straight ahead. Returns the work."""
    table, run = flood.table, 0
    while True:
        key += symmetric_cost(world, table, node, step)
        known, before, node, run = flood.level_of(step.node), node, step.node, run + 1
        if key >= known:
            break
        if flood.trial:
            old, flood.logged = flood.log[flood.logged], flood.logged + 1
            old.node, old.distance = node, known ^ flood.kind
        table.distances[flood.slot(node)] = int(key) ^ flood.kind
        may_run = arrival & (BY_EDGE | 1) == 0 and step.cost == step.cost_back and run < _RUN
        if not (may_run and _ways_on(world, flood, node, arrival) == 1 << arrival):
            queue.push(flood.frontier, key, origin_of(node, arrival))
            if world.HAS_CELLS:
                prefetch_item(table.distances, flood.slot(2 * node - before))
            break
        step = world.usual_step(node, 1 << arrival)[0]
        prefetch_item(table.distances, flood.slot(node + 4 * (node - before)))
    return _EDGE if arrival == BY_EDGE else run * _STEP


@entry
def keep_breaches(
    world: Topology, table: LandmarkTable, nodes: Span[Int32], first: int, breaches: Span[float]
) -> int:
    """Move to the front, and count, the nodes at either end of a step that breaks the invariant.

    `breaches` is for the landmarks from `first` on. Each gains its worst breach from each node, as
    a path leaves that but once.
    """
    count, distances = 0, table.distances
    for index in range(len(nodes)):
        node, is_broken = nodes[index], False
        here = node * table.per_node + first
        ways = world.ways_from(node) if world.costs[node] < math.inf else 0
        while ways and not is_broken:
            step, ways = world.next_step(node, ways)
            there, gap = step.node * table.per_node + first, np.int32(0)
            for landmark in range(len(breaches)):  # in 32 bits, this compiles to vector code
                rise = distances[there + landmark] - distances[here + landmark]
                gap = max(gap, max(np.int32(rise), np.int32(-rise)))
            is_broken = int(gap) > symmetric_cost(world, table, node, step)
        for landmark in range(len(breaches) if is_broken else 0):
            worst, ways = 0.0, world.ways_from(node)
            while ways:
                step, ways = world.next_step(node, ways)
                there = step.node * table.per_node + first
                rise = distances[there + landmark] - distances[here + landmark]
                worst = max(worst, rise - symmetric_cost(world, table, node, step))
            breaches[landmark] += worst
        nodes[count] = node
        count += is_broken
    return count
