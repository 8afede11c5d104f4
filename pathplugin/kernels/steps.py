"""Successors one step away: a cell's moves, and a node's edges or links."""

import math

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.landmarks import in_quanta, survey_cost
from pathplugin.kernels.layer import GRAPH, cell_of, steps_from
from pathplugin.kernels.state import BACKWARD, FORWARD, State, has_seen, label_of, offer
from pathplugin.kernels.structs import Int32, Span, lowest_bit

_EDGES_PER_NODE = 8
_MODULUS = 2**31 - 1  # Park and Miller's generator
_MULTIPLIER = 48271


@kernel
def list_neighbours(state: State, x: int, y: int, cost: float, with_moves: bool) -> None:
    layer = state.layer
    if with_moves and layer.shape != GRAPH:
        _list_moves(state, x, y, cost)
    if layer.has_edges:
        _list_edges(state, y * layer.width + x, cost)


@kernel
def _list_moves(state: State, x: int, y: int, cost: float) -> None:
    layer, travel = state.layer, state.rules.travel
    node = y * layer.width + x
    moves, first_step, here = layer.moves[node], steps_from(layer, x, y), layer.costs[node]
    while moves:
        step = layer.steps[first_step + lowest_bit(moves)]
        moves &= moves - 1
        there = layer.costs[node + step.dy * layer.width + step.dx]
        if travel == FORWARD:
            price = step.length * there
        elif travel == BACKWARD:
            price = step.length * here
        else:
            price = survey_cost(layer, step.length, here, there)
        offer(state, x + step.dx, y + step.dy, cost + price, node)


@kernel
def _list_edges(state: State, node: int, cost: float) -> None:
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
            offer(state, x, y, cost + price, ~node)
    state.work += count // _EDGES_PER_NODE


@routine
def shuffle_successors(state: State) -> None:
    for count in range(state.pending, 1, -1):
        state.random = state.random * _MULTIPLIER % _MODULUS
        one, other = state.successors[count - 1], state.successors[state.random % count]
        one.x, other.x = other.x, one.x
        one.y, other.y = other.y, one.y
        one.cost, other.cost = other.cost, one.cost
        one.parent, other.parent = other.parent, one.parent


@entry
def list_new_ways(state: State, nodes: Span[Int32]) -> int:
    """List steps from expanded nodes to unseen ones, which only an edit can have opened.

    Stops after the first node that has some. Returns how many nodes it looked at.
    """
    for index in range(len(nodes)):
        x, y = cell_of(state.layer, nodes[index])
        if has_seen(state, x, y):
            list_neighbours(state, x, y, label_of(state, x, y).cost, True)
            for listed in range(state.pending):
                if not has_seen(state, state.successors[listed].x, state.successors[listed].y):
                    return index + 1
            state.pending = 0
    return len(nodes)
