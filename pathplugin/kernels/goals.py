"""Where a search is heading, and how far it has to go.

The goal is every node within `state.reach` of one of `state.goals`. The `Aim` bounds those nodes,
and gives the estimate; aiming.py sets it.
"""

import math

from pathplugin.kernels.compiler import entry, kernel, nan_free_kernel, routine
from pathplugin.kernels.landmarks import UNREACHED, landmark_bound
from pathplugin.kernels.layer import (
    EUCLIDEAN,
    GRAPH,
    GRAPH_LANDMARKS,
    SQUARE,
    cell_of,
    measure,
    position,
)
from pathplugin.kernels.regions import UNKNOWN, home_region, region_of
from pathplugin.kernels.state import Goal, State

SAME_DISTANCE = 1 + 1e-12
TOUCHING = 1e-150  # how far apart two nodes of a graph are, if they share a position
_GOALS_PER_WORK = 16


@nan_free_kernel
def estimate(state: State, x: int, y: int) -> float:
    """A lower bound on the cost from a node to the goal, unless the caller named a worse one."""
    layer, aim = state.layer, state.aim
    if aim.landmarks == GRAPH_LANDMARKS:  # so many leave the straight line nothing to add
        return landmark_bound(layer, aim, y * layer.width + x)
    px, py, pz = position(layer, x, y)
    dx = max(max(aim.low_x - px, px - aim.high_x), 0.0)
    dy = max(max(aim.low_y - py, py - aim.high_y), 0.0)
    dz = max(max(aim.low_z - pz, pz - aim.high_z), 0.0)
    bound = min(state.scale * measure(layer, state.rules.metric, dx, dy, dz), aim.via_links)
    if aim.landmarks:
        return max(bound, landmark_bound(layer, aim, y * layer.width + x))
    return bound


@nan_free_kernel
def distance_to_goal(state: State, x: int, y: int, metric: int, limit: float) -> float:
    """The distance to the nearest goal. Beyond `limit`, any distance that is beyond it too."""
    layer, goals = state.layer, state.goals
    px, py, pz = position(layer, x, y)
    first, last = 0, state.goal_count - 1
    while first < last:
        middle = (first + last) >> 1
        first, last = (middle + 1, last) if goals[middle].x < px - limit else (first, middle)
    nearest, index = math.inf, first
    for index in range(first, state.goal_count):
        goal = goals[index]
        distance = measure(layer, metric, abs(goal.x - px), abs(goal.y - py), abs(goal.z - pz))
        nearest = min(nearest, 0.0 if goal.node == y * layer.width + x else distance + TOUCHING)
        if goal.x > px + limit:
            break
    state.work += (index - first) // _GOALS_PER_WORK
    return nearest


@routine
def goal_box(state: State) -> tuple[int, int, int, int]:
    """The left, top, right and bottom cells of the goals."""
    left, top, right, bottom = state.layer.width, state.layer.height, 0, 0
    for index in range(state.goal_count):
        x, y = cell_of(state.layer, state.goals[index].node)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return left, top, right, bottom


@routine
def find_home(state: State) -> bool:
    """Look up the start's region, and return whether it is known."""
    known = state.rules.may_use_regions and state.layer.regions_ready
    state.home = home_region(state.layer, state.start) if known else UNKNOWN
    return state.home != UNKNOWN


@entry
def is_cut_off(state: State, node: int) -> bool:
    """Whether a node is now surely out of the search's reach."""
    find_home(state)
    return not may_reach(state, node)


@kernel
def may_reach(state: State, node: int) -> bool:
    if node == state.start:
        return True
    if state.layer.costs[node] == math.inf:
        return False
    return state.home == UNKNOWN or region_of(state.layer, node) == state.home


@routine
def clear_aim(state: State) -> None:
    aim = state.aim
    aim.low_x = aim.low_y = aim.low_z = aim.cheapest = math.inf
    aim.high_x = aim.high_y = aim.high_z = -math.inf
    for landmark in range(aim.landmarks):
        aim.nearest[landmark], aim.farthest[landmark] = UNREACHED, 0


@routine
def aim_at(state: State, node: int) -> None:
    layer, aim = state.layer, state.aim
    x, y = cell_of(layer, node)
    px, py, pz = position(layer, x, y)
    aim.low_x, aim.high_x = min(aim.low_x, px), max(aim.high_x, px)
    aim.low_y, aim.high_y = min(aim.low_y, py), max(aim.high_y, py)
    aim.low_z, aim.high_z = min(aim.low_z, pz), max(aim.high_z, pz)
    if layer.costs[node] < math.inf:
        aim.cheapest = min(aim.cheapest, layer.costs[node])
        for landmark in range(aim.landmarks):
            distance = layer.landmarks[node * layer.landmark_count + landmark]
            aim.nearest[landmark] = min(aim.nearest[landmark], distance)
            aim.farthest[landmark] = max(aim.farthest[landmark], distance)


@kernel
def aim_if_closest(state: State, node: int) -> None:
    """Keep the aim on the closest nodes seen, or on all that are within reach."""
    x, y = cell_of(state.layer, node)
    limit = state.closest_distance * SAME_DISTANCE
    distance = max(distance_to_goal(state, x, y, state.reach_metric, limit), state.reach)
    if distance * SAME_DISTANCE < state.closest_distance:
        state.closest_distance = distance
        clear_aim(state)
    if distance <= state.closest_distance * SAME_DISTANCE:
        aim_at(state, node)


@kernel
def cells_within(state: State, distance: float) -> int:
    """No cell within a distance of a goal lies more rows or columns from its node than this."""
    distance += off_centre(state)
    return int(distance) if state.layer.shape == SQUARE else int(distance * 1.16) + 1


@routine
def off_centre(state: State) -> float:
    """A lone goal may be a point beside its node."""
    return distance_between(state, state.goals[0].node, state.goals[0], EUCLIDEAN)


@kernel
def distance_between(state: State, node: int, goal: Goal, metric: int) -> float:
    x, y = cell_of(state.layer, node)
    px, py, pz = position(state.layer, x, y)
    return measure(state.layer, metric, abs(goal.x - px), abs(goal.y - py), abs(goal.z - pz))


@routine
def finish_aim(state: State) -> int:
    """Cap the estimate by the cheapest trip that ends with a link and a walk. Returns the work."""
    layer, aim = state.layer, state.aim
    aim.via_links = math.inf
    if state.jumping:
        aim.left, aim.top = int(aim.low_x), int(aim.low_y)
        aim.right, aim.bottom = int(aim.high_x), int(aim.high_y)
    if layer.shape == GRAPH or not layer.has_edges:
        return 0
    cheapest, landmarks = math.inf, aim.landmarks
    aim.landmarks = 0
    for index in range(1, len(layer.edges)):
        x, y = cell_of(layer, layer.edges[index].target)
        cheapest = min(cheapest, layer.edges[index].cost_out + estimate(state, x, y))
    aim.via_links, aim.landmarks = cheapest, landmarks
    return len(layer.edges) // 4
