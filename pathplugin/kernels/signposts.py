"""The first step from every node of a small graph to every other.

`signposts[goal * size + node]` is `NO_WAY`, or else holds the next node in its low bits, and above
them how many of the node's edges to skip on the way to the one that leads there. (A graph never
gains or loses an edge, so those of a node lie side by side.) A search that has signposts jumps from
its start to the goal. They hold only for the graph as it was: any edit takes them down.
"""

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.layer import Layer, cell_of, page_of
from pathplugin.kernels.state import (
    BY_EDGE,
    State,
    has_seen,
    label_in,
    label_of,
    offer,
    origin_of,
    parent_in,
    take_page,
)
from pathplugin.kernels.structs import prefetch_item

NO_WAY = -1
_NODE_BITS, _MOST_SKIPPED = 11, 15  # fill an Int16
MOST_NODES = 1 << _NODE_BITS
_STEPS_PER_WORK, _SIGNS_PER_CACHE_LINE = 4, 32


@entry
def post_signs(state: State, goal: int) -> None:
    """Fill in the signposts to a goal, from a finished flood back from it."""
    layer = state.layer
    for node in range(layer.size):
        x, y = cell_of(layer, node)
        sign = NO_WAY
        if node != goal and has_seen(state, x, y):
            onward, first = parent_in(label_of(state, x, y).origin), layer.first_edge[node]
            sign = min(_edge_to(layer, onward, first) - first, _MOST_SKIPPED) << _NODE_BITS | onward
        layer.signposts[goal * layer.size + node] = sign


@kernel
def signpost_at(state: State, node: int) -> int:
    layer = state.layer
    row = state.goals[0].node * layer.size
    return layer.signposts[row + node] if layer.signposts_ready else NO_WAY


@routine
def follow_signposts(state: State) -> int:
    """Label the way from the start, and list the goal. Returns the work.

    If an edit has taken the signs down, the search runs dry.
    """
    layer, node, cost, steps = state.layer, state.start, 0.0, 0
    for line in range(0, layer.size, _SIGNS_PER_CACHE_LINE):
        prefetch_item(layer.signposts, state.goals[0].node * layer.size + line)
    sign = signpost_at(state, node)
    while sign != NO_WAY:
        parent, node = node, sign & (MOST_NODES - 1)
        edge = _edge_to(layer, node, layer.first_edge[parent] + (sign >> _NODE_BITS))
        cost, steps = cost + layer.edges[edge].cost_out, steps + 1
        x, y = cell_of(layer, node)
        sign = signpost_at(state, node)
        if sign == NO_WAY:
            offer(state, x, y, cost, parent, BY_EDGE)
        else:
            # So small a graph never needs a second chunk.
            page = state.pages[page_of(layer, x, y)] or take_page(state, page_of(layer, x, y))
            label = label_in(page, x, y)
            label.cost, label.origin = cost, origin_of(parent, BY_EDGE)
            label.stamp = state.stamp + 1
    return steps // _STEPS_PER_WORK


@kernel
def _edge_to(layer: Layer, target: int, edge: int) -> int:
    while layer.edges[edge].target != target:
        edge += 1
    return edge
