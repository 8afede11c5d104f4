"""What a search for a path gives, and the steps from its last label to that."""

import math

import numpy as np

from pathplugin.accelerators.shortcuts import retrace
from pathplugin.engine.labels import Labels, arrival_in, label_of, parent_in
from pathplugin.jit import Int32, Span, Struct, kernel, routine, struct
from pathplugin.search.goal_table import GoalTable
from pathplugin.search.smoothing import Smoothing
from pathplugin.topology.base import BY_EDGE, EUCLIDEAN, Topology, is_open, step_between
from pathplugin.topology.numbering import Nodes

# Why a path falls short, if it does.
COMPLETE, UNREACHABLE, GOAL_BLOCKED, START_BLOCKED, NODE_LIMIT, EDITED = range(6)
_TRACED_PER_WORK, _PRICED_PER_WORK, _CHECKED_PER_WORK = 16, 4, 8
_CHECKED_AT_ONCE = 512


@struct
class Answer(Struct):
    room: int  # for this many nodes, in each span here and in `smoothing`
    path: Span[Int32]  # nodes as users write them
    first: int  # negative if the path did not fit
    length: int
    cost: float
    shortfall: int
    expanded: int
    needs_pricing: bool  # the path may not cost what its last label says, or takes a link
    links: Span[Int32]  # the steps that take one
    link_count: int
    smoothing: Smoothing
    checked: int  # how many nodes `blame_goal` has looked at

    def __init__(self) -> None:
        self.smoothing = Smoothing()
        self.by_node_length: dict[int, Nodes] = {}  # `path`, shaped as each kind of world has it
        self.make_room(1024)

    def make_room(self, length: int) -> None:
        if length > self.room:
            self.path, self.links = np.empty(6 * length, np.int32), np.empty(2 * length, np.int32)
            self.smoothing.make_room(2 * length)
            numbers = self.array("path")
            self.by_node_length.update({1: numbers} | {n: numbers.reshape(-1, n) for n in (2, 3)})
            self.room = 2 * length

    @routine
    def trace(self, world: Topology, labels: Labels, start: int, node: int, strides: bool) -> int:
        """Write the way to a node, from the end of `path` back. Returns the work."""
        path, end = self.path, self.room - 1
        while True:
            if end >= 0:
                world.write_node(path, end, node)
            if node == start:
                break
            origin = label_of(world, labels, node).origin
            if arrival_in(origin) == BY_EDGE:
                self.needs_pricing |= world.HAS_CELLS
            elif strides:
                end = retrace(world, path, end, node, origin)
            node, end = parent_in(origin), end - 1
        self.first, self.length = end, self.room - end
        return self.length // _TRACED_PER_WORK

    @kernel
    def price(self, world: Topology) -> int:
        """Cut the path where it can no longer be walked, and list its links. Returns the work."""
        self.cost = 0.0
        for index in range(self.length - 1):
            node = world.read_node(self.path, self.first + index)
            after = world.read_node(self.path, self.first + index + 1)
            cost, by_link = step_between(world, node, after)
            if cost == math.inf:
                self.length, self.shortfall = index + 1, EDITED
                break
            self.links[self.link_count] = index
            self.cost, self.link_count = self.cost + cost, self.link_count + by_link
        return self.length // _PRICED_PER_WORK

    @kernel
    def blame_goal(self, world: Topology, table: GoalTable) -> tuple[bool, int]:
        """Look on for a part of the goal that is open. Returns whether it is done, and the work."""
        margin = world.cells_within(table.margin(world, 0.0))
        left, top, right, bottom = world.window(table.box, margin)
        right, bottom = right + 1, bottom + 1
        goals, first = len(table.goals), self.checked
        count = goals + (right - left) * (bottom - top) if table.reach > 0 else goals
        self.checked = min(first + _CHECKED_AT_ONCE, count)
        for index in range(first, self.checked):
            row, column = divmod(index - goals, right - left)
            in_range = (top + row) * world.width + left + column
            node = table.goals[index].node if index < goals else in_range
            if is_open(world, node) and table.gap(world, node, EUCLIDEAN, 0.0)[0] == 0:
                self.shortfall = UNREACHABLE
                return True, (index - first) // _CHECKED_PER_WORK
        return self.checked == count, (self.checked - first) // _CHECKED_PER_WORK
