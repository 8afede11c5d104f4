"""The nodes at which a search may end, which are what its heuristic has to cover.

They are the goals that it can reach. Where the components show that it can reach none, they are the
closest nodes of its own component instead. Finding them can take as long as a search, so it goes
in stages, each of which can pause.
"""

import math

import numpy as np

from pathplugin.accelerators.components import UNKNOWN, Forest, home_of, may_belong, may_overlap
from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.engine.best_first import Search
from pathplugin.jit import Span, Struct, kernel, routine, struct
from pathplugin.search.flood_fill import FloodFill
from pathplugin.search.goal_table import SAME_DISTANCE, GoalTable
from pathplugin.topology.base import (
    CHEBYSHEV,
    EUCLIDEAN,
    MANHATTAN,
    PAGE_SHIFT,
    PAGE_SIDE,
    Box,
    Topology,
)

READY, _LISTING_GOALS, _LISTING_RANGE, _SCANNING, _PRICING_LINKS = range(5)
MOST_BENCHED = 2048
_AT_ONCE = 64  # goals or links
# Covering each node in range lets landmarks guide the search. Beyond these radii it does not pay.
_WIDEST_DISC, _WIDEST_RIM = 24.0, 200.0
_RIM = 1.5  # its width in cells: no step is longer, bar a diagonal by `MANHATTAN`
_FIRST_RADIUS = 2
_GRAPH_NODES_PER_WORK, _CELLS_PER_WORK = 32, 6


@struct
class Targets(Struct):
    table: GoalTable
    start: int
    only: int  # the node that the table is to hold, or `NO_NODE` if it was given filled in
    closeness: int  # the metric by which a node is closest to the goal
    forest: Forest
    trusts_forest: bool
    home: int  # the start's component
    fill: FloodFill  # which may narrow that down
    has_strides: bool
    benched: Span[bool]  # the first `bench_size` say which goals to leave out
    bench_size: int
    least_extra: float  # of the others

    stage: int
    cursor: int
    radius: int  # of the scan
    can_reach: bool  # some goal, for all that is known

    bound: LowerBound
    box: Box  # the bound's extent, in cells
    slack: float  # a node this near to the goal is a target; above 0 only if the goal is cut off

    def __init__(self) -> None:
        self.bound, self.box, self.benched = LowerBound(), Box(), np.empty(MOST_BENCHED, np.bool_)
        self.fill = FloodFill()

    @kernel
    def begin(self, world: Topology, uses_tables: bool) -> None:
        """Without tables the targets are simply the goals."""
        self.bound.clear()
        self.slack, self.can_reach, self.cursor = 0.0, not uses_tables, 0
        if uses_tables:
            self.home, self.stage = self.find_home(world), _LISTING_GOALS
        else:
            _cover_extent(world, self)

    @kernel
    def find_home(self, world: Topology) -> int:
        return home_of(world, self.forest, self.start) if self.trusts_forest else UNKNOWN

    @routine
    def seemed_connected(self, world: Topology) -> bool:
        """Whether the components let a search expect to reach one of them."""
        home, goal = home_of(world, self.forest, self.start), self.table.goals[0].node
        return home != UNKNOWN and (
            self.trusts_forest or may_belong(world, self.forest, home, goal)
        )

    @kernel
    def may_reach(self, world: Topology, node: int) -> bool:
        return node == self.start or self.is_at_home(world, node)

    @kernel
    def is_at_home(self, world: Topology, node: int) -> bool:
        return not self.fill.rules_out(node) and may_belong(world, self.forest, self.home, node)

    @routine
    def carry_on(self, world: Topology, search: Search, budget: int) -> None:
        if self.stage != _PRICING_LINKS and self.home != self.find_home(world):
            self.begin(world, True)  # the components have been rebuilt
        while self.stage != READY and search.work < max(budget, _AT_ONCE):
            if self.stage == _LISTING_GOALS:
                search.work += _list_goals(world, self)
            elif self.stage == _LISTING_RANGE:
                search.work += _list_row_of_range(world, self)
            elif self.stage == _SCANNING:
                search.work += _scan(world, self)
            else:
                search.work += _price_links(world, self)


