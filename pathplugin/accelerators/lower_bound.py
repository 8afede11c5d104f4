"""The heuristic: the best of several lower bounds on the cost from a node to a search's targets.

One comes from the box round the targets' positions, and the others from tables. A search first
`cover`s each node at which it could end, and then asks for each node's `estimate`.

A bound from a table must be consistent, as weighted searches reopen no node: along any step, it may
fall by no more than the step costs. It must hold for a set of targets, and `outward` too, but not
for a blocked node. Its record must be one that can be made with no arguments, and must then say
that it is not ready.
"""

import math

from pathplugin.accelerators.landmarks.bound import GRAPH_LANDMARKS, LandmarkBound
from pathplugin.accelerators.tables import Records
from pathplugin.jit import Struct, kernel, nan_free_kernel, prefetch_item, routine, struct
from pathplugin.topology.base import Topology


@struct
class Extent(Struct):
    """A box of positions."""

    low_x: float
    low_y: float
    low_z: float
    high_x: float
    high_y: float
    high_z: float

    @kernel
    def clear(self) -> None:
        self.low_x = self.low_y = self.low_z = math.inf
        self.high_x = self.high_y = self.high_z = -math.inf

    @kernel
    def enclose(self, x: float, y: float, z: float, margin: float) -> None:
        self.low_x, self.high_x = min(self.low_x, x - margin), max(self.high_x, x + margin)
        self.low_y, self.high_y = min(self.low_y, y - margin), max(self.high_y, y + margin)
        self.low_z, self.high_z = min(self.low_z, z - margin), max(self.high_z, z + margin)

    @nan_free_kernel
    def distance(self, world: Topology, metric: int, node: int) -> float:
        x, y, z = world.position(node)
        x, y = world.image_near(
            x, y, (self.low_x + self.high_x) / 2, (self.low_y + self.high_y) / 2
        )
        dx = max(max(self.low_x - x, x - self.high_x), 0.0)
        dy = max(max(self.low_y - y, y - self.high_y), 0.0)
        dz = max(max(self.low_z - z, z - self.high_z), 0.0)
        return world.measure(metric, dx, dy, dz)


@struct
class LowerBound(Struct):
    extent: Extent
    metric: int
    scale: float  # turns a distance into a cost
    via_links: float  # no path that takes a link costs less
    landmarks: LandmarkBound

    def __init__(self) -> None:
        self.extent, self.landmarks = Extent(), LandmarkBound()

    @kernel
    def reset(self, world: Topology, tables: Records, uses_tables: bool, outward: bool) -> None:
        """With `outward`, it will bound the cost from the targets, and not to them."""
        self.landmarks.reset(world, tables.landmarks, uses_tables, outward)
        self.via_links = 0.0 if world.has_short_cuts(self.metric) else math.inf
        self.clear()

    @kernel
    def allow_slack(self) -> None:
        """After a `reset` that uses tables: also use those that await repair.

        The bound is then admissible but not consistent, so a search must reopen nodes.
        """
        self.landmarks.allow_slack()

    @kernel
    def has_slack(self) -> bool:
        return self.landmarks.has_slack

    @routine
    def clear(self) -> None:
        self.extent.clear()
        self.landmarks.clear()

    @routine
    def cover(self, world: Topology, node: int) -> None:
        x, y, z = world.position(node)
        self.extent.enclose(x, y, z, 0.0)
        if world.costs[node] < math.inf:
            self.landmarks.cover(world, node)

    @kernel
    def drop_tables(self) -> None:
        """Keep to the extent, as some targets have not been covered."""
        self.landmarks.drop()

    @kernel
    def check_tables(self) -> None:
        """Drop the tables that have changed since they were last read."""
        self.landmarks.check()

    @kernel
    def is_outdated(self) -> bool:
        """Whether a table has changed so that earlier estimates may be too high."""
        return self.landmarks.is_outdated()

    @kernel
    def excess(self) -> float:
        """The most by which they may be."""
        return self.landmarks.excess()

    @kernel
    def offset(self) -> float:
        """What the targets' own costs add to an estimate. If that falls, so may every estimate."""
        return self.landmarks.offset

    @kernel
    def finish(self) -> None:
        """Every target has been covered."""
        self.landmarks.finish()

    @kernel
    def uses_tables(self) -> bool:
        """Whether any table guides it."""
        return self.landmarks.count > 0

    @kernel
    def is_complete(self, tables: Records) -> bool:
        """Whether all of the tables hold all that they ever will for it."""
        return 0 < tables.landmarks.placed == tables.landmarks.per_node

    @nan_free_kernel
    def straight_estimate(self, world: Topology, node: int) -> float:
        return self.scale * self.extent.distance(world, self.metric, node)

    @nan_free_kernel
    def estimate(self, world: Topology, node: int) -> float:
        """No path from this node costs less, unless the caller has named a metric that lies."""
        landmarks = self.landmarks
        if not world.HAS_CELLS and landmarks.count == GRAPH_LANDMARKS and not self.has_slack():
            bound = landmarks.estimate(world, node)  # a straight line would add nothing
        else:
            bound = min(self.straight_estimate(world, node), self.via_links)
            bound = max(bound, landmarks.estimate(world, node)) if landmarks.count else bound
        return bound


@kernel
def prefetch_bounds(tables: Records, node: int) -> None:
    """Start fetching what a node's `estimate` will read."""
    table = tables.landmarks
    prefetch_item(table.distances, node * table.per_node)
    prefetch_item(table.distances, (node + 1) * table.per_node - 1)
