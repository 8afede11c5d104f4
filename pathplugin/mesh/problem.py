"""The search over corners, as a `Problem` for the best-first loop.

A shortest path is taut: at each corner it turns towards the walls. So a node's successors are only
those of its sightlines that wrap on round it.
"""

import math

from pathplugin.engine.best_first import Problem, Search, offer
from pathplugin.engine.labels import Label, parent_in
from pathplugin.jit import Int32, Span, Struct, kernel, routine, struct
from pathplugin.mesh.bound import LANDMARKS, LandmarkTable
from pathplugin.mesh.locating import locate
from pathplugin.mesh.pockets import PocketTable
from pathplugin.mesh.records import (
    FIRST_LINK_END,
    GOAL,
    NOWHERE,
    UNUSED,
    Extent,
    Mesh,
    cross,
    length,
)
from pathplugin.mesh.sheet import Row, Sheet
from pathplugin.mesh.sight import (
    Sightlines,
    has_walls_on,
    keep_tangents,
    look_from_node,
    look_from_point,
)
from pathplugin.mesh.targets import Targets
from pathplugin.search.relay import Relay
from pathplugin.search.rules import BY_TOTAL, Rules
from pathplugin.topology.base import BY_EDGE, ZERO, Topology

ON_FOOT, BY_LINK = 0, BY_EDGE  # how a node is entered
NO_LANDMARK = -1
_LINES_PER_WORK = 4


@struct
class SightTable(Struct):
    """The sightlines that have been kept. A search works out the others for itself."""

    sightlines: Span[Sightlines]  # by node, into `nodes`
    extents: Span[Extent]
    nodes: Span[Int32]
    used: int
    known: int  # no node from this one on has looked


@struct
class Records(Struct):
    sight: SightTable
    pockets: PocketTable
    landmarks: LandmarkTable


@struct
class Closest(Struct):
    """Where a search ends that has not got to its targets."""

    node: int
    gap: float
    cursor: int

    @kernel
    def reset(self) -> None:
        self.node, self.gap, self.cursor = 0, math.inf, 0


