"""Successors one step away: a cell's moves, and a node's edges or links."""

import math

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.landmarks import in_quanta, survey_cost
from pathplugin.kernels.layer import GRAPH, SQUARE, Layer, cell_of, cost_of_open, steps_from
from pathplugin.kernels.state import (
    AS_ROOT,
    BACKWARD,
    BY_EDGE,
    FORWARD,
    SURVEY,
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
    uniform = layer.min_cost == layer.max_cost
    if arrival < BY_EDGE and layer.shape == SQUARE and (uniform or travel != SURVEY):
        if travel == BACKWARD and not uniform:  # only these two cells' costs count, backwards
            step = layer.steps[arrival]
            uniform = here == layer.costs[node - step.dy * layer.width - step.dx]
        moves &= ~_outdone_by_parent(layer, moves, arrival, uniform)
    while moves:
        direction = lowest_bit(moves)
        moves &= moves - 1
        step = layer.steps[first_step + direction]
        there = cost_of_open(layer, node + step.dy * layer.width + step.dx)
        if travel == FORWARD:
            price = (step.nudged if state.goal_count else step.length) * there
        elif travel == BACKWARD:
            price = step.length * here
        else:
            price = survey_cost(layer, step.length, here, there)
        offer(state, x + step.dx, y + step.dy, cost + price, node, direction)


@kernel
def _outdone_by_parent(layer: Layer, moves: int, arrival: int, uniform: bool) -> int:
    """The moves to cells that the parent has offered a way to already, and no dearer."""
    ahead = (moves | moves << 8) >> arrival  # bit 0 is straight on, and bit 4 is back
    outdone = 0b00111000
    if uniform and layer.diagonal_cost <= 2:
        beside = (ahead & 0b00001000) >> 1 | (ahead & 0b00100000) << 1
        outdone |= beside * (1 - (arrival & 1))
    return outdone << arrival | outdone << arrival >> 8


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
        if has_seen(state, x, y):
            _list_all(state, x, y, label_of(state, x, y).cost)
            for listed in range(state.pending):
                if not has_seen(state, state.successors[listed].x, state.successors[listed].y):
                    return index + 1
            state.pending = 0
    return len(nodes)
