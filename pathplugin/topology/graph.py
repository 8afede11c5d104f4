"""Nodes at any positions, joined by edges. A cursor is the index of the next edge.

Nodes are laid out one page wide, and blocked ones fill up the last row, or stand by for a graph
that grows. Every other node costs 1 to enter, as only edges have costs.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, entry, kernel, nan_free_kernel, struct
from pathplugin.topology.base import (
    BY_EDGE,
    CHEBYSHEV,
    EUCLIDEAN,
    MANHATTAN,
    PAGE_SHIFT,
    PAGE_SIDE,
    PAGE_SIZE,
    ZERO,
    Step,
    Topology,
    Traits,
)
from pathplugin.topology.numbering import Nodes


@struct
class Network(Topology):
    HAS_CELLS: ClassVar[bool] = False
    NODE_LENGTH: ClassVar[int] = 1

    positions: Span[float]  # [node * 3 + axis]
    axes: int  # that users gave

    def __init__(self, positions: NDArray[np.float64]) -> None:
        count, self.axes = positions.shape
        super().__init__(PAGE_SIDE, -(-count // PAGE_SIDE))
        self.positions = padded = np.zeros((self.size, 3))
        padded[:count, : self.axes] = positions
        self.costs = np.where(np.arange(self.size) < count, 1.0, math.inf)

    def make_room(self, count: int) -> None:
        """For at least so many nodes, and for a good many more."""
        height = count * 5 // 4 // PAGE_SIDE + PAGE_SIDE
        size = height * PAGE_SIDE
        for owner, name, blank in (
            (self, "positions", 0),
            (self, "costs", math.inf),
            (self.edges, "first", 0),
        ):
            array = owner.array(name)[: self.size]
            spare = np.full((size - self.size, *array.shape[1:]), blank, array.dtype)
            setattr(owner, name, np.concatenate([array, spare]))
        self.height, self.size = height, size

    def traits(self) -> Traits:
        return Traits(False, frozenset([ZERO, EUCLIDEAN, MANHATTAN]), frozenset([MANHATTAN]))

    def waypoints(self, nodes: Nodes) -> NDArray[np.float64]:
        return self.array("positions").take(nodes, axis=0)[:, : self.axes].copy()

    def unscale(self, point: Any, distance: float) -> tuple[tuple[float, ...], float]:
        return (*point, 0.0)[:3], distance

    def spacing(self) -> float:
        points = self.array("positions")[self.array("costs") < math.inf]
        return float(np.ptp(points, axis=0).max()) / math.sqrt(len(points)) or 1.0

    @kernel
    def ways_from(self, node: int) -> int:
        return self.edges.first[node]

    @kernel
    def next_step(self, node: int, ways: int) -> tuple[Step, int]:
        edge = self.edges.table[ways]
        return Step(edge.target, BY_EDGE, edge.cost, edge.cost_back, edge.cost), edge.next

    @kernel
    def position(self, node: int) -> tuple[float, float, float]:
        return self.positions[3 * node], self.positions[3 * node + 1], self.positions[3 * node + 2]

    @nan_free_kernel
    def measure(self, metric: int, dx: float, dy: float, dz: float) -> float:
        if metric == MANHATTAN:
            return dx + dy + dz
        if metric == CHEBYSHEV:
            return max(max(dx, dy), dz)
        return 0.0 if metric == ZERO else math.sqrt(dx * dx + dy * dy + dz * dz)

    @kernel
    def cells_within(self, distance: float) -> int:
        return self.size

    @kernel
    def page_of(self, node: int) -> tuple[int, int]:
        return node >> 2 * PAGE_SHIFT, node & (PAGE_SIZE - 1)

    @kernel
    def cost_of_open(self, node: int) -> float:
        return 1.0

    @kernel
    def read_node(self, path: Span[Int32], index: int) -> int:
        return path[index]

    @kernel
    def write_node(self, path: Span[Int32], index: int, node: int) -> None:
        path[index] = node

    @kernel
    def cell_of(self, node: int) -> tuple[int, int]:
        return node & (PAGE_SIDE - 1), node >> PAGE_SHIFT


@entry
def find_nearest(world: Network, count: int, x: float, y: float, z: float) -> int:
    """Among the first `count` nodes."""
    nearest, best = math.inf, 0
    for node in range(count):
        here_x, here_y, here_z = world.position(node)
        dx, dy, dz = here_x - x, here_y - y, here_z - z
        squared = dx * dx + dy * dy + dz * dz
        if squared < nearest:
            nearest, best = squared, node
    return best