@kernel
def _list_goals(world: Topology, targets: Targets) -> int:
    table, first = targets.table, targets.cursor
    targets.cursor = min(first + _AT_ONCE, len(table.goals))
    for index in range(first, targets.cursor):
        is_benched = index < targets.bench_size and targets.benched[index]
        if not is_benched and targets.may_reach(world, table.goals[index].node):
            targets.bound.cover(world, table.goals[index].node)
            targets.can_reach = True
    work = (targets.cursor - first) // 2
    if targets.cursor < len(table.goals):
        return work
    if not targets.can_reach and targets.home != UNKNOWN:
        _start_scan(world, targets)
    elif table.reach > 0 and _pays_to_list_range(world, targets):
        targets.bound.cover(world, table.goals[0].node)
        targets.stage, targets.cursor, targets.can_reach = _LISTING_RANGE, 0, True
        targets.radius = world.cells_within(table.margin(world, 0.0))
    elif table.reach > 0 or not targets.can_reach:
        targets.can_reach = table.reach > 0
        _cover_extent(world, targets)
    else:
        _finish(world, targets)
    return work


@routine
def _cover_extent(world: Topology, targets: Targets) -> None:
    extent, margin = targets.table.extent, 0.0
    if targets.table.reach > 0:
        margin = targets.table.margin(world, 0.0)
        margin = world.cells_within(margin) + 0.0 if world.HAS_CELLS else margin
    targets.bound.drop_tables()
    targets.bound.extent.enclose(extent.low_x, extent.low_y, extent.low_z, margin)
    targets.bound.extent.enclose(extent.high_x, extent.high_y, extent.high_z, margin)
    _finish(world, targets)


@kernel
def _finish(world: Topology, targets: Targets) -> None:
    """Every target has been covered."""
    bound, extent = targets.bound, targets.bound.extent
    bound.finish()
    low = extent.low_x, extent.low_y, extent.low_z
    world.enclose_cells(targets.box, low, (extent.high_x, extent.high_y, extent.high_z))
    bound.via_links = math.inf
    targets.stage = _PRICING_LINKS if world.has_short_cuts(bound.metric) else READY
    targets.cursor = 0


@kernel
def _price_links(world: Topology, targets: Targets) -> int:
    """Cap the estimate by the cheapest trip that ends with a link and a walk."""
    bound, links, first = targets.bound, world.edges.table, targets.cursor
    targets.cursor = min(first + _AT_ONCE, len(links))
    for index in range(first, targets.cursor):
        trip = links[index].cost + bound.straight_estimate(world, links[index].target)
        bound.via_links = min(bound.via_links, trip)
    if targets.cursor == len(links):
        targets.stage = READY
    return (targets.cursor - first) // 4


@kernel
def _pays_to_list_range(world: Topology, targets: Targets) -> bool:
    reach = targets.table.reach
    if world.HAS_CELLS:
        is_quick_anyway = targets.has_strides and world.min_cost == world.max_cost
        is_whole = world.has_edges or targets.table.needs_sight
        return reach <= (_WIDEST_DISC if is_whole or is_quick_anyway else _WIDEST_RIM)
    if not (targets.can_reach and targets.bound.uses_tables()):
        return False
    # On a graph it takes a look at every node.
    to_rim = targets.bound.estimate(world, targets.start) - reach * world.min_cost
    steps = to_rim / world.typical_cost
    return steps > 0 and world.size < _GRAPH_NODES_PER_WORK * steps * steps


@kernel
def _list_row_of_range(world: Topology, targets: Targets) -> int:
    """Only an edge gets into a disc without crossing its rim, so its middle is mostly skipped."""
    rim = 2.0 if targets.table.metric == MANHATTAN else _RIM
    rim = math.inf if world.has_edges or targets.table.needs_sight else rim
    table, looked, rows = targets.table, 0, 1 if world.HAS_CELLS else _AT_ONCE
    left, top, right, bottom = world.window(table.box, targets.radius)
    top += targets.cursor
    for y in range(top, min(top + rows, bottom + 1)):
        x = left
        while x <= right:
            node = y * world.width + x
            distance, _ = table.distance(world, node, table.range_metric(world), math.inf)
            depth = table.reach - distance
            if depth >= 0 and (world.HAS_CELLS or world.costs[node] < math.inf):
                targets.bound.cover(world, node)
            skipped = max(-depth, depth - rim)
            x += max(int(skipped), 1) if world.HAS_CELLS else 1
            looked += _GRAPH_NODES_PER_WORK // 2 if world.HAS_CELLS or depth >= 0 else 1
    targets.cursor += rows
    if top + rows > bottom:
        _finish(world, targets)
    return looked // _GRAPH_NODES_PER_WORK


