"""Where a search goes when the regions show that its goal is cut off.

It looks around the goals for the closest nodes of its own region, and widens its reach to them.
Meanwhile the aim's box of cells is that of the goals.
"""

import math

from pathplugin.kernels.compiler import kernel, routine
from pathplugin.kernels.goals import (
    SAME_DISTANCE,
    aim_if_closest,
    cells_within,
    distance_to_goal,
    finish_aim,
)
from pathplugin.kernels.layer import EUCLIDEAN, GRAPH, PAGE_SHIFT, PAGE_SIDE, page_of
from pathplugin.kernels.regions import EMPTY, MIXED, region_of
from pathplugin.kernels.state import State

_CELLS_PER_WORK = 8
_GOALS_COMPARED = 4  # with a cell, typically, where there are many


@routine
def scan_for_closest(state: State, budget: int) -> None:
    """Look, a page at a time, through a margin round the goals that doubles in width."""
    layer, aim, cells = state.layer, state.aim, 0
    while state.scan_radius and state.work + cells // _CELLS_PER_WORK < budget:
        radius = layer.size if layer.shape == GRAPH else state.scan_radius
        left, right = max(aim.left - radius, 0), min(aim.right + radius, layer.width - 1)
        top, bottom = max(aim.top - radius, 0), min(aim.bottom + radius, layer.height - 1)
        across = (right >> PAGE_SHIFT) - (left >> PAGE_SHIFT) + 1
        x = ((left >> PAGE_SHIFT) + state.scan_cursor % across) << PAGE_SHIFT
        y = ((top >> PAGE_SHIFT) + state.scan_cursor // across) << PAGE_SHIFT
        state.scan_cursor += 1
        if y <= bottom:
            last_x, last_y = min(x + PAGE_SIDE - 1, right), min(y + PAGE_SIDE - 1, bottom)
            cells += _scan_page(state, max(x, left), max(y, top), last_x, last_y)
            continue
        needed = cells_within(state, state.closest_distance)
        if layer.shape == GRAPH or needed <= radius:
            _divert(state)
        else:
            state.scan_radius, state.scan_cursor = min(2 * radius, needed), 0
    state.work += cells // _CELLS_PER_WORK + 1


@kernel
def _scan_page(state: State, left: int, top: int, right: int, bottom: int) -> int:
    """Returns about how many cells it looked at."""
    layer = state.layer
    summary = layer.page_regions[page_of(layer, left, top)]
    if summary == EMPTY or (summary != MIXED and region_of(layer, summary) != state.home):
        return 1
    if layer.shape != GRAPH and _is_too_far(state, left, top, right, bottom):
        return 1 if state.goal_count == 1 else _CELLS_PER_WORK
    for y in range(top, bottom + 1):
        for node in range(y * layer.width + left, y * layer.width + right + 1):
            if layer.costs[node] < math.inf and region_of(layer, node) == state.home:
                aim_if_closest(state, node)
    return (right - left + 1) * (bottom - top + 1) * min(state.goal_count, _GOALS_COMPARED)


@kernel
def _is_too_far(state: State, left: int, top: int, right: int, bottom: int) -> bool:
    aim, metric = state.aim, state.reach_metric
    if state.goal_count > 1:
        # By no metric is a cell of a page farther than this from its middle.
        limit = state.closest_distance + PAGE_SIDE + 1
        middle_x, middle_y = (left + right) >> 1, (top + bottom) >> 1
        return distance_to_goal(state, middle_x, middle_y, metric, limit) > limit
    dx = max(max(left - aim.right, aim.left - right), 0)
    dy = max(max(top - aim.bottom, aim.top - bottom), 0)
    beyond = cells_within(state, state.closest_distance) + 1
    # Other metrics can call a diagonal as short as its side.
    return dx * dx + dy * dy > beyond * beyond * (1 if metric == EUCLIDEAN else 2)


@kernel
def _divert(state: State) -> None:
    state.scan_radius = 0
    state.diverted = state.closest_distance > state.reach * SAME_DISTANCE
    state.reach = max(state.reach, state.closest_distance * SAME_DISTANCE * state.diverted)
    state.closest_distance = math.inf
    if state.aim.cheapest == math.inf:
        state.aim.landmarks = 0
    state.work += finish_aim(state)
