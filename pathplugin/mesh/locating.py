"""Where a point lies in a mesh, and the open points that are nearest to a blocked one."""

import math

import numpy as np

from pathplugin.jit import Span, Struct, kernel, routine, struct
from pathplugin.mesh.borders import enters_obstacle, girth_at
from pathplugin.mesh.records import (
    FIRST_LINK_END,
    MOST_TIES,
    NOWHERE,
    UNUSED,
    WALL,
    HalfEdge,
    Mesh,
    cross,
    foot,
    length,
    next_edge,
    previous_edge,
    triangle_of,
)
from pathplugin.mesh.walking import holds, sides
from pathplugin.runtime.memory import zeros

_TIE = 1 + 1e-12
_ENTRIES_PER_WORK, _LINE_WORK = 8, 6
LONGEST_MOVE = 16  # clearances that a blocked point is moved, so as to stay on its side of a wall
ASIDE = 64  # hairs that a spot keeps from a point where two obstacles touch


@kernel
def locate(mesh: Mesh, x: float, y: float) -> int:
    """The triangle round a point; `NOWHERE` if it is blocked or a vertex, and perhaps on a wall."""
    buckets = mesh.buckets
    index = buckets.first_at(x, y)
    while index:
        triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
        ab, bc, ca = sides(mesh, triangle, x, y)
        if min(ab, bc, ca) >= 0 and (ab > 0) + (bc > 0) + (ca > 0) > 1:
            return triangle
    return NOWHERE


@kernel
def _is_at_vertex(mesh: Mesh, triangle: int, x: float, y: float) -> bool:
    """There, a point may belong to both sides of two obstacles that touch."""
    a, b, c = mesh.corners_of(triangle)
    gaps = abs(a.x - x) + abs(a.y - y), abs(b.x - x) + abs(b.y - y), abs(c.x - x) + abs(c.y - y)
    return min(gaps) < mesh.hair / 2


@routine
def just_inside(mesh: Mesh, triangle: int, x: float, y: float) -> tuple[float, float]:
    """The point that is nearest to one on a triangle's sides, of those that are clear of them."""
    a, b, c = mesh.corners_of(triangle)
    ax, ay, bx, by, cx, cy = a.x - x, a.y - y, b.x - x, b.y - y, c.x - x, c.y - y
    bc, ca, ab = length(cx - bx, cy - by), length(ax - cx, ay - cy), length(bx - ax, by - ay)
    whole = bc + ca + ab
    mid_x, mid_y = (bc * ax + ca * bx + ab * cx) / whole, (bc * ay + ca * by + ab * cy) / whole
    inradius = max(cross(bx - ax, by - ay, cx - ax, cy - ay) / whole, 1e-300)
    part = min(mesh.hair / 64 / inradius, 1.0)  # by which it is shrunk round its incentre
    ax, bx, cx = ax + part * (mid_x - ax), bx + part * (mid_x - bx), cx + part * (mid_x - cx)
    ay, by, cy = ay + part * (mid_y - ay), by + part * (mid_y - by), cy + part * (mid_y - cy)
    best_x, best_y = mid_x, mid_y
    for dx, dy in (
        foot(0, 0, ax, ay, bx, by), foot(0, 0, bx, by, cx, cy), foot(0, 0, cx, cy, ax, ay)
    ):  # fmt: skip
        if length(dx, dy) < length(best_x, best_y):
            best_x, best_y = dx, dy
    return x + best_x, y + best_y


@struct
class Spot(Struct):
    """An open point. What it sees is worked out from its eye, which is never on a vertex."""

    x: float
    y: float
    eye_x: float
    eye_y: float
    edge: int  # of its triangle
    wall: int  # on which it lies


