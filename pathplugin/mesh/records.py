"""The triangles of open ground, as kernels see them.

Triangle `t` has the half-edges `3t` to `3t + 2`, which run anticlockwise (with y up), so that open
ground is on their left. Every vertex lies on a wall. The triangles round it, from one wall to the
next, are its *fan*. Where two obstacles touch, a point has two fans, and nothing leads between
them. A fan of at least 180° is a *corner*.

Nodes are numbered: the places where a search may start, its goal, the ends of links in pairs, and
then the corners. Distances of less than a `hair` are taken to be rounding.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, Struct, kernel, nan_free_kernel, struct
from pathplugin.runtime.memory import zeros

WALL = NO_CORNER = UNUSED = NOWHERE = -1
MOST_TIES = 64  # places that are equally near to a blocked point
GOAL, FIRST_LINK_END = MOST_TIES, MOST_TIES + 2

Points = NDArray[np.float64]
Bounds = tuple[float, float, float, float]  # the least x and y, and the greatest
EVERYWHERE = -math.inf, -math.inf, math.inf, math.inf


@struct
class Extent(Struct):
    left: float
    bottom: float
    right: float
    top: float

    @nan_free_kernel
    def enclose(self, x: float, y: float) -> None:
        self.left, self.bottom = min(self.left, x), min(self.bottom, y)
        self.right, self.top = max(self.right, x), max(self.top, y)


@struct
class HalfEdge(Struct):
    x: float  # where it begins
    y: float
    twin: Int32  # the same edge in the next triangle, or `WALL`
    corner: Int32  # at which it begins, or `NO_CORNER`


@struct
class Corner(Struct):
    """Or the end of a link, whose walls have no length."""

    x: float
    y: float
    right_x: float  # the wall from which its fan opens anticlockwise
    right_y: float
    left_x: float
    left_y: float
    edge: int  # the half-edge along its right wall, or one round a link's end; or `UNUSED`


@struct
class LinkEnd(Struct):
    x: float  # as the game gave it
    y: float
    open_x: float  # the open point that is nearest to that
    open_y: float
    cost: float  # of going to the other end; in a mesh, from one open point to the other
    next: int  # the next node in the same triangle, or 0


@struct
class Side(Struct):
    """Of an obstacle, which lies on its left."""

    left: float  # a box: see `borders.py`
    bottom: float
    right: float
    top: float
    x: float
    y: float
    to_x: float
    to_y: float
    girth: int  # the obstacle's diameter in hairs, or 0 for a thin wall
    owner: int  # the obstacle's handle
    removed_at: int


@struct
class Borders(Struct):
    sides: Span[Side]  # from 1 on
    version: int
    outside: int  # the girth of all that surrounds the outline
    top: float  # no side lies above it


@struct
class Pool(Struct):
    """Numbers that are not in use."""

    spare: Span[Int32]  # those that have been put back
    stacked: int
    fresh: int  # the first that has never been taken
    count: int

    def __init__(self, first: int, last: int) -> None:
        self.spare, self.fresh, self.count = zeros(last - first, np.int32), first, last - first

    @kernel
    def take(self) -> int:
        self.count -= 1
        if self.stacked == 0:
            self.fresh += 1
            return self.fresh - 1
        self.stacked -= 1
        return self.spare[self.stacked]

    @kernel
    def put(self, number: int) -> None:
        self.spare[self.stacked] = number
        self.stacked, self.count = self.stacked + 1, self.count + 1


@struct
class Entry(Struct):
    triangle: Int32
    next: Int32


@struct
class Buckets(Struct):
    """A grid of squares, each with a chain of the triangles that touch it. Entry 0 ends one."""

    x: float
    y: float
    side: float
    per_unit: float
    columns: int
    rows: int
    first: Span[Int32]
    entries: Span[Entry]
    unused: Pool

    @kernel
    def column(self, x: float) -> int:
        return int(max(min((x - self.x) * self.per_unit, self.columns - 1.0), 0.0))

    @kernel
    def row(self, y: float) -> int:
        return int(max(min((y - self.y) * self.per_unit, self.rows - 1.0), 0.0))

    @kernel
    def first_at(self, x: float, y: float) -> int:
        return self.first[self.row(y) * self.columns + self.column(x)]


@struct
class Mesh(Struct):
    edges: Span[HalfEdge]
    components: Span[Int32]  # each triangle's connected component, or `UNUSED`
    component_count: int
    joined_at: int  # the version of the last edit that may have joined components
    corners: Span[Corner]  # by node
    first_corner: int
    buckets: Buckets
    unused_triangles: Pool
    unused_corners: Pool
    link_ends: Span[LinkEnd]  # from `FIRST_LINK_END` on
    link_ends_in: Span[Int32]  # for each triangle, the first node that lies in it, or 0
    hair: float
    margin: float  # no point that only the clearance blocks is farther from open ground
    borders: Borders

    @kernel
    def is_inset(self) -> bool:
        return self.margin > self.hair

    @kernel
    def corners_of(self, triangle: int) -> tuple[HalfEdge, HalfEdge, HalfEdge]:
        return self.edges[3 * triangle], self.edges[3 * triangle + 1], self.edges[3 * triangle + 2]


@kernel
def next_edge(edge: int) -> int:
    return edge - 2 if _is_nth(edge, 2) else edge + 1


@kernel
def previous_edge(edge: int) -> int:
    return edge + 2 if _is_nth(edge, 0) else edge - 1


@kernel
def triangle_of(edge: int) -> int:
    return edge * 0x55555556 >> 32  # `edge // 3`, with no test of its sign


@kernel
def _is_nth(edge: int, place: int) -> bool:
    return edge - 3 * triangle_of(edge) == place


@kernel
def cross(ax: float, ay: float, bx: float, by: float) -> float:
    """Positive if b points to the left of a."""
    return ax * by - ay * bx


@kernel
def length(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@kernel
def foot(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    """The point from a to b that is nearest to (x, y)."""
    dx, dy = bx - ax, by - ay
    along, whole = (x - ax) * dx + (y - ay) * dy, dx * dx + dy * dy
    if along <= 0:
        return ax, ay
    return (bx, by) if along >= whole else (ax + dx * along / whole, ay + dy * along / whole)


@kernel
def gap_to(x: float, y: float, ax: float, ay: float, bx: float, by: float) -> float:
    foot_x, foot_y = foot(x, y, ax, ay, bx, by)
    return length(foot_x - x, foot_y - y)
