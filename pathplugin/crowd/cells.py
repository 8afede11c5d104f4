"""The cells round a point of a grid, and the closed edges between them."""

import math

from pathplugin.jit import kernel, routine
from pathplugin.topology.lattice import EVERY_MOVE, Lattice
from pathplugin.topology.placement import clamped_floor
from pathplugin.topology.sides import NO_FENCE, fence_in


@kernel
def cells_round(world: Lattice, x: float, y: float, reach: float) -> tuple[int, int, int, int]:
    """The first and last column and row within reach, or one beyond the border, or a whole lap."""
    if world.is_flat():
        left, one = world.cell_under(x - reach, y - reach)
        right, other = world.cell_under(x + reach, y + reach)
        spare = world.INTERLOCK
        left, right = max(left - spare, -1), min(right + spare, world.width)
        top, bottom = min(one, other) - spare, max(one, other) + spare
        return left, right, max(top, -1), min(bottom, world.height)
    (column, row), place, sides = world.cell_under(x, y), world.placement, world.sides
    first = world.first_row_near(row + 0.0)
    across = clamped_floor(reach / place.pitch_x) + 1 + world.INTERLOCK
    down = clamped_floor(reach / place.pitch_y) + 1 + world.INTERLOCK
    left, right = _span(column, across, world.width, sides.wraps_x)
    top, bottom = _span(row - first, down, place.rows, sides.wraps_y)
    return left, right, first + top, first + bottom


@kernel
def _span(middle: int, half: int, count: int, wraps: bool) -> tuple[int, int]:
    if wraps:
        return middle - min(half, count // 2 + 1), middle + min(half, count // 2 + 1)
    return max(middle - half, -1), min(middle + half, count)


@kernel
def nearest_node(world: Lattice, column: int, row: int) -> int:
    """For a cell that may lie outside the grid."""
    first, sides = world.first_row_near(row + 0.0), world.sides
    column = column if sides.wraps_x else max(min(column, world.width - 1), 0)
    row = row if sides.wraps_y else max(min(row, first + world.placement.rows - 1), first)
    return max(world.index_of(column, row), 0)


@routine
def nearest_edge(
    world: Lattice, x: float, y: float, reach: float, fence: int
) -> tuple[float, float, float]:
    """The distance to the nearest edge with a kind of fence, and that point; `reach` if none."""
    left, right, top, bottom = cells_round(world, x, y, reach)
    least, edge_x, edge_y = reach * reach, math.inf, math.inf
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            cell = world.index_of(column, row)
            closed = world.sides.closed[cell] if cell >= 0 else 0
            for side in range(world.DIRECTIONS if closed else 0):
                either_way = fence_in(closed, side) | fence_in(closed >> 8 & EVERY_MOVE, side)
                if either_way == fence:  # from one of its two cells, this finds the very nearest
                    step = world.direction(cell, side)
                    near_x, near_y = world.nearest_in_cell(column, row, x, y)
                    beyond = column + step.dx, row + step.dy
                    near_x, near_y = world.nearest_in_cell(beyond[0], beyond[1], near_x, near_y)
                    squared = (near_x - x) ** 2 + (near_y - y) ** 2
                    if squared < least:
                        least, edge_x, edge_y = squared, near_x, near_y
    return math.sqrt(least), edge_x, edge_y


@routine
def fence_between(world: Lattice, node: int, target: int) -> int:
    """What lies across the step between two neighbours."""
    found = NO_FENCE
    for index in range(world.DIRECTIONS if len(world.sides.closed) else 0):
        found |= world.fence(node, index) if world.neighbour(node, index) == target else NO_FENCE
    return found
