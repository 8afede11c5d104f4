"""Successors one step away: a cell's moves, and a node's edges or links."""

import math

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.landmarks import in_quanta, survey_cost
from pathplugin.kernels.layer import GRAPH, SQUARE, cell_of, cost_of_open, steps_from
from pathplugin.kernels.state import (
    AS_ROOT,
    BACKWARD,
    BY_EDGE,
    FORWARD,
    State,
    has_seen,
    label_of,
    offer,
)
from pathplugin.kernels.structs import Int32, Span, lowest_bit

_EDGES_PER_NODE = 4
_MODULUS = 2**31 - 1  # Park and Miller's generator
_MULTIPLIER = 48271


@kernel
def list_moves(state: State, x: int, y: int, cost: float, arrival: int) -> None:
    layer, travel = state.layer, state.rules.travel
    node = y * layer.width + x
    moves, first_step, here = layer.moves[node], steps_from(layer, x, y), cost_of_open(layer, node)
    if arrival < BY_EDGE and layer.shape == SQUARE and not state.rules.outlasts_edits:
        moves &= ~_outdone(state, node, moves, arrival)
    while moves:
        direction = lowest_bit(moves)
        moves &= moves - 1
        step = layer.steps[first_step + direction]
        target = node + step.dy * layer.width + step.dx
        if travel == FORWARD:
            price = (step.nudged if state.goal_count else step.length) * cost_of_open(layer, target)
        elif travel == BACKWARD:
            price = step.length * here
        else:
            price = survey_cost(layer, step.length, here, cost_of_open(layer, target))
        offer(state, x + step.dx, y + step.dy, cost + price, node, direction)


@kernel
def _outdone(state: State, node: int, moves: int, arrival: int) -> int:
    """The moves to cells that the parent reaches no dearer without this one."""
    layer, is_straight = state.layer, 1 - (arrival & 1)
    ahead = (moves | moves << 8) >> arrival  # bit 0 is straight on, and bit 4 is back
    right, left = ahead & 0b00001000, ahead & 0b00100000  # whether there is a way round that side
    outdone, beside = 0b00111000, right >> 1 | left << 1
    uniform = level = layer.min_cost == layer.max_cost
    if state.rules.travel == BACKWARD and not uniform:  # only these two cells' costs count
        step = layer.steps[arrival]
        level = layer.costs[node] == layer.costs[node - step.dy * layer.width - step.dx]
    if level and layer.diagonal_cost <= 2:
        outdone |= beside * is_straight
        # So far the parent has offered each of them a way. Where the frontier need not be the
        # textbook's, cells can also be left to the parent's other successors, as jump points do.
        if uniform and (state.goal_count == 0 or (state.rules.may_jump and state.rules.reopens)):
            outdone |= beside | _diagonals_ahead(beside & ahead) * is_straight
    return outdone << arrival | outdone << arrival >> 8


@kernel
def _diagonals_ahead(sides: int) -> int:
    return (sides & 0b00000100) >> 1 | (sides & 0b01000000) << 1


@kernel
def list_edges(state: State, node: int, cost: float) -> None:
    layer, travel = state.layer, state.rules.travel
    index, count = layer.first_edge[node], 0
    while index:
        edge = layer.edges[index]
        index, count = edge.next, count + 1
        if travel == FORWARD:
            price = edge.cost_out
        elif travel == BACKWARD:
            price = edge.cost_in
        else:
            price = in_quanta(layer, min(edge.cost_out, edge.cost_in))
        if price < math.inf and (layer.shape == GRAPH or layer.costs[edge.target] < math.inf):
            x, y = cell_of(layer, edge.target)
            offer(state, x, y, cost + price, node, BY_EDGE)
    state.work += count // (_EDGES_PER_NODE // 2 if state.aim.landmarks else _EDGES_PER_NODE)


@routine
def shuffle_successors(state: State) -> None:
    for count in range(state.pending, 1, -1):
        state.random = state.random * _MULTIPLIER % _MODULUS
        one, other = state.successors[count - 1], state.successors[state.random % count]
        one.x, other.x = other.x, one.x
        one.y, other.y = other.y, one.y
        one.cost, other.cost = other.cost, one.cost
        one.origin, other.origin = other.origin, one.origin


@routine
def _list_all(state: State, x: int, y: int, cost: float) -> None:
    if state.layer.shape != GRAPH:
        list_moves(state, x, y, cost, AS_ROOT)
    if state.layer.has_edges:
        list_edges(state, y * state.layer.width + x, cost)


@entry
def keep_short_cuts(state: State, nodes: Span[Int32], landmarks: int) -> int:
    """Move to the front, and count, the nodes with a step that breaks the landmarks' invariant."""
    layer, count = state.layer, 0
    for index in range(len(nodes)):
        node, broken, state.pending = nodes[index], False, 0
        if layer.costs[node] < math.inf:
            x, y = cell_of(layer, node)
            _list_all(state, x, y, 0.0)
        for listed in range(state.pending):
            step = state.successors[listed]
            here, there = node, step.y * layer.width + step.x
            for landmark in range(landmarks):
                gap = layer.landmarks[there * layer.landmark_count + landmark]
                broken |= gap - layer.landmarks[here * layer.landmark_count + landmark] > step.cost
        nodes[count] = node
        count += broken
    return count


@entry
def list_new_ways(state: State, nodes: Span[Int32]) -> int:
    """List steps from expanded nodes to unseen ones, which only an edit can have opened.

    Stops after the first node that has some. Returns how many nodes it looked at.
    """
    for index in range(len(nodes)):
        x, y = cell_of(state.layer, nodes[index])
        if has_seen(state, x, y) and label_of(state, x, y).stamp != state.stamp:
            _list_all(state, x, y, label_of(state, x, y).cost)
            for listed in range(state.pending):
                if not has_seen(state, state.successors[listed].x, state.successors[listed].y):
                    return index + 1
            state.pending = 0
    return len(nodes)
