"""Following a straight line through a mesh. It may graze walls, but not pass where two touch."""

import math

from pathplugin.jit import Span, kernel, routine
from pathplugin.mesh.locating import Nearest, holds
from pathplugin.mesh.records import (
    FIRST_LINK_END,
    NOWHERE,
    UNUSED,
    WALL,
    Mesh,
    cross,
    length,
    next_edge,
    triangle_of,
)

ARRIVED = math.inf  # as how far a line gets
_ROUNDING = 1 + 1e-9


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
def price_leg(
    mesh: Mesh, nearest: Nearest, path: Span[float], leg: int, is_first: bool, edge: int
) -> tuple[float, bool, int]:
    """What a leg of a path costs now, which may be infinite, and whether it takes a link.

    Also returns the `edge` with which to price the next, so that no path bends through a point
    where two obstacles touch.
    """
    x, y, to_x, to_y = path[2 * leg], path[2 * leg + 1], path[2 * leg + 2], path[2 * leg + 3]
    reached, edge = (
        cast(mesh, x, y, to_x, to_y) if edge == NOWHERE else walk(mesh, edge, x, y, to_x, to_y)
    )
    cost, link_cost = length(to_x - x, to_y - y), _link_cost(mesh, x, y, to_x, to_y)
    if reached < ARRIVED:
        is_way_out = (
            is_first
            and cast(mesh, to_x, to_y, to_x, to_y)[0] == ARRIVED
            and nearest.find(mesh, x, y, cost * _ROUNDING, False)
            and cost <= nearest.gap * _ROUNDING + 4 * mesh.hair
        )
        cost, edge = cost if is_way_out else math.inf, NOWHERE
    return (link_cost, True, NOWHERE) if link_cost < cost else (cost, False, edge)


@kernel
def _link_cost(mesh: Mesh, x: float, y: float, to_x: float, to_y: float) -> float:
    cost = math.inf
    for end in range(len(mesh.link_ends)):
        here, there = mesh.corners[FIRST_LINK_END + end], mesh.corners[FIRST_LINK_END + (end ^ 1)]
        a, b = mesh.link_ends[end], mesh.link_ends[end ^ 1]
        off = abs(a.open_x - x) + abs(a.open_y - y) + abs(b.open_x - to_x) + abs(b.open_y - to_y)
        if off <= 4 * mesh.hair and here.edge != UNUSED and there.edge != UNUSED:
            cost = min(cost, a.cost)
    return cost