@kernel
def _start_scan(world: Topology, targets: Targets) -> None:
    targets.stage, targets.cursor, targets.slack, targets.can_reach = _SCANNING, 0, math.inf, True
    in_range = world.cells_within(targets.table.margin(world, 0.0))
    targets.radius = max(in_range, _FIRST_RADIUS)
    _cover_if_closest(world, targets, targets.start)


@kernel
def _scan(world: Topology, targets: Targets) -> int:
    """Look at one page of a margin round the goals, which doubles in width until it is enough."""
    radius = targets.radius
    left, top, right, bottom = world.window(targets.table.box, radius)
    across, cells = (right >> PAGE_SHIFT) - (left >> PAGE_SHIFT) + 1, 0
    x = ((left >> PAGE_SHIFT) + targets.cursor % across) << PAGE_SHIFT
    y = ((top >> PAGE_SHIFT) + targets.cursor // across) << PAGE_SHIFT
    needed = world.cells_within(targets.table.margin(world, targets.slack))
    while y <= bottom and cells < _AT_ONCE * _CELLS_PER_WORK:
        last_x, last_y = min(x + PAGE_SIDE - 1, right), min(y + PAGE_SIDE - 1, bottom)
        cells += _scan_page(world, targets, max(x, left), max(y, top), last_x, last_y, needed)
        x, y = (x + PAGE_SIDE, y) if last_x < right else (left & -PAGE_SIDE, y + PAGE_SIDE)
        targets.cursor += 1
    if y > bottom:
        needed = world.cells_within(targets.table.margin(world, targets.slack))
        if needed <= radius:
            _finish(world, targets)
        else:
            targets.radius, targets.cursor = min(2 * radius, needed), 0
    return cells // _CELLS_PER_WORK + 1


@kernel
def _scan_page(
    world: Topology, targets: Targets, left: int, top: int, right: int, bottom: int, needed: int
) -> int:
    """Returns the work, in cells."""
    table, first, last = targets.table, top * world.width + left, bottom * world.width + right
    if not may_overlap(targets.forest, targets.home, world.page_of(first)[0]):
        return 1
    is_simple = len(table.goals) == 1 and world.is_flat()
    if world.HAS_CELLS and is_simple:
        dx = max(max(left - table.box.right, table.box.left - right), 0)
        dy = max(max(top - table.box.bottom, table.box.top - bottom), 0)
        # Other metrics can call a diagonal as short as its side.
        is_round = targets.closeness == EUCLIDEAN and table.metric != CHEBYSHEV
        if dx * dx + dy * dy > (needed + 1) ** 2 * (1 if is_round else 2):
            return 1
    work = 0
    if world.HAS_CELLS and not is_simple and world.position(first)[2] == world.position(last)[2]:
        # By no metric is a cell farther from the middle.
        limit = max(targets.slack, table.reach * 2) + PAGE_SIDE + 1
        middle = ((top + bottom) >> 1) * world.width + ((left + right) >> 1)
        distance, work = table.distance(world, middle, targets.closeness, limit)
        if distance > limit:
            return (work + 1) * _CELLS_PER_WORK
    for row in range(bottom - top + 1):
        for node in range(first + row * world.width, first + row * world.width + right - left + 1):
            if targets.is_at_home(world, node):
                work += _cover_if_closest(world, targets, node)
    cells = (right - left + 1) * (bottom - top + 1)
    return cells * min(len(table.goals), 4) + work * _CELLS_PER_WORK


@routine
def _cover_if_closest(world: Topology, targets: Targets, node: int) -> int:
    gap, work = targets.table.gap(world, node, targets.closeness, targets.slack)
    if gap * SAME_DISTANCE * SAME_DISTANCE < targets.slack:
        targets.slack = gap * SAME_DISTANCE
        targets.bound.clear()
    if gap <= targets.slack:
        targets.bound.cover(world, node)
    return work
