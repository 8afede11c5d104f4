"""Where a search may end, and the last leg that takes it there.

A goal point marks the corners that see it. If no goal can be reached, the nearest points that can
take their place. A range is entered straight towards its centre, or at a point where its rim meets
a wall, or, if the centre must be in sight, across the edge of a shadow.
"""

import math

from pathplugin.jit import Span, Struct, kernel, routine, struct
from pathplugin.mesh.bound import Bound
from pathplugin.mesh.locating import LONGEST_MOVE, Nearest, just_inside, locate
from pathplugin.mesh.records import (
    NOWHERE,
    WALL,
    Mesh,
    foot,
    length,
    next_edge,
    triangle_of,
)
from pathplugin.mesh.sheet import Goal, Goals
from pathplugin.mesh.sight import Eye, keep_tangents, look_from_point
from pathplugin.mesh.walking import ARRIVED, cast, is_in_clearance
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.search.answer import COMPLETE, GOAL_BLOCKED, UNREACHABLE

_TRYING_GOALS, _FALLING_BACK, _TRYING_SPOTS, _TRYING_RIM, READY = range(5)
_INSIDE = 1 - 1e-12
_LINE_WORK, _MARKED_PER_WORK = 4, 6


@struct
class Mark(Struct):
    stamp: int
    cost: float  # of the last leg, with its goal's extra cost
    x: float
    y: float


@struct
class Shadow(Struct):
    """Its edge."""

    x: float
    y: float
    to_x: float
    to_y: float


@struct
class Finish(Struct):
    """The best way to end so far: a leg from a node to a point."""

    cost: float
    node: int
    x: float
    y: float


