"""Finding the cheapest of several goals, a few at a time.

One aim at goals that lie all round the start guides nothing. So each goal has a lower `bound` on
its cost, and a round of the search aims only at the lowest and its close neighbours; the rest are
`benched`. What the round finds raises their bounds, and it wins if no bound is lower. Where bounds
are too loose to settle it soon, a last round aims at every goal that could still win.
"""

import math

from pathplugin.kernels.compiler import kernel, routine
from pathplugin.kernels.goals import (
    aim_at,
    clear_aim,
    distance_between,
    find_home,
    goal_box,
    may_reach,
)
from pathplugin.kernels.landmarks import end_halves, landmark_gap
from pathplugin.kernels.layer import GRAPH
from pathplugin.kernels.state import State

_MOST_ROUNDS = 8
_CLOSE = 1 / 16  # of the way there
_ROUNDING = 1 + 1e-9
_CELLS_PER_PACKED_GOAL = 4
_GOALS_PER_WORK = 8


@routine
def open_contest(state: State) -> int:
    """Bound every goal and pick the first round's, if the tables allow. Returns the work."""
    layer, aim = state.layer, state.aim
    if layer.landmarks_ready == 0 or _fill_their_box(state):
        return 0
    aim.landmarks = layer.landmarks_ready if layer.costs[state.start] < math.inf else 0
    clear_aim(state)
    aim_at(state, state.start)
    scale = state.scale if layer.shape == GRAPH or not layer.has_edges else 0.0
    for index in range(state.goal_count):
        goal = state.goals[index]
        goal.bound = math.inf
        if layer.costs[goal.node] < math.inf:
            halves = end_halves(layer, layer.costs[state.start], layer.costs[goal.node])
            straight = scale * distance_between(state, state.start, goal, state.rules.metric)
            goal.bound = max(straight, landmark_gap(layer, aim, goal.node) + halves)
    state.rounds_left, state.cheapest_found = _MOST_ROUNDS, math.inf
    return _pick(state, _favourite(state)) + state.goal_count // 2


@routine
def needs_another_round(state: State) -> bool:
    """Judge the round that has just found a goal, and pick the next one's goals."""
    cost, weight = state.closest_cost, state.rules.weight
    state.cheapest_found = min(state.cheapest_found, cost)
    for index in range(state.goal_count):
        goal = state.goals[index]
        if not goal.benched:
            goal.bound = max(goal.bound, cost / weight)
        if goal.node == state.closest:  # rounding must not keep it out of the last round
            goal.bound = min(goal.bound, cost)
    favourite = _favourite(state)
    if favourite < 0 or cost <= state.goals[favourite].bound * weight * _ROUNDING:
        return False
    state.work += _pick(state, favourite)
    return True


@kernel
def _fill_their_box(state: State) -> bool:
    """A row or a patch of goals is as good as one."""
    left, top, right, bottom = goal_box(state)
    area = (right - left + 1) * (bottom - top + 1)
    return state.layer.shape != GRAPH and area <= _CELLS_PER_PACKED_GOAL * state.goal_count


@routine
def _favourite(state: State) -> int:
    """The goal with the lowest bound, of those that are not cut off; -1 if all are."""
    find_home(state)
    favourite, lowest = -1, math.inf
    for index in range(state.goal_count):
        goal = state.goals[index]
        if goal.bound < lowest and may_reach(state, goal.node):
            favourite, lowest = index, goal.bound
    return favourite


@routine
def _pick(state: State, favourite: int) -> int:
    """Bench the goals that the next round ignores. Returns the work."""
    state.rounds_left = state.rounds_left - 1 if favourite >= 0 else 0
    centre, metric = state.goals[max(favourite, 0)], state.rules.metric
    way_there = distance_between(state, state.start, centre, metric)
    radius = _CLOSE * way_there if state.rounds_left else math.inf
    for index in range(state.goal_count):
        goal = state.goals[index]
        is_beaten = goal.bound > state.cheapest_found * _ROUNDING and index != favourite
        goal.benched = is_beaten or distance_between(state, centre.node, goal, metric) > radius
    return state.goal_count // _GOALS_PER_WORK