@struct
class Nearest(Struct):
    """A search for the open points nearest to some others, in squares that double in size."""

    spots: Span[Spot]
    count: int
    gap: float  # from a spot to its point; until there is one, the limit
    x: float
    y: float
    reach: float  # of the square; 0 when it is done
    row: int
    is_choosy: bool  # it takes only the components that have its stamp
    is_walked: bool  # it takes only spots to which the line enters no obstacle
    may_relent: bool  # if there is none of those, it takes any
    stamps: Span[int]
    stamp: int
    work: int

    def __init__(self) -> None:
        self.spots, self.stamps = Spot.zeros(MOST_TIES), np.empty(0, np.int64)

    def fit(self, mesh: Mesh) -> None:
        if len(self.stamps) < len(mesh.corners):
            self.stamps = zeros(len(mesh.corners), np.int64)

    @kernel
    def clear(self, limit: float, is_choosy: bool, is_walked: bool) -> None:
        self.count, self.gap, self.reach = 0, limit, 0.0
        self.is_choosy, self.is_walked, self.may_relent = is_choosy, is_walked, False

    @kernel
    def accepts(self, mesh: Mesh, triangle: int) -> bool:
        return not self.is_choosy or self.has_chosen(mesh, triangle)

    @kernel
    def has_chosen(self, mesh: Mesh, triangle: int) -> bool:
        return self.stamps[mesh.components[triangle]] == self.stamp

    @routine
    def choose_reachable(self, mesh: Mesh, spots: Span[Spot], count: int) -> None:
        """Stamp the components of some spots, and those that links lead to from there."""
        self.stamp += 1
        for index in range(count):
            component = mesh.components[triangle_of(spots[index].edge)]
            self.stamps[max(component, 0)] = self.stamp
        is_growing = True
        while is_growing:
            is_growing, self.work = False, self.work + len(mesh.link_ends) // _ENTRIES_PER_WORK
            for end in range(len(mesh.link_ends)):
                here = mesh.corners[FIRST_LINK_END + end].edge
                there = mesh.corners[FIRST_LINK_END + (end ^ 1)].edge
                if here != UNUSED and there != UNUSED and mesh.link_ends[end].cost < math.inf:
                    near, far = (
                        mesh.components[triangle_of(here)],
                        mesh.components[triangle_of(there)],
                    )
                    if self.stamps[near] == self.stamp != self.stamps[far]:
                        self.stamps[far], is_growing = self.stamp, True

    @routine
    def begin(self, mesh: Mesh, x: float, y: float) -> None:
        """Take another point. Spots that are nearer to an earlier one stay."""
        triangle = locate(mesh, x, y)
        self.x, self.y, self.reach = x, y, 0.0
        is_inside = triangle != NOWHERE and not _is_at_vertex(mesh, triangle, x, y)
        if is_inside and self.accepts(mesh, triangle):
            spot = self.spots[0]
            spot.x, spot.y, spot.eye_x, spot.eye_y = x, y, x, y
            spot.edge, spot.wall = 3 * triangle, NOWHERE
            self.count, self.gap = 1, 0.0
        else:
            self.reach = min(mesh.buckets.side / 2, self.gap * _TIE + mesh.hair)
            self.row = mesh.buckets.row(y - self.reach)

    @routine
    def begin_way_out(self, mesh: Mesh, x: float, y: float, limit: float, is_solid: bool) -> None:
        """For an agent that has to get there. One that `is_solid` enters no further obstacle.

        Without a limit, it does that all the same where others enclose the one that it is in.
        """
        self.clear(limit, False, is_solid)
        self.begin(mesh, x, y)
        if self.reach > 0 and is_solid and limit == math.inf:
            girth, self.work = girth_at(mesh.borders, x, y, mesh.hair), self.work + 2 * _LINE_WORK
            if girth > 0:
                self.gap, self.may_relent = girth + LONGEST_MOVE * mesh.margin, True

    @routine
    def carry_on(self, mesh: Mesh, budget: int) -> bool:
        """Returns whether it is done, or else has taken `work` to the budget."""
        buckets, x, y = mesh.buckets, self.x, self.y
        while self.reach > 0:
            first, last = buckets.column(x - self.reach), buckets.column(x + self.reach)
            self._scan(mesh, self.row * buckets.columns + first, last - first + 1)
            self.row += 1
            if self.row > buckets.row(y + self.reach):
                rows = self.row - buckets.row(y - self.reach)
                is_all = last - first + 1 == buckets.columns and rows == buckets.rows
                enough = self.gap * _TIE + mesh.hair
                self.reach = 0.0 if is_all or enough <= self.reach else min(2 * self.reach, enough)
                self.row = buckets.row(y - self.reach)
            if self.reach == 0 and self.count == 0 and self.may_relent:
                self.clear(math.inf, False, False)
                self.begin(mesh, x, y)
            if self.work >= budget:
                break
        return self.reach == 0

    @kernel
    def find(self, mesh: Mesh, x: float, y: float, limit: float, is_choosy: bool) -> bool:
        """All in one. Returns whether there is a spot within the limit."""
        self.clear(limit, is_choosy, False)
        return self.seek(mesh, x, y)

    @kernel
    def step_out(self, mesh: Mesh, x: float, y: float, limit: float, is_solid: bool) -> bool:
        """The same for `begin_way_out`."""
        self.begin_way_out(mesh, x, y, limit, is_solid)
        return self._finish(mesh)

    @kernel
    def seek(self, mesh: Mesh, x: float, y: float) -> bool:
        self.begin(mesh, x, y)
        return self._finish(mesh)

    @kernel
    def _finish(self, mesh: Mesh) -> bool:
        if self.reach > 0:
            self.carry_on(mesh, 1 << 62)
        return self.count > 0

    @kernel
    def _scan(self, mesh: Mesh, first: int, count: int) -> None:
        buckets, looked = mesh.buckets, count
        for bucket in range(first, first + count):
            index = buckets.first[bucket]
            while index:
                triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
                looked += 1
                for edge in range(3 * triangle, 3 * triangle + 3 * self.accepts(mesh, triangle)):
                    if mesh.edges[edge].twin == WALL:
                        self._offer(mesh, edge)
                        looked += 1
        self.work += 1 + looked // _ENTRIES_PER_WORK

    @kernel
    def _offer(self, mesh: Mesh, edge: int) -> None:
        a, b = mesh.edges[edge], mesh.edges[next_edge(edge)]
        x, y = foot(self.x, self.y, a.x, a.y, b.x, b.y)
        gap = length(x - self.x, y - self.y)
        if gap > self.gap * _TIE + mesh.hair or (x == b.x and y == b.y):  # the next wall has that
            return
        if self.is_walked and gap > mesh.hair:
            self.work += _LINE_WORK
            if enters_obstacle(mesh.borders, self.x, self.y, x, y, mesh.hair):
                return
        if gap > mesh.hair:
            x, y = _clear_of_contact(mesh, a, b, x, y)
            x, y = _clear_of_contact(mesh, b, a, x, y)
        if gap * _TIE + mesh.hair < self.gap:
            self.count = 0
        self.gap = min(self.gap, gap)
        for index in range(self.count):
            known = self.spots[index]
            if known.wall == edge and abs(known.x - x) + abs(known.y - y) <= 2 * mesh.hair:
                return
        if self.count < MOST_TIES:
            spot, self.count = self.spots[self.count], self.count + 1
            spot.x, spot.y = (self.x, self.y) if gap <= mesh.hair / 2 else (x, y)
            spot.wall = edge
            _place_eye(mesh, spot, x, y)


