"""Any-angle waypoints: drop the corners of a path that a straight line can skip.

A line is priced by the length that it spends in each cell, and replaces a stretch of path only
if it is no dearer. It never touches a wall, even at a corner, and never spans a link. Where a grid
wraps, each line is the shorter way round between its ends.
"""

import math

import numpy as np

from pathplugin.jit import Int32, Span, Struct, kernel, struct, variant_of
from pathplugin.runtime.costs import ROUNDING
from pathplugin.topology.base import EUCLIDEAN, Topology, extra_cost, is_open, step_between
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.lines import line_cost
from pathplugin.topology.sight import sees

_CELLS_PER_NODE = 12


@struct
class Corner(Struct):
    cost: float  # of the path so far, priced as lines are
    index: Int32  # into the path
    limit: Int32  # the last corner that a line from here may lead to


@struct
class Smoothing(Struct):
    corners: Span[Corner]
    count: int  # 0 until the corners have been found
    anchor: int  # the corner that the next line starts from
    kept: Span[Int32]  # indices into the path
    kept_count: int

    def make_room(self, length: int) -> None:
        self.corners, self.kept = Corner.zeros(length), np.empty(length, np.int32)


@kernel
def smooth(
    world: Topology, job: Smoothing, path: Span[Int32], first: int, length: int, budget: int
) -> int:
    """Carry on until `anchor` reaches `count`, or the budget is spent. Returns the work."""
    return 0


@variant_of(smooth)
def _smooth_cells(
    world: Lattice, job: Smoothing, path: Span[Int32], first: int, length: int, budget: int
) -> int:
    corners, cells = job.corners, 0
    if job.count == 0:
        job.count, job.anchor = _find_corners(world, path, first, length - 1, corners), 0
        cells = length
    while True:
        anchor = corners[job.anchor]
        node = world.read_node(path, first + anchor.index)
        job.kept[job.kept_count] = anchor.index
        job.kept_count += 1
        # Gallop while lines are clear, then halve the gap to the first that is not.
        clear, stopped, stride = job.anchor + 1, anchor.limit + 1, 1
        while clear + 1 < stopped:
            trial = min(clear + stride, stopped - 1) if stride else (clear + stopped) >> 1
            target = world.read_node(path, first + corners[trial].index)
            cost = line_cost(world, node, world.line_to(node, target))
            if world.overlay.is_on and not sees(world, node, target):
                cost = math.inf
            cells += corners[trial].index - anchor.index
            if cost <= (corners[trial].cost - anchor.cost) * ROUNDING:
                clear, stride = trial, 2 * stride
            else:
                stopped, stride = trial, 0
        job.anchor = clear
        if clear == job.count or cells >= budget * _CELLS_PER_NODE:
            return cells // _CELLS_PER_NODE + 1


@kernel
def _find_corners(
    world: Lattice, path: Span[Int32], first: int, last: int, corners: Span[Corner]
) -> int:
    """List a path's ends, turns and links, and return how many."""
    count, stretch, cost = 0, 0, 0.0
    dx = dy = length = 0.0
    for index in range(last + 1):
        node = world.read_node(path, first + index)
        after = world.read_node(path, first + min(index + 1, last))
        ends = index == last or (index == 0 and not is_open(world, node))
        ends = ends or (world.has_edges and step_between(world, node, after)[1])
        step = world.line_to(node, node if ends else after)
        turns = ends or step.dx != dx or step.dy != dy
        if turns or _is_halfway_round(world, dx, dy, index + 1 - corners[count - 1].index):
            corners[count].cost, corners[count].index = cost, index
            count, dx, dy = count + 1, step.dx, step.dy
            length = world.measure(EUCLIDEAN, dx, dy, 0.0)
        if ends:
            for corner in range(stretch, count):
                corners[corner].limit = count - 1
            stretch, cost = count, 0.0
        else:
            cost += length * 0.5 * (world.cost_of_open(node) + world.cost_of_open(after))
            cost += length * 0.5 * (extra_cost(world, node) + extra_cost(world, after))
    return count


@kernel
def _is_halfway_round(world: Lattice, dx: float, dy: float, steps: int) -> bool:
    sides = world.sides
    return 2 * steps * abs(dx) >= sides.period_x or 2 * steps * abs(dy) >= sides.period_y
