"""The table of landmark distances, and the bound that it gives.

`distances[node * per_node + k]` is the node's distance from landmark `k`, in whole quanta. The one
invariant is that two neighbours differ by no more than the `symmetric_cost` of the step between
them. Rising costs keep it; after a fall, a flood from the edited nodes mends it. Until then, no
path gains more on the distances than the sum of the breaches, which is the landmark's *slack*. Less
that, its bound is still admissible, though not consistent.

A step's cost depends on its direction, but one table should bound both ways. So the symmetric cost
charges half of each of a step's cells. That differs from the true cost by half the difference of
their costs, which sums along any path to half the difference between its two ends.
"""

import math

import numpy as np

from pathplugin.jit import Int32, Span, Struct, kernel, nan_free_kernel, struct
from pathplugin.topology.base import Step, Topology

UNREACHED = 2**31 - 1
_UNUSED = -1
# Grids are large, so their tables are kept small. Graphs can afford tighter bounds.
GRID_LANDMARKS, GRAPH_LANDMARKS = 10, 32


@struct
class LandmarkTable(Struct):
    distances: Span[Int32]
    per_node: int
    quantum: float
    placed: int
    slack: Span[Int32]  # of each landmark, in quanta
    ready: int  # how many come before the first that has any
    useful: int  # how many it takes to include all that have little
    edition: int  # rises by as many quanta as any bound may have become too high


@struct
class LandmarkBound(Struct):
    """For one search: how near to each landmark its targets lie, and how far."""

    table: LandmarkTable
    count: int  # of the landmarks that it uses
    has_slack: bool
    edition: int  # of the table, or `_UNUSED`
    nearest: Span[Int32]
    farthest: Span[Int32]
    half: float  # what the difference between the ends' costs counts for
    offset: float  # the least that a target's own cost adds to that

    def __init__(self) -> None:
        self.nearest, self.farthest = np.zeros((2, GRAPH_LANDMARKS), np.int32)

    @kernel
    def reset(self, world: Topology, table: LandmarkTable, is_used: bool, outward: bool) -> None:
        self.table, self.count, self.has_slack = table, table.ready * is_used, False
        self.edition = table.edition if self.count else _UNUSED
        self.half = 0.0 if world.has_edges else (-0.5 if outward else 0.5)

    @kernel
    def allow_slack(self) -> None:
        table = self.table
        if table.ready < table.useful:
            self.count, self.has_slack, self.edition = table.useful, True, table.edition
            self.clear()

    @kernel
    def clear(self) -> None:
        self.offset = math.inf
        for landmark in range(self.count):
            self.nearest[landmark], self.farthest[landmark] = UNREACHED, 0

    @kernel
    def cover(self, world: Topology, node: int) -> None:
        self.offset = min(self.offset, self.half * world.costs[node])
        for landmark in range(self.count):
            distance = self.table.distances[node * self.table.per_node + landmark]
            slack = self.table.slack[landmark] if self.has_slack else 0
            self.nearest[landmark] = min(self.nearest[landmark], max(distance - slack, 0))
            self.farthest[landmark] = max(self.farthest[landmark], min(distance + slack, UNREACHED))

    @kernel
    def finish(self) -> None:
        if self.offset == math.inf:  # no target is open
            self.drop()

    @kernel
    def drop(self) -> None:
        self.count = 0

    @kernel
    def check(self) -> None:
        """Stop using a table that is being built anew."""
        if self.is_outdated():
            self.drop()

    @kernel
    def is_outdated(self) -> bool:
        """Whether the estimates that it has given may now be too high."""
        return self.edition != _UNUSED and self.edition != self.table.edition

    @kernel
    def excess(self) -> float:
        """And by how much."""
        rise = self.table.edition - self.edition if self.is_outdated() else 0
        return rise * self.table.quantum if rise < UNREACHED else math.inf

    @kernel
    def estimate(self, world: Topology, node: int) -> float:
        table, first = self.table, node * self.table.per_node
        gap = widest_gap(table.distances, first, self.nearest, self.farthest, self.count)
        return gap * table.quantum + (self.offset - self.half * world.cost_of_open(node))


@kernel
def widest_gap(
    distances: Span[Int32], first: int, nearest: Span[Int32], farthest: Span[Int32], count: int
) -> int:
    """In quanta, the most that a node's distances lie outside the range of its targets'."""
    gap = np.int32(0)  # in 32 bits, this loop compiles to vector code
    for landmark in range(count):
        distance = distances[first + landmark]
        short, beyond = nearest[landmark] - distance, distance - farthest[landmark]
        gap = max(gap, max(np.int32(short), np.int32(beyond)))
    return int(gap)


@nan_free_kernel
def symmetric_cost(world: Topology, table: LandmarkTable, node: int, step: Step) -> float:
    """In quanta. Rounding down keeps the bound a bound, and makes every sum exact."""
    rise = 0.0
    if not world.has_edges:  # over a link the halves would not cancel
        rise = 0.5 * (world.cost_of_open(step.node) - world.cost_of_open(node))
    cost = min(step.cost - rise, step.cost_back + rise)
    return int(min(cost * (1 / table.quantum), UNREACHED + 0.0)) + 0.0
