"""Rays between any two points of the game, on the grid or off it. Their time runs from 0 to 1."""

import math
from typing import NamedTuple

from pathplugin.jit import kernel, routine
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.lines import line_between
from pathplugin.topology.sight import NOTHING, dot, first_obstacle, off_centre
from pathplugin.topology.tiling import Line

TOO_LONG = -2  # as a node
FARTHEST = 1e7  # cells
_HAIR = 1e-9  # of a cell


class Impact(NamedTuple):
    """Where a ray meets an obstacle."""

    node: int
    x: float
    y: float
    normal_x: float
    normal_y: float


@routine
def cast(world: Lattice, x: float, y: float, to_x: float, to_y: float) -> Impact:
    """The first obstacle between two points. There is none outside the grid."""
    (first_x, first_y), (last_x, last_y) = world.position_at(x, y), world.position_at(to_x, to_y)
    whole, away = abs(last_x - first_x) + abs(last_y - first_y), abs(first_x) + abs(first_y)
    wraps = world.sides.wraps_x | world.sides.wraps_y
    if not (away <= FARTHEST and whole <= (FARTHEST if wraps else 1e300)):
        return Impact(TOO_LONG, math.nan, math.nan, math.nan, math.nan)
    # Rounding would swamp the part that matters of a very long one.
    cells = max(whole if wraps else min(whole, 4 * (away + world.width + world.height)), _HAIR)
    dx, dy = (to_x - x) * min(cells / whole, 1.0), (to_y - y) * min(cells / whole, 1.0)
    # A ray that starts on a wall's face, as after a bounce, is in the cell that it heads into.
    ray, hair = Line(x, y, dx, dy), max(_HAIR / cells, 1e-15)
    time = min(hair, 1.0)
    while time <= 1:
        begin, end = time, 1.0
        node, line = _part_of(world, ray, begin, end)
        if node < 0:
            begin = _enter(world, ray, time, cells)
            if begin > 1:
                break
            end = 1.0 if _is_on_grid(world, ray, 1.0) else _last_on_grid(world, ray, begin)
            node, line = _part_of(world, ray, begin, end)
        if world.costs[node] == math.inf:
            return _impact_on_entry(world, ray, node, line, begin if begin > hair else 0.0)
        obstacle = first_obstacle(world, node, _snapped(world, node, line), NOTHING)
        time = begin + (end - begin) * obstacle.time
        if obstacle.node != NOTHING:
            return _impact(world, ray, obstacle.node, time, obstacle.direction)
        time += 4 * hair
    return Impact(NOTHING, math.nan, math.nan, math.nan, math.nan)


@kernel
def _part_of(world: Lattice, ray: Line, begin: float, end: float) -> tuple[int, Line]:
    x, y, dx, dy = ray
    return line_between(world, x + dx * begin, y + dy * begin, x + dx * end, y + dy * end)


@kernel
def _snapped(world: Lattice, node: int, line: Line) -> Line:
    """Between two centres it is made exact, so that it touches the corners that sight does."""
    x, y, _ = world.position(node)
    dx, dy = math.floor(2 * line.dx + 0.5) / 2, math.floor(line.dy + 0.5) + 0.0
    error = abs(line.x - x) + abs(line.y - y) + abs(line.dx - dx) + abs(line.dy - dy)
    is_centre = (2 * dx + dy * world.INTERLOCK) % 2 == 0  # every other line of hexagons is shifted
    return Line(x, y, dx, dy) if error < 16 * _HAIR and is_centre else line


@kernel
def _cell_at(world: Lattice, ray: Line, time: float) -> tuple[int, int]:
    return world.cell_under(ray.x + ray.dx * time, ray.y + ray.dy * time)


@kernel
def _is_on_grid(world: Lattice, ray: Line, time: float) -> bool:
    column, row = _cell_at(world, ray, time)
    return world.index_of(column, row) >= 0


@routine
def _enter(world: Lattice, ray: Line, time: float, cells: float) -> float:
    """The first time, from this one on, at which a ray of so many cells is on the grid."""
    while time <= 1 and not _is_on_grid(world, ray, time):
        column, row = cell = _cell_at(world, ray, time)
        across = 0 if world.sides.wraps_x else max(-column, column - world.width)
        row -= world.first_row_near(row)
        gap = max(across, 0 if world.sides.wraps_y else max(-row, row - world.placement.rows))
        early, time = time, time + max(max(gap / 2, 2.0) / cells, 1e-15)
        while gap <= 4 and early < (early + time) / 2 < time:  # find the very next cell
            middle = (early + time) / 2
            is_same = _cell_at(world, ray, middle) == cell
            early, time = (middle, time) if is_same else (early, middle)
    return time


@routine
def _last_on_grid(world: Lattice, ray: Line, time: float) -> float:
    late = 1.0
    for _ in range(60):
        middle = (time + late) / 2
        time, late = (middle, late) if _is_on_grid(world, ray, middle) else (time, middle)
    return time


@routine
def _impact_on_entry(world: Lattice, ray: Line, node: int, line: Line, time: float) -> Impact:
    """On the face of a cell that a line starts on. From within the cell, it faces the ray."""
    x, y = off_centre(world, node, line, 0.0)
    for index in range(world.DIRECTIONS):
        dx, dy = world.heading(index)
        apart = dot(world, dx, dy, dx, dy)
        is_touched = -dot(world, x, y, dx, dy) >= apart / 2 - 8 * _HAIR
        is_side = world.SIDE_DIRECTIONS >> index & 1
        if is_touched and is_side and dot(world, line.dx, line.dy, dx, dy) > 0:
            return _impact(world, ray, node, time, index)
    length = max(math.hypot(ray.dx, ray.dy), 1e-300)
    return Impact(node, ray.x, ray.y, -ray.dx / length, -ray.dy / length)


@routine
def _impact(world: Lattice, ray: Line, node: int, time: float, direction: int) -> Impact:
    """Cells may be stretched, so the normal is a gradient: of the progress in that direction."""
    (dx, dy), ((right_x, right_y), (up_x, up_y)) = world.heading(direction), axes_of(world)
    normal_x, normal_y = -dot(world, right_x, right_y, dx, dy), -dot(world, up_x, up_y, dx, dy)
    length = math.sqrt(normal_x * normal_x + normal_y * normal_y)
    x, y = ray.x + ray.dx * time, ray.y + ray.dy * time
    # The walk kept a hair inside its cells, so the point is put back on the wall's face.
    here_x, here_y = world.position_at(x, y)
    off_x, off_y = off_centre(world, node, Line(here_x, here_y, 0.0, 0.0), 0.0)
    depth = dot(world, off_x + dx / 2, off_y + dy / 2, dx, dy)
    if abs(depth) < 16 * _HAIR:
        x, y = x + normal_x * depth / length**2, y + normal_y * depth / length**2
    return Impact(node, x, y, normal_x / length + 0.0, normal_y / length + 0.0)


@routine
def axes_of(world: Lattice) -> tuple[tuple[float, float], tuple[float, float]]:
    """The changes of position for one unit along each of the game's axes."""
    (x, y), placement = world.centre_of(0), world.placement
    wide, tall = placement.pitch_x / 4, placement.pitch_y / 4  # so as to stay within the cell
    here, right = world.position_at(x, y), world.position_at(x + wide, y)
    up = world.position_at(x, y + tall)
    along_x = (right[0] - here[0]) / wide, (right[1] - here[1]) / wide
    return along_x, ((up[0] - here[0]) / tall, (up[1] - here[1]) / tall)
