"""Copying a search's labels out of its pages, and reading the copies.

A copy covers a window of whole pages, cut off at the layer's edges. It has a cost and a parent
for each node, row by row. Where the search has not been, they are infinity and `NO_PARENT`.
"""

import math

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.goals import estimate
from pathplugin.kernels.layer import (
    PAGE_SHIFT,
    PAGE_SIDE,
    Layer,
    cell_of,
    page_of,
    step_cost,
    steps_from,
)
from pathplugin.kernels.state import State, label_in, label_of, parent_in
from pathplugin.kernels.structs import Byte, Int32, Span, lowest_bit

NO_PARENT = -1
_COPY_WORK, _SKIPPED_PER_WORK = 6, 32  # for pages


@entry
def find_window(state: State) -> tuple[int, int, int, int]:
    """The left, top, width and height of a window that holds every label."""
    layer = state.layer
    first = state.touched[0] if state.touched_count else 0
    left = right = first % layer.pages_wide
    top = bottom = first // layer.pages_wide
    for index in range(state.touched_count):
        row, column = divmod(state.touched[index], layer.pages_wide)
        left, right = min(left, column), max(right, column)
        top, bottom = min(top, row), max(bottom, row)
    width = min((right + 1) * PAGE_SIDE, layer.width) - left * PAGE_SIDE
    height = min((bottom + 1) * PAGE_SIDE, layer.height) - top * PAGE_SIDE
    return left * PAGE_SIDE, top * PAGE_SIDE, width, height


@entry
def export_pages(
    state: State, left: int, top: int, width: int, height: int,
    costs: Span[float], parents: Span[Int32], only_stale: bool, done: int, budget: int,
) -> tuple[int, int]:  # fmt: skip
    """Copy a window's pages, after those that are `done`. Returns how many are, and the work."""
    across, work = (width + PAGE_SIDE - 1) >> PAGE_SHIFT, 0
    x, y = done % across * PAGE_SIDE, done // across * PAGE_SIDE
    while y < height and work <= max(budget, 0) * _SKIPPED_PER_WORK:
        page = page_of(state.layer, left + x, top + y)
        if not only_stale or state.stale[page]:
            columns = min(PAGE_SIDE, width - x)
            for row in range(min(PAGE_SIDE, height - y)):
                _export_row(state, page, row, columns, (y + row) * width + x, costs, parents)
            work += _COPY_WORK * _SKIPPED_PER_WORK
        if state.rules.outlasts_edits:
            state.stale[page] = False
        x, y = (x + PAGE_SIDE, y) if x + PAGE_SIDE < width else (0, y + PAGE_SIDE)
        done, work = done + 1, work + 1
    return done, work // _SKIPPED_PER_WORK


@kernel
def _export_row(
    state: State, page: int, row: int, columns: int, slot: int,
    costs: Span[float], parents: Span[Int32],
) -> None:  # fmt: skip
    address = state.pages[page]
    for column in range(columns):
        label = label_in(address if address else state.first_chunk, column, row)
        seen = (address != 0) & (label.stamp >= state.stamp)
        costs[slot + column] = label.cost if seen else math.inf
        parents[slot + column] = parent_in(label.origin) if seen else NO_PARENT


@entry
def describe(state: State, nodes: Span[Int32], estimates: Span[float], closed: Span[Byte]) -> None:
    """The estimate of each node that the search has seen, and whether it has been expanded."""
    for index in range(len(nodes)):
        x, y = cell_of(state.layer, nodes[index])
        estimates[index] = estimate(state, x, y)
        closed[index] = label_of(state, x, y).stamp != state.stamp


@kernel
def _slot_of(layer: Layer, left: int, top: int, width: int, height: int, node: int) -> int:
    x, y = cell_of(layer, node)
    inside = left <= x < left + width and top <= y < top + height
    return (y - top) * width + x - left if inside else -1


@entry
def follow_parents(
    layer: Layer, left: int, top: int, width: int, height: int,
    parents: Span[Int32], node: int, chain: Span[Int32],
) -> int:  # fmt: skip
    """Write the chain from a node to its root, as far as it fits, and return its length."""
    count = 0
    while True:
        if count < len(chain):
            chain[count] = node
        count, parent = count + 1, parents[_slot_of(layer, left, top, width, height, node)]
        if parent == node:
            return count
        node = parent


@entry
def step_downhill(
    layer: Layer, left: int, top: int, width: int, height: int,
    costs: Span[float], parents: Span[Int32], nodes: Span[Int32], outdated: bool,
) -> None:  # fmt: skip
    """Replace each node by the next on its way to a field's goal, if it can step there."""
    for index in range(len(nodes)):
        node = nodes[index]
        slot = _slot_of(layer, left, top, width, height, node)
        parent = parents[slot] if slot >= 0 else NO_PARENT
        if layer.costs[node] == math.inf:
            nodes[index] = _way_off_wall(layer, left, top, width, height, costs, node)
        elif parent != NO_PARENT and (not outdated or step_cost(layer, node, parent) < math.inf):
            nodes[index] = parent


@kernel
def _way_off_wall(
    layer: Layer, left: int, top: int, width: int, height: int, costs: Span[float], node: int
) -> int:
    """A field has no costs for walls, but an agent may step off one."""
    x, y = cell_of(layer, node)
    moves, edge = layer.moves[node], layer.first_edge[node] if layer.has_edges else 0
    best, lowest = node, math.inf
    while moves or edge:
        if moves:
            step = layer.steps[steps_from(layer, x, y) + lowest_bit(moves)]
            target, moves = node + step.dy * layer.width + step.dx, moves & (moves - 1)
        else:
            target, edge = layer.edges[edge].target, layer.edges[edge].next
        slot = _slot_of(layer, left, top, width, height, target)
        cost = step_cost(layer, node, target) + costs[slot] if slot >= 0 else math.inf
        if cost < lowest:
            best, lowest = target, cost
    return best
