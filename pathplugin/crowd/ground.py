"""The world as one kind of body meets it: walls, ways and lines, in the game's coordinates.

The crowd's kernels read a world only through this file. A *cell* belongs to the world itself:
it is a wall if the body's terrain costs block it, or if it lies outside. A *node* belongs to the
body's *ways*, the view that its searches use, where only places with room for it are open. A graph
has no walls, and no lines but its edges. A mesh's answers are in `meshes/ground.py`.
"""

import math

from pathplugin.jit import Int16, Span, Struct, at_like, kernel, routine, struct, variant_of
from pathplugin.topology.base import EUCLIDEAN, Topology, step_between
from pathplugin.topology.cell_costs import own_cost
from pathplugin.topology.lattice import Lattice, line_between, line_cost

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
    terrain: Span[Int16]  # each cell's code
    terrain_costs: Span[float]  # by code; empty if the body has none of its own
    barriers: Span[Barrier]  # by rising x; only a detour has any
    widest_barrier: float
    side: float  # the distance between neighbours
    fringe: float  # how far into closed nodes a wide body's centre can get
    pays_for_footprint: bool


@kernel
def length(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@kernel
def place_of(world: Topology, ground: Ground, node: int) -> tuple[float, float, float]:
    return world.position(node)


@variant_of(place_of)
def _place_of_cell(world: Lattice, ground: Ground, node: int) -> tuple[float, float, float]:
    x, y = at_like(world, ground.ways).centre_of(node)
    return x, y, 0.0


@kernel
def node_at(world: Topology, ground: Ground, x: float, y: float) -> int:
    """The node nearest to a point of a grid."""
    return 0


@variant_of(node_at)
def _node_at_point(world: Lattice, ground: Ground, x: float, y: float) -> int:
    column, row = at_like(world, ground.ways).cell_under(x, y)
    return max(min(row, world.height - 1), 0) * world.width + max(min(column, world.width - 1), 0)


@kernel
def nodes_round(
    world: Topology, ground: Ground, x: float, y: float, reach: float
) -> tuple[int, int, int, int]:
    """The first and last column and row of the nodes that may lie within reach."""
    return 0, world.width - 1, 0, world.height - 1


@variant_of(nodes_round)
def _cells_round(
    world: Lattice, ground: Ground, x: float, y: float, reach: float
) -> tuple[int, int, int, int]:
    left, right, top, bottom = at_like(world, ground.ways).cells_round(x, y, reach)
    return max(left, 0), min(right, world.width - 1), max(top, 0), min(bottom, world.height - 1)


@kernel
def is_open(world: Topology, ground: Ground, node: int) -> bool:
    return at_like(world, ground.ways).costs[node] < math.inf


@kernel
def least_cost(world: Topology, ground: Ground) -> float:
    return at_like(world, ground.ways).min_cost


@kernel
def is_level(world: Topology, ground: Ground) -> bool:
    """Whether all open ground costs the same."""
    ways = at_like(world, ground.ways)
    return ways.min_cost == ways.max_cost


@kernel
def step_cost(world: Topology, ground: Ground, node: int, target: int) -> float:
    return step_between(at_like(world, ground.ways), node, target)[0]


@kernel
def is_link(world: Topology, ground: Ground, node: int, target: int) -> bool:
    return world.has_links() and step_between(at_like(world, ground.ways), node, target)[1]


@kernel
def _cell_cost(world: Lattice, ground: Ground, column: int, row: int) -> float:
    if not world.contains(column, row):
        return math.inf
    return own_cost(world.costs, ground.terrain, ground.terrain_costs, row * world.width + column)


@kernel
def cell_cost_at(world: Topology, ground: Ground, x: float, y: float) -> float:
    """Infinite in a wall."""
    return 1.0


@variant_of(cell_cost_at)
def _cost_at_point(world: Lattice, ground: Ground, x: float, y: float) -> float:
    column, row = world.cell_under(x, y)
    return _cell_cost(world, ground, column, row)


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


@variant_of(nearest_wall)
def _nearest_blocked_cell(
    world: Lattice, ground: Ground, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    left, right, top, bottom = world.cells_round(x, y, reach)
    least, wall_x, wall_y = reach * reach, math.inf, math.inf
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            if _cell_cost(world, ground, column, row) == math.inf:
                near_x, near_y = world.nearest_in_cell(column, row, x, y)
                squared = (near_x - x) ** 2 + (near_y - y) ** 2
                if squared < least:
                    least, wall_x, wall_y = squared, near_x, near_y
    return math.sqrt(least), wall_x, wall_y


@routine
def nearest_floor(world: Topology, ground: Ground, x: float, y: float) -> tuple[float, float]:
    """The nearest centre of a cell that is no wall; infinite if there is none."""
    return x, y


@variant_of(nearest_floor)
def _nearest_open_cell(world: Lattice, ground: Ground, x: float, y: float) -> tuple[float, float]:
    reach = 2 * ground.side
    while True:
        left, right, top, bottom = world.cells_round(x, y, reach)
        is_everywhere = right - left > world.width and bottom - top > world.height
        least, best_x, best_y = math.inf if is_everywhere else reach * reach, math.inf, math.inf
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                if _cell_cost(world, ground, column, row) < math.inf:
                    centre_x, centre_y = world.centre_of(row * world.width + column)
                    squared = (centre_x - x) ** 2 + (centre_y - y) ** 2
                    if squared < least:
                        least, best_x, best_y = squared, centre_x, centre_y
        if best_x < math.inf or is_everywhere:
            return best_x, best_y
        reach *= 2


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


@variant_of(way_cost)
def _way_cost_over_cells(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    ways, dx, dy = at_like(world, ground.ways), to_x - x, to_y - y
    if len(ground.barriers) and is_barred(ground, x, y, to_x, to_y):
        return math.inf
    if ground.fringe > 0:  # an end that lies in it is only checked for walls
        trim = ground.fringe / max(length(dx, dy), 1e-300)
        head, tail = trim * _is_in_fringe(ways, x, y), trim * _is_in_fringe(ways, to_x, to_y)
        if head + tail > 0 and clear_part(world, ground, x, y, to_x, to_y, DEAREST_FLOOR) < 1:
            return math.inf
        if head + tail >= 1:
            return ways.min_cost
        x, y, to_x, to_y = x + dx * head, y + dy * head, to_x - dx * tail, to_y - dy * tail
    node, line = line_between(ways, x, y, to_x, to_y)
    if node < 0:
        return math.inf
    span = ways.measure(EUCLIDEAN, line.dx, line.dy, 0.0)
    cost = line_cost(ways, node, line) / span if span > 0 else ways.costs[node]
    if cost < math.inf or span > 3:
        return cost
    last = node_at(world, ground, to_x, to_y)  # a step may cut a corner that no line does
    cost, by_link = step_between(ways, node, last)
    return math.inf if by_link or cost == math.inf else ways.costs[last]


@kernel
def _is_in_fringe(ways: Lattice, x: float, y: float) -> bool:
    column, row = ways.cell_under(x, y)
    return not ways.contains(column, row) or ways.costs[row * ways.width + column] == math.inf


@routine
def clear_part(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, dearest: float
) -> float:
    """The part of a line, up to 1, that lies before it enters a cell that costs over `dearest`."""
    return 1.0


@variant_of(clear_part)
def _part_over_cells(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float, dearest: float
) -> float:
    node, line = line_between(world, x, y, to_x, to_y)
    if node < 0:
        return 0.0
    crossing = world.start_line(node, line)
    while True:
        crossing = world.next_crossing(crossing, line)
        node, time = crossing.node, crossing.time
        if time >= 1:
            return 1.0
        if not crossing.is_clear:  # unless it is a wall that this body may cross
            cell_x, cell_y, _ = world.position(max(min(node, world.size - 1), 0))
            is_off = abs(cell_x - line.x - line.dx * time) + abs(cell_y - line.y - line.dy * time)
            if is_off > 1.2 or not 0 <= node < world.size or world.costs[node] < math.inf:
                return max(time, 0.0)
        if own_cost(world.costs, ground.terrain, ground.terrain_costs, node) > dearest:
            return max(time, 0.0)


@routine
def sees(world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether no wall lies between two points, bar the cells that they are in."""
    return True


@variant_of(sees)
def _sees_over_cells(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> bool:
    part = clear_part(world, ground, x, y, to_x, to_y, DEAREST_FLOOR)
    if part == 1:
        return True
    part = min(part + 1e-6 * ground.side / max(length(to_x - x, to_y - y), 1e-300), 1.0)
    column, row = world.cell_under(x + (to_x - x) * part, y + (to_y - y) * part)
    last_column, last_row = world.cell_under(to_x, to_y)
    is_last = column == last_column and row == last_row
    return is_last and _cell_cost(world, ground, column, row) == math.inf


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
    return is_point and step_cost(world, ground, node, target) < math.inf
