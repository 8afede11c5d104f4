"""Points and straight lines on a grid of any shape."""

import math

from pathplugin.jit import Span, entry, kernel, routine
from pathplugin.topology.base import EUCLIDEAN, extra_cost
from pathplugin.topology.lattice import SNUG, Lattice
from pathplugin.topology.tiling import Line


@routine
def line_cost(world: Lattice, node: int, line: Line) -> float:
    """A line priced by its length in each cell; infinite if it so much as touches a wall."""
    crossing, total = world.start_line(node, line), 0.0
    while total < math.inf:
        cost, entered = world.costs[crossing.node], crossing.time
        if world.overlay.is_on:  # an agent may step off an avoided cell
            is_avoided = crossing.node != node and world.overlay.avoids(crossing.node)
            cost += math.inf if is_avoided else extra_cost(world, crossing.node)
        crossing = world.next_crossing(crossing, line)
        if crossing.time >= 1:
            total += (1 - entered) * cost
            return total * world.measure(EUCLIDEAN, line.dx, line.dy, 0.0)
        total += (crossing.time - entered) * cost if crossing.is_clear else math.inf
    return math.inf


@routine
def line_between(world: Lattice, x: float, y: float, to_x: float, to_y: float) -> tuple[int, Line]:
    """A line in the game's coordinates, and its first node: -1 if an end is outside the grid.

    Either end may lie beyond a seam.
    """
    (node, x, y), (last, to_x, to_y) = _well_inside(world, x, y), _well_inside(world, to_x, to_y)
    centre_x, centre_y, floor = world.position(max(node, 0))
    from_x, from_y = world.image_near(x, y, centre_x, centre_y)
    is_inside = last >= 0 and world.position(last)[2] == floor
    return node if is_inside else -1, Line(from_x, from_y, to_x - x, to_y - y)


@kernel
def _well_inside(world: Lattice, x: float, y: float) -> tuple[int, float, float]:
    """A point's node and position, a hair off the cell's edge, lest rounding leave the grid."""
    (column, row), (x, y) = world.cell_under(x, y), world.position_at(x, y)
    node = world.index_of(column, row)
    if node < 0:
        return -1, x, y
    centre_x, centre_y, _ = world.position(node)
    centre_x, centre_y = world.image_near(centre_x, centre_y, x, y)
    return node, centre_x + (x - centre_x) * SNUG, centre_y + (y - centre_y) * SNUG


@entry
def find_centre(world: Lattice, node: int) -> tuple[float, float]:
    return world.centre_of(node)


@entry
def find_cell(world: Lattice, x: float, y: float) -> tuple[int, int]:
    return _wrapped_cell_under(world, x, y)


@entry
def find_cells(world: Lattice, points: Span[float], cells: Span[int]) -> None:
    for index in range(0, len(points), 2):
        x, y = points[index], points[index + 1]
        cells[index], cells[index + 1] = _wrapped_cell_under(world, x, y)


@kernel
def _wrapped_cell_under(world: Lattice, x: float, y: float) -> tuple[int, int]:
    column, row = world.cell_under(x, y)
    return (
        column % world.width if world.sides.wraps_x else column,
        world.place_of(world.index_of(0, row))[1] if world.sides.wraps_y else row,
    )
