"""Following a straight line through a mesh. It may graze walls, but not pass where two touch."""

import math

from pathplugin.jit import kernel, routine
from pathplugin.mesh.borders import is_buried
from pathplugin.mesh.records import (
    NOWHERE,
    WALL,
    Mesh,
    cross,
    length,
    next_edge,
    triangle_of,
)

ARRIVED = math.inf  # as how far a line gets


@kernel
def sides(mesh: Mesh, triangle: int, x: float, y: float) -> tuple[float, float, float]:
    """How far a point is inside each side, times its length. A twin gives exactly the opposite."""
    a, b, c = mesh.corners_of(triangle)
    ax, ay, bx, by, cx, cy = a.x - x, a.y - y, b.x - x, b.y - y, c.x - x, c.y - y
    return cross(ax, ay, bx, by), cross(bx, by, cx, cy), cross(cx, cy, ax, ay)


@kernel
def holds(mesh: Mesh, triangle: int, x: float, y: float) -> bool:
    """Whether a point lies in a triangle, to within a hair."""
    a, b, c = mesh.corners_of(triangle)
    ab, bc, ca = sides(mesh, triangle, x, y)
    hair = mesh.hair
    ab += hair * (abs(b.x - a.x) + abs(b.y - a.y))
    bc += hair * (abs(c.x - b.x) + abs(c.y - b.y))
    ca += hair * (abs(a.x - c.x) + abs(a.y - c.y))
    return (
        min(ab, bc, ca) >= 0
        and min(a.x, b.x, c.x) - hair <= x <= max(a.x, b.x, c.x) + hair
        and min(a.y, b.y, c.y) - hair <= y <= max(a.y, b.y, c.y) + hair
    )


@routine
def walk(mesh: Mesh, first: int, x: float, y: float, to_x: float, to_y: float) -> tuple[float, int]:
    """From a point in the triangle of the half-edge `first`.

    Returns `ARRIVED` and an edge of the last triangle, or else how far it gets and the wall there.
    It tours the triangles that lie within a hair of the line, as one keeps a hand on a maze's wall,
    so that it needs no special case for a vertex that the line meets.
    """
    if holds(mesh, triangle_of(first), to_x, to_y):
        return ARRIVED, first
    whole, hair = length(to_x - x, to_y - y), 2 * mesh.hair  # more than `holds` allows
    dx, dy = (to_x - x) / whole, (to_y - y) / whole
    edge, farthest, wall = first, -math.inf, NOWHERE
    while True:
        a, b = mesh.edges[edge], mesh.edges[next_edge(edge)]
        side_a, side_b = cross(dx, dy, a.x - x, a.y - y), cross(dx, dy, b.x - x, b.y - y)
        if min(side_a, side_b) <= hair and max(side_a, side_b) >= -hair:
            along_a, along_b = dx * (a.x - x) + dy * (a.y - y), dx * (b.x - x) + dy * (b.y - y)
            is_ahead = side_a < side_b
            near, middle, far = (
                _meeting(side_a, along_a, side_b, along_b, hair)
                if is_ahead
                else _meeting(side_b, along_b, side_a, along_a, hair)
            )
            if far >= -hair and near <= whole + hair:
                if a.twin != WALL:
                    edge = a.twin
                    if holds(mesh, triangle_of(edge), to_x, to_y):
                        return ARRIVED, edge
                elif is_ahead and middle > farthest:
                    farthest, wall = middle, edge
                    if side_a < -hair and side_b > hair and near > hair and far < whole - hair:
                        break
        edge = next_edge(edge)
        if edge == first:
            break
    return max(min(farthest, whole), 0.0), wall


@kernel
def _meeting(
    side_a: float, along_a: float, side_b: float, along_b: float, hair: float
) -> tuple[float, float, float]:
    """How far along the line an edge comes within a hair of it, crosses it, and leaves it."""
    per_side, run = 1 / max(side_b - side_a, 1e-300), along_b - along_a
    one = along_a + run * max(min((-hair - side_a) * per_side, 1.0), 0.0)
    other = along_a + run * max(min((hair - side_a) * per_side, 1.0), 0.0)
    return min(one, other), along_a + run * max(min(-side_a * per_side, 1.0), 0.0), max(one, other)


@routine
def cast(mesh: Mesh, x: float, y: float, to_x: float, to_y: float) -> tuple[float, int]:
    """The same from any point. From a blocked one, it gets less than nowhere."""
    buckets, farthest, last = mesh.buckets, -1.0, NOWHERE
    index = buckets.first_at(x, y)
    while index and farthest < ARRIVED:
        triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
        if holds(mesh, triangle, x, y):
            reached, edge = walk(mesh, 3 * triangle, x, y, to_x, to_y)
            if reached > farthest:
                farthest, last = reached, edge
    return farthest, last


@routine
def is_in_clearance(mesh: Mesh, x: float, y: float) -> bool:
    """Whether a point is blocked, but by no obstacle itself."""
    if not mesh.is_inset() or cast(mesh, x, y, x, y)[0] == ARRIVED:
        return False
    return not is_buried(mesh.borders, x, y, mesh.hair)
