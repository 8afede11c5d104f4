"""Where a search is heading, and how far it has to go.

The goal is every node within `state.reach` of one of `state.goals`. The `Aim` bounds those nodes,
and gives the estimate. When the regions show that the goal is cut off, the search is diverted:
it looks around the goal for the closest nodes of its own region, and widens its reach to them.
"""

import math

from pathplugin.kernels.compiler import entry, kernel, nan_free_kernel, routine
from pathplugin.kernels.landmarks import UNREACHED, landmark_bound
from pathplugin.kernels.layer import (
    EUCLIDEAN,
    GRAPH,
    GRAPH_LANDMARKS,
    PAGE_SHIFT,
    PAGE_SIDE,
    SQUARE,
    cell_of,
    measure,
    page_of,
    position,
)
from pathplugin.kernels.regions import EMPTY, MIXED, UNKNOWN, home_region, region_of
from pathplugin.kernels.state import State

SAME_DISTANCE = 1 + 1e-12
TOUCHING = 1e-150  # how far apart two nodes of a graph are, if they share a position
_FIRST_SCAN_RADIUS = 2
_WIDEST_SURVEYED_REACH = 24.0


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
    nearest = math.inf
    for index in range(first, state.goal_count):
        goal = goals[index]
        distance = measure(layer, metric, abs(goal.x - px), abs(goal.y - py), abs(goal.z - pz))
        nearest = min(nearest, 0.0 if goal.node == y * layer.width + x else distance + TOUCHING)
        if goal.x > px + limit:
            break
    return nearest


@routine
def take_aim(state: State) -> int:
    """Aim at the goals, or start looking for what is closest to them. Returns the work."""
    layer, aim = state.layer, state.aim
    needs_bounds = state.rules.may_use_landmarks and not state.signposted
    aim.landmarks = layer.landmarks_ready if needs_bounds else 0
    aim.edition = layer.landmarks_edition
    find_home(state)
    _clear_aim(state)
    reachable = False
    for index in range(state.goal_count):
        node = state.goals[index].node
        if state.reach > 0 or _may_reach(state, node):
            _aim_at(state, node)
            reachable = reachable or _may_reach(state, node)
    state.diverted = False
    state.scan_radius = state.scan_cursor = 0
    can_scan = state.goal_count == 1 and state.reach_metric == state.rules.closeness
    if not reachable and can_scan and state.home != UNKNOWN:
        state.scan_radius = _FIRST_SCAN_RADIUS
        _clear_aim(state)
        _consider(state, state.start)
        return 0
    if state.reach > 0:
        return _widen_aim(state)
    if not reachable:
        state.jumping = False  # the search is bound to flood all that it can reach
        aim.landmarks = 0
        for index in range(state.goal_count):
            _aim_at(state, state.goals[index].node)
    return finish_aim(state) + state.goal_count // 2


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
    return not _may_reach(state, node)


@kernel
def _may_reach(state: State, node: int) -> bool:
    if node == state.start:
        return True
    if state.layer.costs[node] == math.inf:
        return False
    return state.home == UNKNOWN or region_of(state.layer, node) == state.home


@routine
def _clear_aim(state: State) -> None:
    aim = state.aim
    aim.low_x = aim.low_y = aim.low_z = aim.cheapest = math.inf
    aim.high_x = aim.high_y = aim.high_z = -math.inf
    for landmark in range(aim.landmarks):
        aim.nearest[landmark], aim.farthest[landmark] = UNREACHED, 0