@struct
class Targets(Struct):
    goals: Goals
    own: Goal
    starts: Nearest
    nearest: Nearest
    moved: Nearest  # one goal, out of the clearance
    eye: Eye
    bound: Bound
    finish: Finish
    marks: Span[Mark]  # by node
    stamp: int
    stage: int
    cursor: int
    shortfall: int
    is_range: bool
    is_straight: bool  # its finish cannot be bettered
    centre_x: float  # of a range, or the open point that stands in for that
    centre_y: float
    shadows: Span[Shadow]
    shadow_count: int
    work: int

    def __init__(self) -> None:
        self.starts, self.nearest, self.moved, self.eye = Nearest(), Nearest(), Nearest(), Eye()
        self.bound, self.finish, self.own, self.marks = Bound(), Finish(), Goal(), Mark.zeros(0)

    def fit(self, mesh: Mesh) -> None:
        self.nearest.fit(mesh)
        self.eye.fit(mesh)
        if len(self.marks) < len(mesh.corners):
            self.shadows = lazy_zeros(len(self.eye.seen), Shadow.zeros(0).dtype)
            self.marks = lazy_zeros(len(mesh.corners), Mark.zeros(0).dtype)

    @kernel
    def begin(self, mesh: Mesh) -> None:
        """The starts are known."""
        self.stamp, self.stage, self.cursor = self.stamp + 1, _TRYING_GOALS, 0
        self.shortfall, self.finish.cost = GOAL_BLOCKED, math.inf
        self.is_range = self.is_straight = False
        self.shadow_count = self.work = self.nearest.work = 0
        self.nearest.choose_reachable(mesh, self.starts.spots, self.starts.count)
        scope = self.eye.scope
        for index in range(self.starts.count):
            scope.take_in(scope.starts, triangle_of(self.starts.spots[index].edge))

    @kernel
    def count(self) -> int:
        return max(len(self.goals.points), 1)

    @kernel
    def goal(self, index: int) -> Goal:
        return self.goals.points[index] if len(self.goals.points) else self.own

    @routine
    def carry_on(self, mesh: Mesh, budget: int) -> int:
        """Go through its stages. Returns the work."""
        nearest = self.nearest
        while self.stage != READY and self.work + nearest.work < max(budget, 1):
            if self.stage == _TRYING_GOALS:
                self._try_goal(mesh)
            elif self.stage == _FALLING_BACK:
                self._fall_back(mesh, budget - self.work)
            elif self.stage == _TRYING_SPOTS:
                spot, self.cursor = nearest.spots[self.cursor], self.cursor + 1
                if self.cursor <= nearest.count:
                    self._allow_end(mesh, spot.x, spot.y, spot.eye_x, spot.eye_y, 0.0)
                self.stage = _TRYING_SPOTS if self.cursor < nearest.count else READY
            else:
                self._try_rim(mesh)
        work, self.work, nearest.work = self.work + nearest.work, 0, 0
        return work

    @kernel
    def _try_goal(self, mesh: Mesh) -> None:
        nearest, goal, self.cursor = self.nearest, self.goal(self.cursor), self.cursor + 1
        nearest.find(mesh, goal.x, goal.y, 0.0, False)
        self.work += 1
        for index in range(nearest.count):
            spot = nearest.spots[index]
            if nearest.has_chosen(mesh, triangle_of(spot.edge)) and self.goals.reach == 0:
                self.shortfall = COMPLETE
                self._allow_end(mesh, goal.x, goal.y, spot.eye_x, spot.eye_y, goal.extra_cost)
            elif self.shortfall != COMPLETE:
                self.shortfall = UNREACHABLE
        if self.cursor == self.count():
            self.stage, self.cursor = READY if self.shortfall == COMPLETE else _FALLING_BACK, 0
            nearest.clear(math.inf, True, False)

    @routine
    def _fall_back(self, mesh: Mesh, budget: int) -> None:
        nearest, goals = self.nearest, self.goals
        if nearest.reach == 0 and self.cursor < self.count():
            goal, is_circle = self.goal(self.cursor), goals.reach > 0 and not goals.in_sight
            nearest.is_walked = not is_circle and self._can_reach_side_of(mesh, goal)
            nearest.begin(mesh, goal.x, goal.y)
            self.cursor, self.work = self.cursor + 1, self.work + 1
        if nearest.carry_on(mesh, budget) and self.cursor == self.count():
            self.stage, self.cursor = _TRYING_SPOTS, 0
            if goals.reach > 0 and nearest.count:
                self._open_range(mesh)

    @routine
    def _can_reach_side_of(self, mesh: Mesh, goal: Goal) -> bool:
        """Whether only the clearance blocks it, and it steps out to where the start leads."""
        if not is_in_clearance(mesh, goal.x, goal.y):
            return False
        moved, can_reach = self.moved, False
        moved.step_out(mesh, goal.x, goal.y, LONGEST_MOVE * mesh.margin, True)
        self.work, moved.work = self.work + moved.work, 0
        for index in range(moved.count):
            can_reach |= self.nearest.has_chosen(mesh, triangle_of(moved.spots[index].edge))
        return can_reach

    @routine
    def _open_range(self, mesh: Mesh) -> None:
        """A centre that is blocked sees what the nearest open point does."""
        nearest, centre, reach = self.nearest, self.goal(0), self.goals.reach
        gap, is_walked = nearest.gap, nearest.is_walked
        is_open = nearest.find(mesh, centre.x, centre.y, reach, False)
        is_hidden = nearest.gap + mesh.hair < gap * _INSIDE
        if is_in_clearance(mesh, centre.x, centre.y):
            is_hidden = not is_walked
        nearest.clear(gap, True, is_walked)
        nearest.seek(mesh, centre.x, centre.y)
        if gap > reach + mesh.hair or (self.goals.in_sight and is_hidden):
            self.shortfall = UNREACHABLE if is_open else GOAL_BLOCKED
            return
        spot, bound = nearest.spots[0], self.bound
        self.shortfall, self.is_range, self.stage = COMPLETE, True, _TRYING_RIM
        self.centre_x, self.centre_y, bound.edition, bound.reach = spot.x, spot.y, 0, reach
        bound.enclose(centre.x, centre.y)
        self.eye.scope.edition = 0
        self._allow_end(
            mesh, spot.x, spot.y, spot.eye_x, spot.eye_y, 0.0
        )  # the rim may only touch it
        if self.goals.in_sight:
            self._find_shadows(mesh)

    @kernel
    def _find_shadows(self, mesh: Mesh) -> None:
        """From what `_allow_end` has just seen."""
        centre, reach, x, y = self.goal(0), self.goals.reach * _INSIDE, self.centre_x, self.centre_y
        for index in range(self.eye.seen_count):
            node = self.eye.seen[index]
            corner = mesh.corners[node]
            dx, dy = corner.x - x, corner.y - y
            is_near = length(corner.x - centre.x, corner.y - centre.y) < reach
            if node >= mesh.first_corner and is_near:
                part = _meetings(corner.x - centre.x, corner.y - centre.y, dx, dy, reach)[1]
                dx, dy = dx * part, dy * part
                reached = cast(mesh, corner.x, corner.y, corner.x + dx, corner.y + dy)[0]
                part, shadow = min(reached / length(dx, dy), 1.0), self.shadows[self.shadow_count]
                shadow.x, shadow.y = corner.x, corner.y
                shadow.to_x, shadow.to_y = corner.x + dx * part, corner.y + dy * part
                self.shadow_count += part > 0
                self.work += _LINE_WORK

    @routine
    def _try_rim(self, mesh: Mesh) -> None:
        """In one more bucket."""
        buckets, centre, reach = mesh.buckets, self.goal(0), self.goals.reach * _INSIDE
        left, right = buckets.column(centre.x - reach), buckets.column(centre.x + reach)
        row, column = divmod(self.cursor, right - left + 1)
        row, column = row + buckets.row(centre.y - reach), column + left
        self.cursor, self.work = self.cursor + 1, self.work + 1
        if column == right and row == buckets.row(centre.y + reach):
            self.stage = READY
        index = buckets.first[row * buckets.columns + column]
        while index:
            triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
            self.work += 1
            for edge in range(3 * triangle, 3 * triangle + 3):
                a, b = mesh.edges[edge], mesh.edges[next_edge(edge)]
                if a.twin == WALL and self.nearest.has_chosen(mesh, triangle):
                    dx, dy = b.x - a.x, b.y - a.y
                    for part in _meetings(a.x - centre.x, a.y - centre.y, dx, dy, reach):
                        x, y = a.x + dx * part, a.y + dy * part
                        is_here = buckets.row(y) == row and buckets.column(x) == column
                        if 0 <= part <= 1 and is_here and self._is_lit(mesh, x, y):
                            eye_x, eye_y = just_inside(mesh, triangle, x, y)
                            self._allow_end(mesh, x, y, eye_x, eye_y, 0.0)

    @routine
    def _allow_end(
        self, mesh: Mesh, x: float, y: float, eye_x: float, eye_y: float, extra: float
    ) -> None:
        """Let the search end at an open point."""
        starts, bound, eye = self.starts, self.bound, self.eye
        if not self.is_range:
            bound.enclose(x, y)
        for node in range(starts.count):
            spot = starts.spots[node]
            self._try_leg(
                mesh, node, spot.eye_x, spot.eye_y, starts.gap + extra, eye_x, eye_y, x, y
            )
        is_alone = self.shortfall == COMPLETE and self.count() == 1 and not self.is_range
        if (
            is_alone
            and self.finish.cost < math.inf
            and starts.count == 1
            and not len(mesh.link_ends)
        ):
            self.is_straight = True
            return
        eye.seen_count, triangle = 0, locate(mesh, eye_x, eye_y)
        if triangle != NOWHERE:  # as it may be after an edit
            eye.scope.take_in(eye.scope.goals, triangle)
            eye.scope.sought = eye.scope.starts
            self.work += look_from_point(mesh, eye, 3 * triangle, eye_x, eye_y)
        self.work += eye.seen_count // _MARKED_PER_WORK
        keep_tangents(mesh, eye, eye_x, eye_y)
        for index in range(eye.seen_count):
            node = eye.seen[index]
            corner, mark = mesh.corners[node], self.marks[node]
            cost = length(eye_x - corner.x, eye_y - corner.y) + extra
            if mark.stamp != self.stamp or cost < mark.cost:
                mark.stamp, mark.cost, mark.x, mark.y = self.stamp, cost, x, y
                bound.cover(node, cost)

    @kernel
    def try_from(self, mesh: Mesh, node: int, x: float, y: float, cost: float) -> bool:
        """Look for a last leg from a node. Returns whether that has bettered the finish."""
        mark, finish, before = self.marks[node], self.finish, self.finish.cost
        if mark.stamp == self.stamp and cost + mark.cost < before:
            finish.cost, finish.node, finish.x, finish.y = cost + mark.cost, node, mark.x, mark.y
        if self.is_range:
            self._try_range(mesh, node, x, y, cost)
        return finish.cost < before

    @routine
    def _try_range(self, mesh: Mesh, node: int, x: float, y: float, cost: float) -> None:
        centre, reach = self.goal(0), self.goals.reach
        away = length(x - centre.x, y - centre.y)
        to_x, to_y = (
            (self.starts.spots[node].x, self.starts.spots[node].y)
            if node < self.starts.count
            else (x, y)
        )
        if length(to_x - centre.x, to_y - centre.y) > reach + mesh.hair:
            part = reach * _INSIDE / away
            to_x, to_y = centre.x + (x - centre.x) * part, centre.y + (y - centre.y) * part
        if cost + away - reach < self.finish.cost and self._is_lit(mesh, to_x, to_y):
            self._try_leg(mesh, node, x, y, cost, to_x, to_y, to_x, to_y)
        self.work += self.shadow_count // _MARKED_PER_WORK
        for index in range(self.shadow_count):
            shadow = self.shadows[index]
            to_x, to_y = foot(x, y, shadow.x, shadow.y, shadow.to_x, shadow.to_y)
            self._try_leg(mesh, node, x, y, cost, to_x, to_y, to_x, to_y)

    @routine
    def _try_leg(
        self, mesh: Mesh, node: int, x: float, y: float, cost: float,
        eye_x: float, eye_y: float, to_x: float, to_y: float,
    ) -> None:  # fmt: skip
        finish, cost = self.finish, cost + length(eye_x - x, eye_y - y)
        if cost < finish.cost:
            self.work += _LINE_WORK
            if cast(mesh, x, y, eye_x, eye_y)[0] == ARRIVED:
                finish.cost, finish.node, finish.x, finish.y = cost, node, to_x, to_y

    @kernel
    def _is_lit(self, mesh: Mesh, x: float, y: float) -> bool:
        self.work += _LINE_WORK * self.goals.in_sight
        return (
            not self.goals.in_sight or cast(mesh, self.centre_x, self.centre_y, x, y)[0] == ARRIVED
        )


@kernel
def _meetings(x: float, y: float, dx: float, dy: float, radius: float) -> tuple[float, float]:
    """The multiples of (dx, dy) that take a point onto a circle round the origin; -1 if none do."""
    whole = dx * dx + dy * dy
    middle = -(x * dx + y * dy) / whole
    spare = radius * radius - (x + dx * middle) ** 2 - (y + dy * middle) ** 2
    half = math.sqrt(max(spare, 0.0) / whole)
    return (middle - half, middle + half) if spare >= 0 else (-1.0, -1.0)
