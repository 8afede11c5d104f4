"""The one search loop.

Algorithms differ in the key that orders the frontier, worlds and jump points in how they list
successors, and goals in their reach. A distance field or a landmark's table is the same loop with
no goal.

The loop alternates between relaxing the listed successors and expanding the next node. It returns
when its budget is spent, or when it needs something from Python; `state.relaxed` keeps its place.
"""

import math

from pathplugin.kernels import frontier as queue
from pathplugin.kernels.aiming import take_aim
from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.contest import needs_another_round, open_contest
from pathplugin.kernels.diversion import scan_for_closest
from pathplugin.kernels.goals import (
    SAME_DISTANCE,
    distance_to_goal,
    estimate,
    find_home,
)
from pathplugin.kernels.jump_tables import turn_slot
from pathplugin.kernels.jumps import MOST_SUCCESSORS, list_jumps
from pathplugin.kernels.layer import (
    EUCLIDEAN,
    GRAPH,
    NUDGED_OCTILE,
    Layer,
    cell_of,
    page_of,
    position,
)
from pathplugin.kernels.signposts import NO_WAY, follow_signposts, signpost_at
from pathplugin.kernels.state import (
    AS_ROOT,
    AT_LIMIT,
    BY_DEPTH,
    BY_ESTIMATE,
    BY_TOTAL,
    EXHAUSTED,
    FORWARD,
    FOUND,
    NEEDS_ENTRIES,
    NEEDS_ESTIMATE,
    NEEDS_PAGES,
    PAUSED,
    SURVEY,
    Rules,
    State,
    arrival_in,
    forget_labels,
    label_in,
    label_of,
    offer,
    take_page,
)
from pathplugin.kernels.steps import list_edges, list_moves, shuffle_successors
from pathplugin.kernels.structs import Int32, Span, prefetch_item

NO_NODE = -1
NEEDS_REFIT = -1  # the state has too few pages for the world, or no stamps left
LAST_STAMP = 1 << 30
_CACHED_CELLS = 600_000  # on larger maps jumps miss the cache, and take longer
# For each step's cost. The ring should span the usual rise of a key, and no more.
_EVEN_BUCKETS, _UNEVEN_BUCKETS, _JUMPING_BUCKETS = 512.0, 128.0, 16.0


@entry
def begin(state: State, layer: Layer, rules: Rules, start: int, goal: int, reach: float) -> int:
    """Start a search, and return the work, or `NEEDS_REFIT`.

    With `NO_NODE` for a goal, it is the one already in `state.goals`; for a start, it is a flood
    that waits for its seeds.
    """
    if layer.page_count > len(state.pages) or state.stamp >= LAST_STAMP:
        return NEEDS_REFIT
    state.layer, state.rules, state.start, state.random = layer, rules, start, rules.seed
    state.expanded = state.scan_radius = state.rounds_left = 0
    # An order that ignores cost may walk to a cell that a link reaches for less.
    may_miss_link = rules.order != BY_TOTAL and layer.has_edges
    state.needs_pricing = layer.metric == NUDGED_OCTILE or may_miss_link
    state.jumping, state.signposted = rules.may_jump and layer.jumps_ready, False
    per_step = _EVEN_BUCKETS if layer.min_cost == layer.max_cost else _UNEVEN_BUCKETS
    per_step = _JUMPING_BUCKETS if state.jumping else per_step
    buckets_per_cost = 1.0 if rules.order == BY_DEPTH else per_step / layer.typical_cost
    if start == NO_NODE:
        state.goal_count = state.aim.landmarks = 0
        loose = layer.shape != GRAPH and 64 * layer.min_cost > layer.typical_cost
        unit = layer.quantum if rules.travel == SURVEY else 1.0
        _clear(state, unit / layer.min_cost if loose else unit * buckets_per_cost, loose)
        return 0
    if goal != NO_NODE:
        x, y = cell_of(layer, goal)
        only = state.goals[0]
        only.x, only.y, only.z = position(layer, x, y)
        only.node, only.benched = goal, False
        state.goal_count = 1
        if rules.may_use_landmarks and reach == 0:
            state.signposted = signpost_at(state, start) != NO_WAY
    state.reach, state.reach_metric = reach, EUCLIDEAN if reach else rules.closeness
    state.scale = layer.min_cost * rules.discount
    work = open_contest(state) if state.goal_count > 1 and rules.may_hold_rounds else 0
    return work + _set_out(state, buckets_per_cost)


