"""Bringing a finished flood up to date with edits (after Ramalingam and Reps, 1996).

A flood's labels form trees. Where an edit has broken the step to a label's parent, or made it
dearer, that label is forgotten with all that grew from it. The labels around the gap and around
the edit are opened again, and the flood runs on from them.

`doubted` lists the nodes concerned, each at most twice: when it is opened and when it is
forgotten. `state.stale` marks the pages that will have to be exported again.
"""

import math

from pathplugin.kernels import frontier as queue
from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.layer import GRAPH, cell_of, contains, page_of, step_cost, steps_from
from pathplugin.kernels.state import (
    BACKWARD,
    State,
    arrival_in,
    has_seen,
    label_of,
    offer,
    parent_in,
)
from pathplugin.kernels.structs import Int32, Span

_FORGOTTEN = 0  # as a stamp


@entry
def doubt_edited(state: State, edited: Span[Int32], doubted: Span[Int32], count: int) -> int:
    """Add the labels at edited nodes to the `count` that are doubted. Returns the new count."""
    for index in range(len(edited)):
        x, y = cell_of(state.layer, edited[index])
        if has_seen(state, x, y):
            count = _doubt(state, x, y, not _still_holds(state, x, y), doubted, count)
    return count


@entry
def doubt_neighbours(
    state: State, doubted: Span[Int32], done: int, count: int, budget: int
) -> tuple[int, int]:
    """Add the labels beside forgotten ones. Returns how many are done, and the new count."""
    layer, last = state.layer, done + max(budget, 1)
    while done < min(count, last):
        node, done = doubted[done], done + 1
        x, y = cell_of(layer, node)
        if has_seen(state, x, y):
            continue
        for direction in range(0 if layer.shape == GRAPH else 8):
            step = layer.steps[steps_from(layer, x, y) + direction]
            if contains(layer, x + step.dx, y + step.dy):
                count = _doubt_neighbour(state, node, x + step.dx, y + step.dy, doubted, count)
        edge = layer.first_edge[node] if layer.has_edges else 0
        while edge:
            far_x, far_y = cell_of(layer, layer.edges[edge].target)
            count = _doubt_neighbour(state, node, far_x, far_y, doubted, count)
            edge = layer.edges[edge].next
    return done, count


@entry
def reopen(state: State, doubted: Span[Int32]) -> None:
    """List the doubted labels that were not forgotten as successors, just as they are."""
    if state.frontier.count == 0:  # its keys start low again
        queue.clear(state.frontier, state.frontier.buckets_per_cost, state.frontier.loose)
    for index in range(len(doubted)):
        x, y = cell_of(state.layer, doubted[index])
        if has_seen(state, x, y):
            label = label_of(state, x, y)
            label.stamp = _FORGOTTEN
            offer(state, x, y, label.cost, parent_in(label.origin), arrival_in(label.origin))


@kernel
def _still_holds(state: State, x: int, y: int) -> bool:
    layer, label, backward = state.layer, label_of(state, x, y), state.rules.travel == BACKWARD
    node, parent = y * layer.width + x, parent_in(label.origin)
    if backward and layer.costs[node] == math.inf:
        return False
    if parent == node:
        return True
    parent_x, parent_y = cell_of(layer, parent)
    if not has_seen(state, parent_x, parent_y):  # forgotten while a link between them was away
        return False
    price = step_cost(layer, node, parent) if backward else step_cost(layer, parent, node)
    return label_of(state, parent_x, parent_y).cost + price <= label.cost


@kernel
def _doubt_neighbour(
    state: State, forgotten: int, x: int, y: int, doubted: Span[Int32], count: int
) -> int:
    if not has_seen(state, x, y):
        return count
    is_child = parent_in(label_of(state, x, y).origin) == forgotten
    return _doubt(state, x, y, is_child, doubted, count)


@kernel
def _doubt(state: State, x: int, y: int, forget: bool, doubted: Span[Int32], count: int) -> int:
    label = label_of(state, x, y)
    if label.stamp == state.stamp and not forget:
        return count  # it is listed already
    label.stamp = _FORGOTTEN if forget else state.stamp
    state.stale[page_of(state.layer, x, y)] = True
    doubted[count] = y * state.layer.width + x
    return count + 1