@routine
def _clear_of_contact(
    mesh: Mesh, end: HalfEdge, other: HalfEdge, x: float, y: float
) -> tuple[float, float]:
    """Move a point along a wall, off an end where two obstacles touch.

    From there, the next search could set out on the far side of them.
    """
    buckets, hair, walls = mesh.buckets, mesh.hair, 0
    index = buckets.first_at(x, y) if abs(end.x - x) + abs(end.y - y) < ASIDE * hair else 0
    while index:
        triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
        for edge in mesh.corners_of(triangle):
            walls += edge.twin == WALL and abs(edge.x - end.x) + abs(edge.y - end.y) < 4 * hair
    if walls < 2:
        return x, y
    part = min(ASIDE * hair / length(other.x - end.x, other.y - end.y), 0.5)
    return end.x + (other.x - end.x) * part, end.y + (other.y - end.y) * part


@routine
def _place_eye(mesh: Mesh, spot: Spot, x: float, y: float) -> None:
    """The tip of a sliver has no room for it, so it may go in a triangle beside its wall's."""
    moved = math.inf
    for round_start in (True, False):
        edge = spot.wall
        while edge != WALL and moved > mesh.hair:
            if edge != spot.wall and not holds(mesh, triangle_of(edge), x, y):
                break
            eye_x, eye_y = just_inside(mesh, triangle_of(edge), x, y)
            if length(eye_x - x, eye_y - y) < moved:
                spot.eye_x, spot.eye_y, spot.edge = eye_x, eye_y, edge
                moved = length(eye_x - x, eye_y - y)
            edge = mesh.edges[previous_edge(edge) if round_start else next_edge(edge)].twin
