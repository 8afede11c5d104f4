"""Setting a search's `Aim` (see goals.py): at its goals, or at all that is within reach of one.

Where the regions show that the goal is cut off, diversion.py takes over.
"""

import math

from pathplugin.kernels.compiler import kernel, routine
from pathplugin.kernels.goals import (
    SAME_DISTANCE,
    aim_at,
    aim_if_closest,
    cells_within,
    clear_aim,
    distance_to_goal,
    find_home,
    finish_aim,
    goal_box,
    may_reach,
    off_centre,
)
from pathplugin.kernels.landmarks import landmark_gap
from pathplugin.kernels.layer import EUCLIDEAN, GRAPH, SQUARE, cell_of, measure
from pathplugin.kernels.regions import UNKNOWN
from pathplugin.kernels.state import State

_FIRST_SCAN_RADIUS = 2
# Aiming at each node in reach lets landmarks guide the search, but cannot be cut into slices.
_WIDEST_DISC, _WIDEST_RIM, _MOST_LISTED = 24.0, 200.0, 1 << 18
_RIM = 1.5  # its width in cells: no step is longer
_NODES_PER_WORK = 32


@routine
def take_aim(state: State) -> int:
    """Aim at the goals, or start looking for what is closest to them. Returns the work."""
    layer, aim = state.layer, state.aim
    needs_bounds = state.rules.may_use_landmarks and not state.signposted
    aim.landmarks = layer.landmarks_ready if needs_bounds else 0
    aim.edition = layer.landmarks_edition
    find_home(state)
    clear_aim(state)
    reachable = False
    for index in range(state.goal_count):
        node = state.goals[index].node
        if not state.goals[index].benched and (state.reach > 0 or may_reach(state, node)):
            aim_at(state, node)
            reachable = reachable or may_reach(state, node)
    state.diverted = False
    state.scan_radius = state.scan_cursor = 0
    if not reachable and state.reach_metric == state.rules.closeness and state.home != UNKNOWN:
        state.scan_radius = _FIRST_SCAN_RADIUS
        aim.left, aim.top, aim.right, aim.bottom = goal_box(state)
        clear_aim(state)
        aim_if_closest(state, state.start)
        return state.goal_count // 2
    if state.reach > 0:
        return _widen_aim(state)
    if not reachable:
        state.jumping = False  # the search is bound to flood all that it can reach
        aim.landmarks = 0
        for index in range(state.goal_count):
            aim_at(state, state.goals[index].node)
    return finish_aim(state) + state.goal_count // 2


@kernel
def _widen_aim(state: State) -> int:
    """Take in every node within reach of the one goal. Returns the work."""
    layer, aim = state.layer, state.aim
    is_quick_anyway = state.jumping and layer.min_cost == layer.max_cost
    work, widest = 0, _WIDEST_DISC if layer.has_edges or is_quick_anyway else _WIDEST_RIM
    if layer.shape == GRAPH and _pays_to_list_nodes(state):
        work = _aim_at_nodes_in_reach(state)
    elif layer.shape != GRAPH and state.reach <= widest:
        work = _aim_at_cells_in_reach(state)
    else:
        aim.landmarks = 0
        margin = (state.reach + off_centre(state)) / measure(layer, EUCLIDEAN, 0.0, 1.0, 0.0)
        margin = int(min(margin, 1e9)) + 0.0 if layer.shape == SQUARE else margin
        aim.low_x, aim.low_y, aim.low_z = aim.low_x - margin, aim.low_y - margin, aim.low_z - margin
        aim.high_x, aim.high_y = aim.high_x + margin, aim.high_y + margin
        aim.high_z += margin
    if aim.cheapest == math.inf:
        aim.landmarks = 0
    return work + finish_aim(state)


@kernel
def _pays_to_list_nodes(state: State) -> bool:
    """Whether a look at every node is quicker than a search without landmarks."""
    layer, gap = state.layer, landmark_gap(state.layer, state.aim, state.start)
    steps = (gap - state.reach * layer.min_cost) / layer.typical_cost
    return steps > 0 and layer.size < min(_NODES_PER_WORK * steps * steps, _MOST_LISTED)


@routine
def _aim_at_nodes_in_reach(state: State) -> int:
    layer, goal = state.layer, state.goals[0]
    points, reach, aimed = layer.positions, state.reach * SAME_DISTANCE, 0
    for node in range(layer.size):
        dx, dy = points[3 * node] - goal.x, points[3 * node + 1] - goal.y
        dz = points[3 * node + 2] - goal.z
        if dx * dx + dy * dy + dz * dz <= reach * reach and layer.costs[node] < math.inf:
            aim_at(state, node)
            aimed += 1
    return layer.size // _NODES_PER_WORK + aimed // 2


@routine
def _aim_at_cells_in_reach(state: State) -> int:
    """Only a link gets into a disc without crossing its rim, so its middle is mostly skipped."""
    layer, side, looked = state.layer, cells_within(state, state.reach), 0
    goal_x, goal_y = cell_of(layer, state.goals[0].node)
    for y in range(max(goal_y - side, 0), min(goal_y + side + 1, layer.height)):
        x = max(goal_x - side, 0)
        while x < min(goal_x + side + 1, layer.width):
            depth = state.reach - distance_to_goal(state, x, y, EUCLIDEAN, state.reach)
            if depth >= 0:
                aim_at(state, y * layer.width + x)
            outside, in_middle = -depth, 0.0 if layer.has_edges else depth - _RIM
            x, looked = x + max(int(max(outside, in_middle)), 1), looked + 1
    return looked // 2
