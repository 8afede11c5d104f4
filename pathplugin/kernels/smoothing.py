"""Any-angle waypoints: drop the corners of a path that a straight line can skip.

A line is priced by the length that it spends in each cell, and replaces a stretch of path only
if it is no dearer. It never touches a blocked cell, even at a corner, and never spans a link.
"""

import math

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.layer import (
    EUCLIDEAN,
    SQUARE,
    Layer,
    cost_of_open,
    cost_towards,
    measure,
    position,
    steps_from,
    takes_link,
)
from pathplugin.kernels.paths import node_at
from pathplugin.kernels.structs import Int32, Span, Struct, struct

_NO_DEARER = 1 + 1e-9
_CELLS_PER_NODE = 12


@struct
class Corner(Struct):
    cost: float  # of the path so far, priced as lines are
    index: Int32  # into the path
    limit: Int32  # the last corner that a line from here may lead to


@struct
class Smoothing(Struct):
    corners: Span[Corner]  # as long as the path, at least
    count: int  # 0 until the corners have been found
    anchor: int  # the corner that the next line starts from
    kept: Span[Int32]  # indices into the path
    kept_count: int


@entry
def smooth(job: Smoothing, layer: Layer, path: Span[Int32], budget: int) -> int:
    """Carry on until `anchor` reaches `count`, or the budget is spent. Returns the work."""
    corners, cells = job.corners, 0
    if job.count == 0:
        job.count, job.anchor, job.kept_count = _find_corners(layer, path, corners), 0, 0
        cells = len(path) // 2
    while True:
        anchor = corners[job.anchor]
        job.kept[job.kept_count] = anchor.index
        job.kept_count += 1
        # Gallop while lines are clear, then halve the gap to the first that is not.
        clear, stopped, stride = job.anchor + 1, anchor.limit + 1, 1
        while clear + 1 < stopped:
            trial = min(clear + stride, stopped - 1) if stride else (clear + stopped) >> 1
            first, last = 2 * anchor.index, 2 * corners[trial].index
            cost = line_cost(layer, path[first], path[first + 1], path[last], path[last + 1])
            cells += (last - first) // 2
            if cost <= (corners[trial].cost - anchor.cost) * _NO_DEARER:
                clear, stride = trial, 2 * stride
            else:
                stopped, stride = trial, 0
        job.anchor = clear
        if clear == job.count or cells >= budget * _CELLS_PER_NODE:
            return cells // _CELLS_PER_NODE + 1


@kernel
def _find_corners(layer: Layer, path: Span[Int32], corners: Span[Corner]) -> int:
    """List a path's ends, turns and links, and return how many."""
    count, stretch, cost = 0, 0, 0.0
    last = len(path) // 2 - 1
    dx = dy = length = 0.0
    for index in range(last + 1):
        x, y = path[2 * index], path[2 * index + 1]
        node, after = y * layer.width + x, node_at(layer, path, min(index + 1, last))
        ends = index == last or (index == 0 and layer.costs[node] == math.inf)
        ends = ends or (layer.has_edges and takes_link(layer, node, after))
        next_x, next_y = (x, y) if ends else (path[2 * index + 2], path[2 * index + 3])
        (ax, ay, _), (bx, by, _) = position(layer, x, y), position(layer, next_x, next_y)
        if ends or bx - ax != dx or by - ay != dy:
            corners[count].cost, corners[count].index = cost, index
            count, dx, dy = count + 1, bx - ax, by - ay
            length = measure(layer, EUCLIDEAN, dx, dy, 0.0)
        if ends:
            for corner in range(stretch, count):
                corners[corner].limit = count - 1
            stretch, cost = count, 0.0
        else:
            cost += length * 0.5 * (cost_of_open(layer, node) + cost_of_open(layer, after))
    return count


@routine
def line_cost(layer: Layer, x: int, y: int, last_x: int, last_y: int) -> float:
    """The cost of the straight line between two cells' centres; infinite if it is not clear."""
    (ax, ay, _), (bx, by, _) = position(layer, x, y), position(layer, last_x, last_y)
    length = measure(layer, EUCLIDEAN, bx - ax, by - ay, 0.0)
    if layer.shape == SQUARE:
        return length * _mean_cost_of_squares(layer, y * layer.width + x, last_x - x, last_y - y)
    return length * _mean_cost_of_hexes(layer, x, y, bx - ax, by - ay)


@kernel
def _mean_cost_of_squares(layer: Layer, node: int, dx: int, dy: int) -> float:
    """Time runs in whole units, so that a line through a corner is seen to be exactly that."""
    step_x, step_y = 1 if dx > 0 else -1, layer.width if dy > 0 else -layer.width
    half_x, half_y = max(abs(dy), 1), max(abs(dx), 1)
    end = 2 * half_x * half_y
    leaves_x, leaves_y = half_x if dx else end, half_y if dy else end
    now, total = 0, 0.0
    while total < math.inf:
        leaves = min(min(leaves_x, leaves_y), end)
        total += (leaves - now) * layer.costs[node]
        if leaves == end:
            break
        if (
            leaves_x == leaves_y
            and layer.costs[node + step_x] + layer.costs[node + step_y] == math.inf
        ):
            return math.inf
        across, down = leaves_x == leaves, leaves_y == leaves
        node += across * step_x + down * step_y
        now, leaves_x, leaves_y = (
            leaves,
            leaves_x + across * 2 * half_x,
            leaves_y + down * 2 * half_y,
        )
    return total / end


@kernel
def _mean_cost_of_hexes(layer: Layer, x: int, y: int, dx: float, dy: float) -> float:
    """A line leaves a hex where it gets as near to a neighbour's centre as to this one."""
    start_x, start_y, _ = position(layer, x, y)
    now, total = 0.0, 0.0
    while total < math.inf:
        here_x, here_y, _ = position(layer, x, y)
        leaves, next_x, next_y, touched = 1.0, x, y, 0.0
        for direction in range(6):
            step = layer.steps[steps_from(layer, x, y) + direction]
            there_x, there_y, _ = position(layer, x + step.dx, y + step.dy)
            out_x, out_y = there_x - here_x, 0.75 * (there_y - here_y)
            gap = 0.5 - (start_x - here_x) * out_x - (start_y - here_y) * out_y
            speed = dx * out_x + dy * out_y
            if speed <= 0:
                continue
            beside = cost_towards(layer, x, y, direction)
            if gap / speed < leaves:
                leaves, next_x, next_y, touched = gap / speed, x + step.dx, y + step.dy, beside
            elif gap / speed == leaves and leaves < 1:
                touched = max(touched, beside)  # through a corner
        total += (leaves - now) * layer.costs[y * layer.width + x]
        if leaves == 1 or touched == math.inf:
            return total if leaves == 1 else math.inf
        now, x, y = leaves, next_x, next_y
    return total
