"""What a straight line runs into: blocked cells, and edges that are closed both ways.

It follows the one line walk, and looks closer only where that reports something in the way.
"""

from typing import NamedTuple

from pathplugin.jit import kernel, routine, variant_of
from pathplugin.topology.base import EUCLIDEAN, Topology, is_open
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.sides import WALL
from pathplugin.topology.tiling import Crossing, Line

NOTHING = -1
NEEDS_CELLS = "needs a grid: a graph says nothing of what lies off its edges"
_TOUCHING = 1e-12


class Obstacle(NamedTuple):
    node: int  # the blocked cell, or the one behind a thin wall; or `NOTHING`
    time: float  # at which the line meets it, or else ends or leaves the grid
    direction: int  # in which it lies from the cell before


@routine
def sees(world: Topology, node: int, target: int) -> bool:
    """Whether the line between two centres touches no obstacle, bar the cells at its ends."""
    return True


@variant_of(sees)
def _sees_over_cells(world: Lattice, node: int, target: int) -> bool:
    if world.position(node)[2] != world.position(target)[2]:  # another floor
        return False
    return first_obstacle(world, node, world.line_to(node, target), target).node == NOTHING


@routine
def first_obstacle(world: Lattice, node: int, line: Line, spared: int) -> Obstacle:
    """Neither the line's first cell, nor one that is `spared`, counts as blocked."""
    crossing = world.start_line(node, line)
    while True:
        if not world.overlay.is_on:
            crossing = world.skip_open(crossing, line)
        node, crossing = crossing.node, world.next_crossing(crossing, line)
        if crossing.time >= 1:
            return Obstacle(NOTHING, 1.0, 0)
        is_clear = crossing.is_clear and is_open(world, crossing.node)
        is_clear = is_clear and not world.overlay.is_stop(node)
        # Among hexagons, a line can run along an edge of the cell that it enters.
        if not is_clear or (world.INTERLOCK and world.closed_sides(crossing.node) != 0):
            hit, direction, onward = _look_closer(world, node, line, crossing, spared)
            if hit != NOTHING or onward == NOTHING:
                return Obstacle(hit, crossing.time, direction)
            crossing = Crossing(onward, crossing.time, True, crossing.across, crossing.down)


@routine
def _look_closer(
    world: Lattice, node: int, line: Line, crossing: Crossing, spared: int
) -> tuple[int, int, int]:
    """Where a line leaves a cell: what stops it and in which direction, and the cell to go on in.

    At a corner, a side stops it before the cell across the corner does.
    """
    x, y = off_centre(world, node, line, crossing.time)
    slack, touched = _TOUCHING * (1 + abs(line.dx) + abs(line.dy)), 0
    for index in range(world.DIRECTIONS):
        dx, dy = world.heading(index)
        touched |= (dot(world, x - dx / 2, y - dy / 2, dx, dy) >= -slack) << index
    hit, direction, onward = NOTHING, 0, NOTHING
    for index in range(world.DIRECTIONS):
        dx, dy = world.heading(index)
        is_ahead = touched >> index & 1 and dot(world, line.dx, line.dy, dx, dy) > slack
        other = world.neighbour(node, index) if is_ahead else NOTHING
        if other == NOTHING:
            continue
        is_blocked = other != spared and not is_open(world, other)
        comes_first = hit == NOTHING or world.SIDE_DIRECTIONS >> index & 1
        if comes_first and (is_blocked or _is_walled(world, node, index, touched)):
            hit, direction = other, index
        if onward == NOTHING or other == crossing.node:
            onward = other
    return hit, direction, onward


@kernel
def _is_walled(world: Lattice, node: int, index: int, touched: int) -> bool:
    if len(world.sides.closed) == 0:
        return False
    return world.fence(node, index) == WALL or world.meets_wall_beyond(node, index, touched)


@kernel
def off_centre(world: Lattice, node: int, line: Line, time: float) -> tuple[float, float]:
    """Where a line is at some time, from a node's centre."""
    (centre_x, centre_y, _), x, y = world.position(node), line.dx * time, line.dy * time
    centre_x, centre_y = world.image_near(centre_x, centre_y, line.x + x, line.y + y)
    return line.x - centre_x + x, line.y - centre_y + y


@kernel
def dot(world: Lattice, x: float, y: float, other_x: float, other_y: float) -> float:
    """Of two differences of positions, whose two axes may differ in their units."""
    return x * other_x + y * other_y * world.measure(EUCLIDEAN, 0.0, 1.0, 0.0) ** 2
