"""The world as one kind of body meets it: walls, ways and lines, in the game's coordinates.

The crowd's kernels read a world only through this file. A *cell* belongs to the world itself:
it is a wall if the body's terrain costs block it, or if it lies outside. A *node* belongs to the
body's *ways*, the view that its searches use, where only places with room for it are open. A graph
has no walls, and no lines but its edges. A grid's answers are in `grid_ground.py`, and a mesh's in
`meshes/ground.py`.
"""

import math

from pathplugin.crowd.seams import Seams, copy_near, way_inside
from pathplugin.jit import Int16, Span, Struct, at_like, kernel, routine, struct
from pathplugin.topology import base
from pathplugin.topology.base import Topology, step_between

NO_NODE = -1
DEAREST_FLOOR = 1e300


@struct
class Barrier(Struct):
    """A disc that a detour must not enter (see detours.py)."""

    x: float
    y: float
    reach: float


@struct
class Ground(Struct):
    ways: int  # the address of a topology of the world's own class
    habitat: int  # the same, without the overlay that an order may have
    terrain: Span[Int16]  # each cell's code
    terrain_costs: Span[float]  # by code; empty if the body has none of its own
    barriers: Span[Barrier]  # by rising x; only a detour has any
    widest_barrier: float
    side: float  # the distance between neighbours
    fringe: float  # how far into closed nodes a wide body's centre can get
    pays_for_footprint: bool
    seams: Seams


