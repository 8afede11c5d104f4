"""A goal as kernels see it: every node within some reach of one of several points."""

import math

from pathplugin.accelerators.lower_bound import Extent
from pathplugin.engine.node_costs import NO_COSTS, NodeCosts
from pathplugin.jit import Int32, Span, Struct, entry, kernel, nan_free_kernel, routine, struct
from pathplugin.topology.base import EUCLIDEAN, ZERO, Box, Topology, distance_to
from pathplugin.topology.sight import sees

SAME_DISTANCE = 1 + 1e-12
TOUCHING = 1e-150  # how far apart two nodes of a graph are, if they share a position
SEEN_PER_WORK = 12  # cells along a line
_GOALS_PER_WORK = 16


@struct
class Goal(Struct):
    """A node, and its position or a point beside it."""

    x: float
    y: float
    z: float
    node: int


@struct
class GoalTable(Struct):
    """No search changes one that it was given, so many may share it."""

    goals: Span[Goal]  # sorted by x
    reach: float  # 0 where there are several
    metric: int  # of the reach; `ZERO` for the world's `RANGE_METRIC`
    needs_sight: bool  # of the goal's node
    extra: NodeCosts
    least_extra: float
    box: Box  # round the goals' nodes
    extent: Extent

    def __init__(self, count: int) -> None:
        self.goals, self.box, self.extent = Goal.zeros(count), Box(), Extent()
        self.extra = NO_COSTS

    @kernel
    def hold_one(self, world: Topology, node: int, reach: float) -> None:
        goal, self.reach = self.goals[0], reach
        goal.x, goal.y, goal.z = world.position(node)
        goal.node = node
        self.enclose(world)

    @kernel
    def enclose(self, world: Topology) -> None:
        box = self.box
        box.left, box.top, box.right, box.bottom = world.width, world.height, 0, 0
        self.extent.clear()
        for index in range(len(self.goals)):
            goal = self.goals[index]
            x, y = world.cell_of(goal.node)
            box.left, box.top = min(box.left, x), min(box.top, y)
            box.right, box.bottom = max(box.right, x), max(box.bottom, y)
            self.extent.enclose(goal.x, goal.y, goal.z, 0.0)

    @kernel
    def range_metric(self, world: Topology) -> int:
        return world.RANGE_METRIC if self.metric == ZERO else self.metric

    @nan_free_kernel
    def gap(self, world: Topology, node: int, metric: int, limit: float) -> tuple[float, int]:
        """0 if a node counts as the goal, and otherwise as `distance`."""
        if self.reach > 0:
            distance = _distance(world, self.goals[0], node, self.range_metric(world))
            if distance <= self.reach:
                return _gap_in_sight(world, self, node, metric) if self.needs_sight else (0.0, 0)
        return self.distance(world, node, metric, limit)

    @nan_free_kernel
    def distance(self, world: Topology, node: int, metric: int, limit: float) -> tuple[float, int]:
        """To the nearest goal; beyond `limit`, any that is beyond it too. Also returns the work."""
        if len(self.goals) == 1:
            return _distance(world, self.goals[0], node, metric), 0
        return _distance_to_nearest(world, self, node, metric, limit)

    @routine
    def margin(self, world: Topology, distance: float) -> float:
        """How far from the goals' nodes a node may lie, if it is within reach or this distance."""
        goal = self.goals[0]
        off_centre = distance_to(world, self.range_metric(world), goal.node, goal.x, goal.y, goal.z)
        return max(self.reach, distance) + off_centre


@nan_free_kernel
def _distance(world: Topology, goal: Goal, node: int, metric: int) -> float:
    distance = distance_to(world, metric, node, goal.x, goal.y, goal.z)
    return 0.0 if goal.node == node else distance + TOUCHING


@routine
def _gap_in_sight(world: Topology, table: GoalTable, node: int, metric: int) -> tuple[float, int]:
    distance = _distance(world, table.goals[0], node, metric)
    gap = 0.0 if sees(world, node, table.goals[0].node) else distance
    return gap, int(distance) // SEEN_PER_WORK


@routine
def _distance_to_nearest(
    world: Topology, table: GoalTable, node: int, metric: int, limit: float
) -> tuple[float, int]:
    if table.extent.distance(world, metric, node) > limit:
        return math.inf, 0
    goals, (x, y, _) = table.goals, world.position(node)
    nearest, work = _look_along_x(world, table, node, metric, x, limit)
    for end in range(0 if world.is_flat() else 2):  # either end may be nearer across a seam
        copy = world.image_near(x, y, goals[end * (len(goals) - 1)].x, y)[0]
        if copy != x:
            distance, more = _look_along_x(world, table, node, metric, copy, min(nearest, limit))
            nearest, work = min(nearest, distance), work + more
    return nearest, work


@kernel
def _look_along_x(
    world: Topology, table: GoalTable, node: int, metric: int, x: float, limit: float
) -> tuple[float, int]:
    """Look outwards from an x, for as long as a goal could be nearer."""
    goals = table.goals
    low, high = 0, len(goals)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if goals[middle].x < x else (low, middle)
    nearest = math.inf
    while high < len(goals) and goals[high].x - x <= min(nearest, limit):
        nearest, high = min(nearest, _distance(world, goals[high], node, metric)), high + 1
    while low > 0 and x - goals[low - 1].x <= min(nearest, limit):
        nearest, low = min(nearest, _distance(world, goals[low - 1], node, metric)), low - 1
    return nearest, (high - low) // _GOALS_PER_WORK


@entry
def place_goals(world: Topology, table: GoalTable, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        goal = table.goals[index]
        goal.x, goal.y, goal.z = world.position(nodes[index])
        goal.node = nodes[index]


@entry
def finish_table(world: Topology, table: GoalTable) -> None:
    table.enclose(world)


@entry
def find_window(world: Topology, table: GoalTable) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of the cells that may be members."""
    return world.window(table.box, world.cells_within(table.margin(world, 0.0)))


@entry
def keep_members(world: Topology, table: GoalTable, nodes: Span[Int32]) -> int:
    """Move to the front, and count, the nodes that count as the goal."""
    count = 0
    for index in range(len(nodes)):
        nodes[count] = nodes[index]
        exists = world.HAS_CELLS or world.costs[nodes[index]] < math.inf  # a graph has padding
        count += exists and table.gap(world, nodes[index], EUCLIDEAN, 0.0)[0] == 0
    return count
