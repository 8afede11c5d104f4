"""The first step from every node of a small graph to every other.

`signposts[goal * size + node]` is the edge to take, or 0 where there is no way. A search that has
them lists that one successor. They hold only for the graph as it was: any edit takes them down.
"""

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.layer import cell_of
from pathplugin.kernels.state import BY_EDGE, State, has_seen, label_of, offer, parent_in


@entry
def post_signs(state: State, goal: int) -> None:
    """Fill in the signposts to a goal, from a finished flood back from it."""
    layer = state.layer
    for node in range(layer.size):
        x, y = cell_of(layer, node)
        edge = layer.first_edge[node] if node != goal and has_seen(state, x, y) else 0
        while edge and layer.edges[edge].target != parent_in(label_of(state, x, y).origin):
            edge = layer.edges[edge].next
        layer.signposts[goal * layer.size + node] = edge


@kernel
def signpost_at(state: State, node: int) -> int:
    layer = state.layer
    return layer.signposts[state.goals[0].node * layer.size + node] if layer.signposts_ready else 0


@kernel
def follow_signpost(state: State, node: int, cost: float) -> None:
    """List the one successor. If an edit has taken the sign down, the search runs dry."""
    index = signpost_at(state, node)
    if index:
        edge = state.layer.edges[index]
        x, y = cell_of(state.layer, edge.target)
        offer(state, x, y, cost + edge.cost_out, node, BY_EDGE)
