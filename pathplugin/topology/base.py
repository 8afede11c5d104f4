"""What every shape of world gives the kernels.

A node is an index. Nodes are laid out in rows, so node `y * width + x` is the cell (x, y), and
squares of 8 × 8 of them make a page, the unit in which searches take memory. `costs[node]` is the
cost of entering a node, and is infinite where that is blocked.

A node's steps are read through a cursor, which is 0 when there are no more:

    ways = world.ways_from(node)
    while ways:
        step, ways = world.next_step(node, ways)

A blocked node has steps too, as an agent may step off it.

Searches count on these of every shape, and give dearer paths without them:

- Positions are scaled so that a difference of 1 along x measures at least 1 by every metric, and
  cells in neighbouring columns lie at most 1 apart.
- A move between cells is at least 1 long, joins centres that are at most 1.5 apart, and can be made
  backwards at the same length, unless an edge is closed one way. Then one of its costs is infinite.
- Where a world wraps, positions are compared through `image_near`.
"""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, Struct, entry, kernel, nan_free_kernel, routine, struct
from pathplugin.runtime.checks import HIGHEST_COST
from pathplugin.topology.edges import Edges
from pathplugin.topology.numbering import Nodes
from pathplugin.topology.overlay import NO_OVERLAY, Overlay

# Metrics. `WALKING` is the tightest that no path of a world's own steps undercuts.
ZERO, WALKING, EUCLIDEAN, MANHATTAN, OCTILE, CHEBYSHEV = range(6)
BY_EDGE = 8  # as the direction of a step

PAGE_SHIFT = 3
PAGE_SIDE = 1 << PAGE_SHIFT
PAGE_SIZE = PAGE_SIDE * PAGE_SIDE
_RECIPROCAL_BITS = 39  # exact for sides of up to 8,192

Position = tuple[float, float, float]


class Step(NamedTuple):
    node: int  # that it leads to
    direction: int
    cost: float  # infinite if it is closed
    cost_back: float
    # Where diagonals cost 1 or 2, zigzags tie with straight lines. Searches for a path break those
    # ties with this cost, which is a hair different.
    nudged_cost: float


class Traits(NamedTuple):
    """What the options of a search depend on."""

    has_cells: bool
    metrics: frozenset[int]  # that a heuristic may name
    inadmissible: frozenset[int] = frozenset()
    euclidean_discount: float = 1.0  # keeps that metric from overestimating
    floods_go_straight: bool = True  # not where only a nudge keeps a path from zigzagging


@struct
class Box(Struct):
    """A rectangle of cells, with all four of its edges."""

    left: int
    top: int
    right: int
    bottom: int