@routine
def _aim_at(state: State, node: int) -> None:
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
def _widen_aim(state: State) -> int:
    """Take in every node within reach of the one goal. Returns the work."""
    layer, aim = state.layer, state.aim
    work = 0
    if layer.shape == GRAPH or state.reach > _WIDEST_SURVEYED_REACH:
        aim.landmarks = 0
        margin = state.reach / measure(layer, EUCLIDEAN, 0.0, 1.0, 0.0)
        margin = int(min(margin, 1e9)) + 0.0 if layer.shape == SQUARE else margin
        aim.low_x, aim.low_y, aim.low_z = aim.low_x - margin, aim.low_y - margin, aim.low_z - margin
        aim.high_x, aim.high_y = aim.high_x + margin, aim.high_y + margin
        aim.high_z += margin
    else:
        goal_x, goal_y = cell_of(layer, state.goals[0].node)
        side = _cells_within(state, state.reach)
        for y in range(max(goal_y - side, 0), min(goal_y + side + 1, layer.height)):
            for x in range(max(goal_x - side, 0), min(goal_x + side + 1, layer.width)):
                if distance_to_goal(state, x, y, EUCLIDEAN, state.reach) <= state.reach:
                    _aim_at(state, y * layer.width + x)
        work = side * side
    if aim.cheapest == math.inf:
        aim.landmarks = 0
    return work + finish_aim(state)


@kernel
def _cells_within(state: State, distance: float) -> int:
    """No cell within a distance lies more rows or columns away than this."""
    return int(distance) if state.layer.shape == SQUARE else int(distance * 1.16) + 1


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


@routine
def scan_for_closest(state: State, budget: int) -> int:
    """Look, a page at a time, through squares that double in size around the goal."""
    layer = state.layer
    goal_x, goal_y = cell_of(layer, state.goals[0].node)
    cells = 0
    while cells < budget * 8:
        radius = layer.size if layer.shape == GRAPH else state.scan_radius
        left, right = max(goal_x - radius, 0), min(goal_x + radius, layer.width - 1)
        top, bottom = max(goal_y - radius, 0), min(goal_y + radius, layer.height - 1)
        across = (right >> PAGE_SHIFT) - (left >> PAGE_SHIFT) + 1
        x = ((left >> PAGE_SHIFT) + state.scan_cursor % across) << PAGE_SHIFT
        y = ((top >> PAGE_SHIFT) + state.scan_cursor // across) << PAGE_SHIFT
        state.scan_cursor += 1
        if y <= bottom:
            last_x, last_y = min(x + PAGE_SIDE - 1, right), min(y + PAGE_SIDE - 1, bottom)
            cells += _scan_page(state, max(x, left), max(y, top), last_x, last_y)
            continue
        needed = _cells_within(state, state.closest_distance)
        if layer.shape == GRAPH or needed <= radius:
            state.scan_radius = 0
            break
        state.scan_radius, state.scan_cursor = min(2 * radius, needed), 0
    return cells // 8 + 1


@kernel
def _scan_page(state: State, left: int, top: int, right: int, bottom: int) -> int:
    layer = state.layer
    summary = layer.page_regions[page_of(layer, left, top)]
    if summary == EMPTY or (summary != MIXED and region_of(layer, summary) != state.home):
        return 1
    goal_x, goal_y = cell_of(layer, state.goals[0].node)
    dx, dy = max(max(left - goal_x, goal_x - right), 0), max(max(top - goal_y, goal_y - bottom), 0)
    beyond = _cells_within(state, state.closest_distance) + 1
    if layer.shape != GRAPH and dx * dx + dy * dy > beyond * beyond * _slack(state):
        return 1
    for y in range(top, bottom + 1):
        for node in range(y * layer.width + left, y * layer.width + right + 1):
            if layer.costs[node] < math.inf and region_of(layer, node) == state.home:
                _consider(state, node)
    return (right - left + 1) * (bottom - top + 1)


@kernel
def _slack(state: State) -> int:
    """Other metrics can call a diagonal as short as its side."""
    return 1 if state.rules.closeness == EUCLIDEAN else 2


@kernel
def _consider(state: State, node: int) -> None:
    """Keep the aim on the closest nodes seen, or on all that are within reach."""
    x, y = cell_of(state.layer, node)
    distance = distance_to_goal(state, x, y, state.reach_metric, math.inf)
    distance = max(distance, state.reach)
    if distance * SAME_DISTANCE < state.closest_distance:
        state.closest_distance = distance
        _clear_aim(state)
    if distance <= state.closest_distance * SAME_DISTANCE:
        _aim_at(state, node)