@kernel
def _clear(state: State, buckets_per_cost: float, loose: bool) -> None:
    forget_labels(state)
    queue.clear(state.frontier, buckets_per_cost, loose)
    state.pending = state.relaxed = 0
    state.outcome, state.closest = PAUSED, state.start
    state.closest_distance = state.closest_cost = math.inf


@kernel
def _set_out(state: State, buckets_per_cost: float) -> int:
    _clear(state, buckets_per_cost, False)
    x, y = cell_of(state.layer, state.start)
    offer(state, x, y, 0.0, state.start, AS_ROOT)
    return take_aim(state)


@entry
def seed(state: State, nodes: Span[Int32]) -> None:
    """Start a flood from these nodes; a survey resumes from their distances in its table."""
    for index in range(len(nodes)):
        node = nodes[index]
        x, y = cell_of(state.layer, node)
        if state.layer.costs[node] < math.inf or state.rules.travel == FORWARD:
            cost = _surveyed(state, node) if state.rules.mends else 0.0
            offer(state, x, y, cost, node, AS_ROOT)


@entry
def advance(state: State, budget: int) -> int:
    """Search until about `budget` nodes of work are done. Returns the outcome."""
    state.work = 0
    if state.outcome == FOUND or state.outcome == AT_LIMIT:
        return state.outcome
    if len(state.successors) < MOST_SUCCESSORS + state.layer.max_degree:
        return NEEDS_ENTRIES
    if state.aim.edition != state.layer.landmarks_edition:
        state.aim.landmarks = 0
    if state.scan_radius and not find_home(state):
        state.closest_distance = math.inf
        take_aim(state)
    if state.scan_radius:
        scan_for_closest(state, budget)
        if state.scan_radius:
            return PAUSED
    state.outcome = _search(state, budget)
    if state.outcome == FOUND and state.rounds_left and needs_another_round(state):
        state.work += _set_out(state, state.frontier.buckets_per_cost)
    return state.outcome


@entry
def accept_estimate(state: State, value: float) -> None:
    """Queue the successor that Python was asked about."""
    successor = state.successors[state.relaxed - 1]
    node = successor.y * state.layer.width + successor.x
    _note_if_closest(state, node, value, successor.cost)
    queue.push(state.frontier, _key(state, successor.cost, value), node)


@kernel
def _search(state: State, budget: int) -> int:
    layer, frontier = state.layer, state.frontier
    while True:
        if frontier.count + state.pending >= len(frontier.entries):
            return NEEDS_ENTRIES
        while state.relaxed < state.pending:
            need = _relax_next(state)
            if need != PAUSED:
                return need
        state.pending = state.relaxed = 0
        if frontier.count == 0:
            return EXHAUSTED
        if state.work >= budget:
            return PAUSED
        node = queue.pop(frontier)
        x, y = cell_of(layer, node)
        if state.jumping:
            prefetch_item(layer.turns, turn_slot(node, 0))
        label = label_of(state, x, y)
        if label.stamp != state.stamp:
            continue  # an entry that a cheaper one has overtaken
        if state.expanded >= state.rules.node_limit:
            return AT_LIMIT
        label.stamp += 1
        state.expanded += 1
        state.work += 1
        if state.goal_count and _is_goal(state, x, y, label.cost):
            state.closest, state.closest_cost = node, label.cost
            return FOUND
        _expand(state, x, y, label.cost, arrival_in(label.origin))