@struct
class Topology(Struct):
    """A shape extends this, and replaces at least the methods that raise."""

    HAS_CELLS: ClassVar[bool]  # nodes cover the ground, and any edges are links between them
    NODE_LENGTH: ClassVar[int]  # how many numbers a node is, as users write it
    RANGE_METRIC: ClassVar[int] = EUCLIDEAN  # of `Within`
    USUAL_WAYS: ClassVar[int] = -1  # the bits of a cursor that hold nearly all of its steps
    has_seams = False
    is_private = False  # no edit reaches it while it is searched, so long kernels may drop the GIL

    width: int
    height: int
    size: int
    reciprocal: int  # of the width, in fixed point
    pages_wide: int
    costs: Span[float]
    min_cost: float  # no step costs less for each unit of its length
    max_cost: float  # no open node costs more
    typical_cost: float
    has_edges: bool
    edges: Edges
    overlay: Overlay  # only a search's own clone has one that is on

    def __init__(self, width: int, height: int) -> None:
        reciprocal, pages_wide = -(-(1 << _RECIPROCAL_BITS) // width), -(-width // PAGE_SIDE)
        super().__init__(width, height, width * height, reciprocal, pages_wide)
        self.min_cost, self.typical_cost, self.overlay = HIGHEST_COST, 1, NO_OVERLAY

    @property
    def page_count(self) -> int:
        return self.pages_wide * -(-self.height // PAGE_SIDE)

    @property
    def max_degree(self) -> int:
        """No node has more steps."""
        return BY_EDGE + (self.edges.max_degree if self.has_edges else 0)

    def traits(self) -> Traits:
        raise NotImplementedError

    def waypoints(self, nodes: Nodes) -> NDArray[np.float64]:
        """Where an agent stands, in the game's coordinates, at nodes as users write them."""
        raise NotImplementedError

    def price(self, nodes: Nodes, costs: NDArray[np.float64], by_link: NDArray[np.bool_]) -> None:
        """Fill in what each step between nodes, as users write them, costs now."""
        price_steps(self, nodes, costs, by_link)

    def unscale(self, point: Any, distance: float) -> tuple[tuple[float, ...], float]:
        """A point and a distance in the game's coordinates, in the units of `position`."""
        raise NotImplementedError

    def spacing(self) -> float:
        """The usual distance between neighbours, in the game's coordinates."""
        raise NotImplementedError

    def longest_step(self) -> float:
        """Its length on a grid, where the shortest is 1."""
        return 1.0

    def overhang(self) -> float:
        """How far an agent reaches beyond the cell of its node, in the game's coordinates."""
        return 0.0

    def round_up(self, size: int, clearance: float) -> tuple[int, float]:
        """The one footprint and clearance that stand for all that fit the same gaps as these."""
        return size, 0.0

    @kernel
    def ways_from(self, node: int) -> int:
        raise NotImplementedError

    @kernel
    def next_step(self, node: int, ways: int) -> tuple[Step, int]:
        raise NotImplementedError

    @kernel
    def usual_step(self, node: int, ways: int) -> tuple[Step, int]:
        """`next_step`, for a cursor that has been masked by `USUAL_WAYS`."""
        return self.next_step(node, ways)

    @kernel
    def spanning_ways(self, ways: int) -> int:
        """A cursor without the steps that join nothing that the world's other steps do not."""
        return ways

    @kernel
    def prefetch_steps(self, node: int) -> None:
        """Start fetching what reading a node's steps will need."""

    @kernel
    def prune(self, node: int, ways: int, arrival: int, backward: bool, eager: bool) -> int:
        """A cursor without the steps that the node's parent, whence it was entered, outdoes.

        An `eager` search also leaves some to its parent's other successors.
        """
        return ways

    @kernel
    def prune_symmetric(self, node: int, ways: int, arrival: int) -> int:
        """The same, eagerly, where a step costs the same both ways: as landmarks measure it."""
        return ways

    @kernel
    def position(self, node: int) -> tuple[float, float, float]:
        """Where a node lies, in units that `measure` understands."""
        raise NotImplementedError

    @nan_free_kernel
    def measure(self, metric: int, dx: float, dy: float, dz: float) -> float:
        """The length of a difference of positions, by `WALKING` or any metric in `traits`.

        The differences are magnitudes, except that `EUCLIDEAN` may be given either sign.
        """
        raise NotImplementedError

    @kernel
    def cells_within(self, distance: float) -> int:
        """By any metric, no node within this distance of another is more rows or columns away."""
        raise NotImplementedError

    @kernel
    def is_flat(self) -> bool:
        """Whether it has neither seams nor floors."""
        return True

    @kernel
    def image_near(self, x: float, y: float, near_x: float, near_y: float) -> tuple[float, float]:
        """A world that wraps repeats for ever. This is the copy of a position nearest another."""
        return x, y

    @kernel
    def window(self, box: Box, margin: int) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of the cells that are within a margin of a box."""
        left, right = max(box.left - margin, 0), min(box.right + margin, self.width - 1)
        return left, max(box.top - margin, 0), right, min(box.bottom + margin, self.height - 1)

    @kernel
    def enclose_cells(self, box: Box, low: Position, high: Position) -> None:
        """Fit a box round the cells between two positions, which may lie outside the world."""

    @kernel
    def is_nudged(self) -> bool:
        return False

    @kernel
    def cell_of(self, node: int) -> tuple[int, int]:
        y = node * self.reciprocal >> _RECIPROCAL_BITS
        return node - y * self.width, y

    @kernel
    def page_of(self, node: int) -> tuple[int, int]:
        """A node's page, and its place in it."""
        x, y = self.cell_of(node)
        page = (y >> PAGE_SHIFT) * self.pages_wide + (x >> PAGE_SHIFT)
        return page, (y & (PAGE_SIDE - 1)) << PAGE_SHIFT | x & (PAGE_SIDE - 1)

    @kernel
    def corner_of(self, page: int) -> tuple[int, int]:
        row = page // self.pages_wide
        return (page - row * self.pages_wide) * PAGE_SIDE, row * PAGE_SIDE

    @kernel
    def cost_of_open(self, node: int) -> float:
        """The cost of a node known to be open. Where all cost the same, this saves a cache miss."""
        return self.min_cost if self.min_cost == self.max_cost else self.costs[node]

    @kernel
    def has_links(self) -> bool:
        return self.HAS_CELLS and self.has_edges

    @kernel
    def has_short_cuts(self, metric: int) -> bool:
        """Whether a link may cost less than `measure` and `min_cost` allow. Stairs seldom do."""
        if not self.has_links():
            return False
        return self.edges.least_ratio < self.min_cost or not (metric == WALKING or self.is_flat())

    @kernel
    def read_node(self, path: Span[Int32], index: int) -> int:
        """From nodes as users write them."""
        raise NotImplementedError

    @kernel
    def write_node(self, path: Span[Int32], index: int, node: int) -> None:
        raise NotImplementedError


@nan_free_kernel
def distance_to(world: Topology, metric: int, node: int, x: float, y: float, z: float) -> float:
    here_x, here_y, here_z = world.position(node)
    here_x, here_y = world.image_near(here_x, here_y, x, y)
    return world.measure(metric, abs(x - here_x), abs(y - here_y), abs(z - here_z))


@kernel
def is_open(world: Topology, node: int) -> bool:
    return world.costs[node] < math.inf and not world.overlay.avoids(node)


@entry
def is_blocked(world: Topology, node: int) -> bool:
    return not is_open(world, node)


@kernel
def extra_cost(world: Topology, node: int) -> float:
    """What an overlay adds to the cost of an open node. Grids replace this and the next two."""
    return world.overlay.extra[node] if node < len(world.overlay.extra) else 0.0


@kernel
def overlaid_ways(world: Topology, node: int) -> int:
    """`ways_from`, for a world with an overlay."""
    return world.ways_from(node)


@kernel
def overlaid_step(world: Topology, node: int, ways: int) -> tuple[Step, int]:
    """`next_step`, for a world with an overlay."""
    step, ways = world.next_step(node, ways)
    toll = math.inf if world.overlay.avoids(step.node) else 0.0
    cost = step.cost + toll + extra_cost(world, step.node)
    back = step.cost_back + toll + extra_cost(world, node)
    return Step(step.node, step.direction, cost, back, cost), ways


@kernel
def own_ways(world: Topology, node: int) -> int:
    """With `own_step`, a node's steps whether or not there is an overlay. Hot loops test once."""
    return overlaid_ways(world, node) if world.overlay.is_on else world.ways_from(node)


@kernel
def own_step(world: Topology, node: int, ways: int) -> tuple[Step, int]:
    return overlaid_step(world, node, ways) if world.overlay.is_on else world.next_step(node, ways)


@routine
def step_between(world: Topology, node: int, target: int) -> tuple[float, bool]:
    """The cost of the cheapest step to a node, which may be infinite, and whether it is a link."""
    cost, by_edge, ways = math.inf, False, own_ways(world, node)
    while ways:
        step, ways = own_step(world, node, ways)
        if step.node == target and step.cost < cost:
            cost, by_edge = step.cost, step.direction == BY_EDGE
    return cost, by_edge and world.HAS_CELLS


@entry
def price_steps(
    world: Topology, path: Span[Int32], costs: Span[float], by_link: Span[bool]
) -> None:
    """What each step of a path costs now: infinite if it cannot be taken."""
    for index in range(len(costs)):
        node, target = world.read_node(path, index), world.read_node(path, index + 1)
        costs[index], by_link[index] = step_between(world, node, target)


@kernel
def can_leave(world: Topology, node: int) -> bool:
    ways = own_ways(world, node)
    while ways:
        step, ways = own_step(world, node, ways)
        if step.cost < math.inf:
            return True
    return False


@entry
def measure_from(world: Topology, origin: int, nodes: Span[Int32], lengths: Span[float]) -> None:
    """The straight-line distance from one node to each of some others."""
    x, y, z = world.position(origin)
    for index in range(len(nodes)):
        lengths[index] = distance_to(world, EUCLIDEAN, nodes[index], x, y, z)


def typical_cost(costs: NDArray[np.float64]) -> float:
    """The median of a sample of the costs that can be paid."""
    sample = sorted(cost for cost in costs[:: len(costs) // 32 | 1].tolist() if 0 < cost < math.inf)
    return sample[len(sample) // 2] if sample else 1.0
