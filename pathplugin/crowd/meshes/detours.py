"""The search for a way round barriers (see `crowd/detours.py`), on a mesh.

Its nodes are the mesh's own, and after them a ring of points round each barrier. A ring is tried
only from where its barrier hides something else, so distant barriers cost nothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pathplugin.crowd.ground import Ground, barriers_between, enters, length, sees, way_cost
from pathplugin.crowd.habitats import Habitat
from pathplugin.crowd.meshes.ground import Floor, find_start, onto_ways, ways_of
from pathplugin.crowd.ranges import range_of
from pathplugin.crowd.records import ARRIVED, Units
from pathplugin.engine.best_first import (
    FOUND,
    MOST_SUCCESSORS,
    NO_LIMIT,
    PAUSED,
    Problem,
    Search,
    Successor,
    best_first,
    offer,
    restart,
)
from pathplugin.engine.labels import AS_ROOT, Label, arrival_in, label_of, parent_in
from pathplugin.engine.workspace import Workspace, acquire
from pathplugin.jit import Int32, Span, entry, kernel, routine, struct
from pathplugin.mesh.problem import BY_LINK, ON_FOOT
from pathplugin.mesh.records import FIRST_LINK_END, GOAL, UNUSED, Mesh
from pathplugin.mesh.sight import Eye, is_tangent, look_from_node, look_from_point
from pathplugin.mesh.surface import Surface
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.runtime.tasks import CALL_WORK
from pathplugin.search.results import PathResult
from pathplugin.topology.base import PAGE_SIDE, Topology

_START, _RING = 0, 6  # a node; and the points round each barrier
_RING_RADIUS = 1.17  # of its reach, so that the lines between them clear it
_LINE_WORK, _BARRIERS_PER_WORK = 3, 16


class Way(NamedTuple):
    path: PathResult | None  # if there is one
    ground: Ground
    ending: int
    version: int  # of the view, when the search began


@struct
class Detour(Problem):
    """It ends in range of the goal, or else where the unit's usual way does."""

    floor: Floor
    ground: Ground
    mesh: Mesh  # as it was at first: an edit may replace the ground's
    eye: Eye
    start_x: float
    start_y: float
    goal_x: float
    goal_y: float
    reach: float
    in_sight: bool
    usual_x: float
    usual_y: float
    usual_ending: int
    end_x: float  # the best end so far
    end_y: float
    end_cost: float
    ending: int
    hiders: Span[Int32]  # the barriers that hide something from the node being expanded
    hider_count: int
    hides_from: Span[Int32]  # for each barrier, the last expansion that has listed it

    @routine
    def place(self, node: int) -> tuple[float, float]:
        if node <= GOAL:
            return (self.end_x, self.end_y) if node == GOAL else (self.start_x, self.start_y)
        if node < len(self.mesh.corners):
            return self.mesh.corners[node].x, self.mesh.corners[node].y
        index = node - len(self.mesh.corners)
        barrier, angle = self.ground.barriers[index // _RING], 2 * math.pi * index / _RING
        away = _RING_RADIUS * barrier.reach
        x, y = barrier.x + away * math.cos(angle), barrier.y + away * math.sin(angle)
        x, y, _ = onto_ways(self.floor, self.ground, x, y, away - barrier.reach)
        return x, y

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        x, y = self.place(node)
        ahead = length(self.goal_x - x, self.goal_y - y) - self.reach
        ahead = min(ahead, length(self.usual_x - x, self.usual_y - y))
        return cost if len(self.mesh.link_ends) else cost + max(ahead, 0.0)

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        return node == GOAL

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        mesh, eye, (x, y) = self.mesh, self.eye, self.place(node)
        self.hider_count = 0
        if not self._look(search, node, x, y):
            return
        for index in range(eye.seen_count):
            corner = mesh.corners[eye.seen[index]]
            is_turn = is_tangent(corner, corner.x - x, corner.y - y, mesh.hair)
            if is_turn and not self._is_hidden(search, x, y, corner.x, corner.y):
                cost = label.cost + length(corner.x - x, corner.y - y)
                offer(world, search, eye.seen[index], cost, node, ON_FOOT)
        if 0 <= node - FIRST_LINK_END < len(mesh.link_ends):
            cost = label.cost + mesh.link_ends[node - FIRST_LINK_END].cost
            offer(world, search, node ^ 1, cost, node, BY_LINK)
        if node >= len(mesh.corners):  # so that it can go on round a cluster
            self._list_hider(search, (node - len(mesh.corners)) // _RING)
        before = self.end_cost
        self._try_to_end(search, x, y, label.cost)
        if self.end_cost < before:
            offer(world, search, GOAL, self.end_cost, node, ON_FOOT)
        index = 0
        while index < self.hider_count:
            first, index = len(mesh.corners) + _RING * self.hiders[index], index + 1
            for point in range(first, first + _RING):
                to_x, to_y = self.place(point)
                if self._can_walk(search, x, y, to_x, to_y):
                    cost = label.cost + length(to_x - x, to_y - y)
                    offer(world, search, point, cost, node, ON_FOOT)

    @routine
    def _look(self, search: Search, node: int, x: float, y: float) -> bool:
        """Fill the eye, unless the node is not on open ground."""
        mesh, nearest = self.mesh, self.floor.nearest
        if GOAL < node < len(mesh.corners):
            is_open = mesh.corners[node].edge != UNUSED
            search.work += look_from_node(mesh, self.eye, node) if is_open else 0
            return is_open
        if not nearest.find(mesh, x, y, mesh.margin, False):
            return False
        spot = nearest.spots[0]
        search.work += look_from_point(mesh, self.eye, spot.edge, spot.eye_x, spot.eye_y)
        return True

    @routine
    def _try_to_end(self, search: Search, x: float, y: float, cost: float) -> None:
        dx, dy = self.goal_x - x, self.goal_y - y
        part = max(1 - self.reach / max(length(dx, dy), 1e-300), 0.0)
        to_x, to_y, ending = x + dx * part, y + dy * part, ARRIVED
        is_good = self._can_walk(search, x, y, to_x, to_y) and (
            not self.in_sight or sees(self.floor, self.ground, to_x, to_y, self.goal_x, self.goal_y)
        )
        if not is_good:
            to_x, to_y, ending = self.usual_x, self.usual_y, self.usual_ending
            is_good = self._can_walk(search, x, y, to_x, to_y)
        cost += length(to_x - x, to_y - y)
        if is_good and cost < self.end_cost * (1 - 1e-9):
            self.end_x, self.end_y, self.end_cost, self.ending = to_x, to_y, cost, ending

    @routine
    def _can_walk(self, search: Search, x: float, y: float, to_x: float, to_y: float) -> bool:
        search.work += _LINE_WORK
        return not self._is_hidden(search, x, y, to_x, to_y) and (
            way_cost(self.floor, self.ground, x, y, to_x, to_y) < math.inf
        )

    @routine
    def _is_hidden(self, search: Search, x: float, y: float, to_x: float, to_y: float) -> bool:
        """Whether a line enters a barrier. The nearest that it does is listed as a hider."""
        first, last = barriers_between(self.ground, min(x, to_x), max(x, to_x))
        hider, least = -1, math.inf
        for index in range(first, last):
            barrier = self.ground.barriers[index]
            squared = (barrier.x - x) ** 2 + (barrier.y - y) ** 2
            if squared < least and enters(barrier, x, y, to_x - x, to_y - y):
                hider, least = index, squared
        search.work += (last - first) // _BARRIERS_PER_WORK
        if hider >= 0:
            self._list_hider(search, hider)
        return hider >= 0

    @kernel
    def _list_hider(self, search: Search, hider: int) -> None:
        if self.hides_from[hider] != search.expanded:
            self.hides_from[hider], self.hiders[self.hider_count] = search.expanded, hider
            self.hider_count += 1


class DetourJob:
    """A job for a scheduler. It takes no notice of edits: its way is checked when it arrives."""

    wants_tables = False

    def __init__(self, roster: Any, slot: int, habitat: Habitat, ground: Ground) -> None:
        self._world, self._view = roster.world, habitat.view
        self._problem = problem = Detour(math.inf)
        problem.floor, problem.ground, problem.eye = roster.topology, ground, Eye()
        problem.start_x, problem.start_y = find_start(roster.topology, roster.units, slot)
        _pose(problem, roster.units, slot)
        self.space: Workspace | None = None
        self.result: Way | None = None

    def advance(self, budget: int) -> int:
        space, self.space = self.space, None  # it is put back only if nothing interrupts
        space, work = (space, 0) if space else (self._begin(), 4 * CALL_WORK)
        outcome = space.run(budget)
        if outcome != PAUSED:
            path = self._trace(space) if outcome == FOUND else None
            self.result = Way(path, self._problem.ground, self._problem.ending, self._version)
        self.space = space
        return work + space.search.work

    def estimate_work(self) -> float:
        return _RING * len(self._problem.ground.barriers)

    def release(self) -> int:
        space, self.space = self.space, None
        return space.release() if space else 0

    def _begin(self) -> Workspace:
        problem, space, self._version = self._problem, acquire(), self._view.version
        problem.mesh = mesh = self._view.topology.mesh
        problem.eye.fit(mesh)
        count = len(problem.ground.barriers)
        problem.hiders, problem.hides_from = np.zeros((2, count), np.int32)
        space.world, space.problem, space.advance = Surface(0), problem, _advance
        space.world.size = len(mesh.corners) + _RING * count
        space.world.height = space.world.size // PAGE_SIDE + 1
        space.fit()
        most = MOST_SUCCESSORS + len(problem.eye.seen) + _RING * count
        if len(space.search.successors) < most:
            space.search.successors = lazy_zeros(most, Successor.zeros(0).dtype)
        _set_out(space.world, problem, space.search)
        return space

    def _trace(self, space: Workspace) -> PathResult:
        points, by_link = (
            np.empty((space.search.expanded, 2)),
            np.empty(space.search.expanded, bool),
        )
        first = _trace(space.world, self._problem, space.search, points, by_link)
        links, cost = np.flatnonzero(by_link[first + 1 :]), self._problem.end_cost
        nodes: Any = points[first:].copy()
        return PathResult(self._world, self._view.key, None, nodes, cost, len(points), links)


@entry
def _pose(problem: Detour, units: Units, slot: int) -> None:
    task, course, barriers = units.tasks[slot], units.courses[slot], problem.ground.barriers
    problem.goal_x, problem.goal_y, problem.in_sight = task.goal_x, task.goal_y, task.in_sight
    problem.reach, problem.usual_ending = range_of(units, slot), course.ending
    problem.usual_x, problem.usual_y = course.end_x, course.end_y
    for index in range(len(barriers)):  # it may have been pressed into one
        away = length(barriers[index].x - problem.start_x, barriers[index].y - problem.start_y)
        barriers[index].reach = min(barriers[index].reach, 0.999 * away)


@entry
def _set_out(world: Surface, problem: Detour, search: Search) -> None:
    restart(search, 4 / problem.ground.side, False)
    search.expanded, search.node_limit, problem.end_cost = 0, NO_LIMIT, math.inf
    offer(world, search, _START, 0.0, _START, AS_ROOT)


@entry
def _advance(world: Surface, problem: Detour, search: Search, budget: int) -> int:
    search.work = 0
    return best_first(world, problem, search, budget)


@entry
def _trace(
    world: Surface, problem: Detour, search: Search, points: Span[float], by_link: Span[bool]
) -> int:
    """Write the path at the end of the arrays, and return where it begins."""
    node, at, ways = GOAL, len(by_link), ways_of(problem.floor, problem.ground)
    while at > 0:
        at, origin = at - 1, label_of(world, search.labels, node).origin
        points[2 * at], points[2 * at + 1] = problem.place(node)
        if 0 <= node - FIRST_LINK_END < len(ways.link_ends):
            end = ways.link_ends[node - FIRST_LINK_END]
            points[2 * at], points[2 * at + 1] = end.open_x, end.open_y
        by_link[at] = arrival_in(origin) == BY_LINK
        if node == _START:
            break
        node = parent_in(origin)
    return at


@entry
def keep_enclosed(
    world: Floor, units: Units, ground: Ground, x: float, y: float, slots: Span[Int32]
) -> int:
    """Move to the front the units that can walk straight to a point, and count them."""
    count = 0
    for index in range(len(slots)):
        body, slots[count] = units.bodies[slots[index]], slots[index]
        count += way_cost(world, ground, body.x, body.y, x, y) < math.inf
    return count