@kernel
def _is_goal(state: State, x: int, y: int, cost: float) -> bool:
    rules = state.rules
    limit = max(state.reach, 0.0 if rules.asks else state.closest_distance * SAME_DISTANCE)
    distance = distance_to_goal(state, x, y, rules.closeness, limit)
    if not rules.asks:
        _note_if_closest(state, y * state.layer.width + x, distance, cost)
    if state.reach_metric != rules.closeness:
        distance = _distance_for_reach(state, x, y)
    return distance <= state.reach


@routine
def _distance_for_reach(state: State, x: int, y: int) -> float:
    return distance_to_goal(state, x, y, state.reach_metric, state.reach)


@kernel
def _note_if_closest(state: State, node: int, distance: float, cost: float) -> None:
    nearer = distance * SAME_DISTANCE < state.closest_distance
    if nearer or (distance <= state.closest_distance * SAME_DISTANCE and cost < state.closest_cost):
        state.closest, state.closest_distance, state.closest_cost = node, distance, cost


@kernel
def _expand(state: State, x: int, y: int, cost: float, arrival: int) -> None:
    layer, rules = state.layer, state.rules
    node = y * layer.width + x
    if rules.travel == SURVEY:
        layer.landmarks[node * layer.landmark_count + rules.landmark] = int(cost)
    elif rules.outlasts_edits:
        state.stale[page_of(layer, x, y)] = True
    if state.jumping:
        swept = list_jumps(state, x, y, cost, arrival)
        state.work += (swept + state.pending) * (4 if layer.size > _CACHED_CELLS else 3) >> 2
    elif layer.shape != GRAPH:
        list_moves(state, x, y, cost, arrival)
        state.work += state.aim.landmarks > 0
    if state.signposted and node == state.start:
        state.work += follow_signposts(state)
    elif layer.has_edges:
        list_edges(state, node, cost)
    if state.random:
        shuffle_successors(state)


@kernel
def _relax_next(state: State) -> int:
    """Queue the next listed successor if it is an improvement. Returns `PAUSED`, or a need."""
    layer, rules = state.layer, state.rules
    successor = state.successors[state.relaxed]
    x, y, cost = successor.x, successor.y, successor.cost
    node = y * layer.width + x
    page = state.pages[page_of(layer, x, y)]
    if page == 0:
        if state.chunk_next == state.chunk_end:
            return NEEDS_PAGES
        page = take_page(state, page_of(layer, x, y))
    state.relaxed += 1
    label = label_in(page, x, y)
    seen, known = label.stamp >= state.stamp, label.cost * rules.improvement
    if cost >= (known if seen else rules.cost_limit):
        return PAUSED
    if label.stamp > state.stamp:
        # Pruned successors count on reopening, whatever the weight.
        if not (rules.reopens or state.jumping):
            return PAUSED
        state.needs_pricing |= rules.weight > 1 or rules.asks
    if rules.mends and cost >= _surveyed(state, node) and arrival_in(successor.origin) != AS_ROOT:
        return PAUSED
    label.cost, label.origin, label.stamp = cost, successor.origin, state.stamp
    if rules.asks:
        return NEEDS_ESTIMATE
    if state.goal_count:
        key = _key(state, cost, estimate(state, x, y))
    else:
        key = cost
        if layer.min_cost < layer.max_cost:  # a flood is sure to expand it
            prefetch_item(layer.costs, node)
    queue.push(state.frontier, key, node)
    return PAUSED


@kernel
def _surveyed(state: State, node: int) -> float:
    return state.layer.landmarks[node * state.layer.landmark_count + state.rules.landmark] + 0.0


@kernel
def _key(state: State, cost: float, ahead: float) -> float:
    order = state.rules.order
    if order == BY_TOTAL:
        return cost + state.rules.weight * ahead
    if order == BY_ESTIMATE:
        return ahead
    return state.frontier.level + 1.0 if order == BY_DEPTH else 0.0