@struct
class MeshProblem(Problem):
    mesh: Mesh
    records: Records
    rules: Rules
    sheet: Sheet
    row: Row
    targets: Targets
    closest: Closest
    stage: int  # see `stages.py`
    outcome: int  # of the loop, once that has ended
    landmark: int  # whose distances it measures, in place of looking for a goal
    relay: Relay  # of other problems, if it only carries those

    def __init__(self) -> None:
        self.cost_limit, self.landmark = math.inf, NO_LANDMARK
        self.own_sheet, self.closest = Sheet(1), Closest()
        self.other_sheet: Sheet | None = None  # a batch's

    def make_room(self) -> None:
        (self.other_sheet or self.own_sheet).make_room()

    @kernel
    def place(self, node: int) -> tuple[float, float]:
        """Whence a node looks."""
        if node < GOAL:
            return self.targets.starts.spots[node].eye_x, self.targets.starts.spots[node].eye_y
        return self.mesh.corners[node].x, self.mesh.corners[node].y

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        if node <= GOAL:
            return cost if self.rules.order == BY_TOTAL else 0.0
        return self.key_for(cost, self.estimate(node))

    @kernel
    def asks_for_key(self, node: int) -> bool:
        return self.rules.asks and node > GOAL

    @kernel
    def estimate(self, node: int) -> float:
        if self.rules.metric == ZERO:
            return 0.0
        corner = self.mesh.corners[node]
        return self.targets.bound.estimate(node, corner.x, corner.y)

    @kernel
    def key_for(self, cost: float, ahead: float) -> float:
        return cost + self.rules.weight * ahead if self.rules.order == BY_TOTAL else ahead

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        return node == GOAL

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        mesh, targets, cost = self.mesh, self.targets, label.cost
        x, y = self.place(node)
        if node < GOAL:
            self._set_out(world, search, node, cost)
        elif mesh.corners[node].edge == UNUSED:  # an edit has taken it away
            return
        else:
            self._go_round(world, search, node, label)
        if node < mesh.first_corner and node > GOAL:
            self._take_link(world, search, node, cost)
        if self.landmark != NO_LANDMARK:
            self.records.landmarks.write(node * LANDMARKS + self.landmark, cost)
        elif targets.try_from(mesh, node, x, y, cost):
            offer(world, search, GOAL, targets.finish.cost, node, ON_FOOT)
        if targets.is_range:
            search.work, targets.work = search.work + targets.work, 0

    @routine
    def _set_out(self, world: Topology, search: Search, node: int, cost: float) -> None:
        mesh, eye = self.mesh, self.targets.eye
        x, y = self.place(node)
        triangle = locate(mesh, x, y)
        if triangle == NOWHERE:
            return
        eye.scope.sought = eye.scope.goals
        search.work += look_from_point(mesh, eye, 3 * triangle, x, y)
        search.work += eye.seen_count // _LINES_PER_WORK
        if self.landmark == NO_LANDMARK:
            keep_tangents(mesh, eye, x, y)
        for index in range(eye.seen_count):
            corner = mesh.corners[eye.seen[index]]
            leg = length(corner.x - x, corner.y - y)
            offer(world, search, eye.seen[index], cost + leg, node, ON_FOOT)

    @kernel
    def _go_round(self, world: Topology, search: Search, node: int, label: Label) -> None:
        mesh, table, eye = self.mesh, self.records.sight, self.targets.eye
        corner, dx, dy, on_right, on_left = mesh.corners[node], 0.0, 0.0, True, False
        if node >= mesh.first_corner:
            x, y = self.place(parent_in(label.origin))
            dx, dy = corner.x - x, corner.y - y
            on_right, on_left = has_walls_on(corner, dx, dy, mesh.hair)
            if not (on_right or on_left):
                return
        if self.rules.uses_tables and node < len(table.sightlines) and table.sightlines[node].end:
            lines, nodes = table.sightlines[node], table.nodes
        else:
            search.work += look_from_node(mesh, eye, node)
            lines, nodes = eye.sightlines, eye.sorted
        first = lines.first if on_right else lines.rights_end
        last = lines.lefts_end if on_left else lines.rights_end
        side = 1.0 if on_left else -1.0
        if on_right and on_left:
            dx = dy = 0.0
        slack = mesh.hair * (abs(dx) + abs(dy))
        for index in range(first, last):
            other = mesh.corners[nodes[index]]
            out_x, out_y = other.x - corner.x, other.y - corner.y
            turn = side * cross(dx, dy, out_x, out_y) + mesh.hair * (abs(out_x) + abs(out_y))
            # It is taken back, as no processor could predict a branch round it.
            offer(world, search, nodes[index], label.cost + length(out_x, out_y), node, ON_FOOT)
            search.listed -= (turn < -slack) | (not eye.scope.has_corner(nodes[index]))
        end = lines.links_end if self.landmark == NO_LANDMARK else lines.end
        for index in range(lines.lefts_end, end):
            other = mesh.corners[nodes[index]]
            cost = label.cost + length(other.x - corner.x, other.y - corner.y)
            offer(world, search, nodes[index], cost, node, ON_FOOT)
        search.work += 1 + (last - first + end - lines.lefts_end) // _LINES_PER_WORK

    @kernel
    def _take_link(self, world: Topology, search: Search, node: int, cost: float) -> None:
        ends, end = self.mesh.link_ends, node - FIRST_LINK_END
        price = ends[end].cost
        if self.landmark != NO_LANDMARK:  # one table bounds both ways
            price = min(price, ends[end ^ 1].cost)
        if price < math.inf and self.mesh.corners[node ^ 1].edge != UNUSED:
            offer(world, search, node ^ 1, cost + price, node, BY_LINK)