@kernel
def length(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@kernel
def place_of(world: Topology, ground: Ground, node: int) -> tuple[float, float, float]:
    return world.position(node)


@kernel
def place_near(
    world: Topology, ground: Ground, node: int, near_x: float, near_y: float
) -> tuple[float, float, float]:
    """Where a grid wraps, the copy of a node's place that is nearest to a point."""
    x, y, z = place_of(world, ground, node)
    x, y = copy_near(ground.seams, x, y, near_x, near_y)
    return x, y, z


@kernel
def node_at(world: Topology, ground: Ground, x: float, y: float) -> int:
    """The node nearest to a point of a grid."""
    return 0


@kernel
def nodes_round(
    world: Topology, ground: Ground, x: float, y: float, reach: float
) -> tuple[int, int, int, int]:
    """The first and last column and row of the nodes that may lie within reach."""
    return 0, world.width - 1, 0, world.height - 1


@kernel
def open_node_in(world: Topology, ground: Ground, column: int, row: int) -> int:
    """At one of the places that `nodes_round` gives; `NO_NODE` if there is none."""
    return (
        row * world.width + column
        if is_open(world, ground, row * world.width + column)
        else NO_NODE
    )


@kernel
def is_open(world: Topology, ground: Ground, node: int) -> bool:
    return base.is_open(at_like(world, ground.ways), node)


@kernel
def is_overlaid(world: Topology, ground: Ground) -> bool:
    """Whether its order has nodes to avoid, or extra costs. They shape ways, but are no walls."""
    return ground.ways != ground.habitat


@kernel
def least_cost(world: Topology, ground: Ground) -> float:
    return at_like(world, ground.ways).min_cost


@kernel
def is_level(world: Topology, ground: Ground) -> bool:
    """Whether all open ground costs the same."""
    ways = at_like(world, ground.ways)
    return ways.min_cost == ways.max_cost and not is_overlaid(world, ground)


@kernel
def step_cost(world: Topology, ground: Ground, node: int, target: int) -> float:
    return step_between(at_like(world, ground.ways), node, target)[0]


@kernel
def is_link(world: Topology, ground: Ground, node: int, target: int) -> bool:
    return world.has_links() and step_between(at_like(world, ground.ways), node, target)[1]


@kernel
def cell_cost_at(world: Topology, ground: Ground, x: float, y: float) -> float:
    """Infinite in a wall."""
    return 1.0


@routine
def cost_under(world: Topology, ground: Ground, x: float, y: float) -> float:
    """What the ground at a point divides a body's speed by."""
    if ground.pays_for_footprint:
        cost = at_like(world, ground.ways).costs[node_at(world, ground, x, y)]
        if 0 < cost < math.inf:
            return cost
    cost = cell_cost_at(world, ground, x, y)
    return cost if cost < math.inf else world.typical_cost


@routine
def nearest_wall(
    world: Topology, ground: Ground, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    """The distance to the nearest point of a wall, and that point; `reach` if none is nearer."""
    return reach, math.inf, math.inf


@kernel
def has_ledges(world: Topology) -> bool:
    """Whether some edges between cells may be closed one way."""
    return False


@kernel
def nearest_ledge(world: Topology, x: float, y: float, reach: float) -> tuple[float, float, float]:
    """As `nearest_wall`. A ledge can stop a centre, but a body may hang over it."""
    return reach, math.inf, math.inf


@routine
def nearest_floor(world: Topology, ground: Ground, x: float, y: float) -> tuple[float, float]:
    """The nearest centre of a cell that is no wall, if it can be on this side of a thin one.

    It is infinite if there is none.
    """
    return x, y


@routine
def barriers_between(ground: Ground, left: float, right: float) -> tuple[int, int]:
    """The range of those that may reach between two values of x."""
    return _first_from(ground, left - ground.widest_barrier), _first_from(
        ground, right + ground.widest_barrier
    )


@kernel
def _first_from(ground: Ground, x: float) -> int:
    first, last = 0, len(ground.barriers)
    while first < last:
        middle = (first + last) >> 1
        first, last = (middle + 1, last) if ground.barriers[middle].x < x else (first, middle)
    return first


@routine
def is_barred(ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether a line enters a barrier."""
    seams = ground.seams
    if not seams.exist:
        return _enters_any(ground, x, y, to_x, to_y)
    dx, dy = way_inside(seams, (x + to_x) / 2, (y + to_y) / 2)
    for lap_x in (0.0, -seams.period_x, seams.period_x):
        for lap_y in (0.0, -seams.period_y, seams.period_y):
            by_x, by_y = dx + lap_x, dy + lap_y
            is_copy = abs(by_x) + abs(by_y) < math.inf
            if is_copy and _enters_any(ground, x + by_x, y + by_y, to_x + by_x, to_y + by_y):
                return True
    return False


@routine
def _enters_any(ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    first, last = barriers_between(ground, min(x, to_x), max(x, to_x))
    while first < last and not enters(ground.barriers[first], x, y, to_x - x, to_y - y):
        first += 1
    return first < last


@kernel
def enters(barrier: Barrier, x: float, y: float, dx: float, dy: float) -> bool:
    out_x, out_y, scale = barrier.x - x, barrier.y - y, 1 / max(dx * dx + dy * dy, 1e-300)
    part = max(min((out_x * dx + out_y * dy) * scale, 1.0), 0.0)
    return (out_x - part * dx) ** 2 + (out_y - part * dy) ** 2 < barrier.reach**2


@routine
def way_cost(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    """The mean cost of a line; infinite unless a search would let the body walk it."""
    return math.inf


@routine
def clear_part(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, dearest: float
) -> float:
    """The part of a line, up to 1, that lies before it enters a cell that costs over `dearest`."""
    return 1.0


@routine
def sees(world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether no wall lies between two points, bar the cells that they are in."""
    return True


@routine
def can_hop(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, is_point: bool
) -> bool:
    """Whether a short move keeps a centre out of walls. A point may take any legal step."""
    if cell_cost_at(world, ground, to_x, to_y) == math.inf:
        return False
    if clear_part(world, ground, x, y, to_x, to_y, DEAREST_FLOOR) == 1:
        return True
    node, target = node_at(world, ground, x, y), node_at(world, ground, to_x, to_y)
    is_step = is_point and step_cost(world, ground, node, target) < math.inf
    return is_step and not is_link(world, ground, node, target)
