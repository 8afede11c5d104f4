"""Copying a search's labels out of its pages, and reading the copies.

A copy covers a window of whole pages, cut off at the world's edges. It has a cost and a parent for
each node, row by row, in its "slot". Where the search has not been, they are infinity and -1.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.engine.labels import LABEL_BYTES, Labels, label_at, parent_in
from pathplugin.engine.workspace import Workspace
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.runtime.memory import SMALL, lazy_zeros
from pathplugin.runtime.tasks import LONGEST_SLICE, Meter, Steps
from pathplugin.topology.base import (
    PAGE_SHIFT,
    PAGE_SIDE,
    Topology,
    is_open,
    own_step,
    own_ways,
    step_between,
)
from pathplugin.topology.numbering import Nodes

_NO_PARENT = -1
_COPY_WORK, _SKIPPED_PER_WORK = 6, 32  # for pages
_EVERY_PAGE = np.empty(0, np.bool_)
_USUAL_WAY = 2048  # nodes: a longer one is followed twice
_FLOAT, _INT32 = np.dtype(np.float64), np.dtype(np.int32)
_new = tuple.__new__  # three times as quick as calling a NamedTuple


class Window(NamedTuple):
    left: int
    top: int
    width: int
    height: int


class Export(NamedTuple):
    window: Window
    stride: int  # the world's width
    costs: NDArray[np.float64]
    parents: Nodes

    def slots(self, nodes: Any) -> Any:
        """The slot of a node, or of an array of them; -1 outside the window."""
        left, top, width, height = self.window
        y, x = divmod(nodes, self.stride)
        x, y = x - left, y - top
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return inside * (y * width + x + 1) - 1

    def nodes(self, slots: NDArray[Any]) -> Nodes:
        left, top, width, _ = self.window
        y, x = np.divmod(slots, width)
        nodes: Nodes = ((y + top) * self.stride + x + left).astype(np.int32, copy=False)
        return nodes

    def way_to_root(self, world: Topology, node: int) -> Nodes:
        length = _USUAL_WAY
        while True:
            way = np.empty(length, np.int32)
            length = _follow_parents(world, self.window, self.parents, node, way)
            if length <= len(way):
                return way[:length]

    def step_downhill(self, world: Topology, nodes: Nodes, outdated: bool) -> None:
        """Replace each node but -1 by the next on its way to a root, if it can step there."""
        _step_downhill(world, self.window, self.costs, self.parents, nodes, outdated)


def export(
    meter: Meter,
    space: Workspace,
    earlier: Export | None = None,
    changed: NDArray[np.bool_] = _EVERY_PAGE,
) -> Steps[Export]:
    """Into an `earlier` export that has room for them, only the `changed` pages are copied."""
    world, labels = space.world, space.labels
    window = _, _, width, height = _new(Window, _find_window(world, labels))
    slots, pages = width * height, changed
    if earlier is None or earlier.window != window:
        new: Any = np.empty if slots < SMALL or meter.left > LONGEST_SLICE // 2 else lazy_zeros
        earlier = _new(Export, (window, world.width, new(slots, _FLOAT), new(slots, _INT32)))
        pages = _EVERY_PAGE
    done, count = 0, -(-width // PAGE_SIDE) * -(-height // PAGE_SIDE)
    while done < count:
        if done:
            yield
        done, work = _copy_pages(
            world, labels, window, earlier.costs, earlier.parents, pages, done, meter.left
        )
        meter.left -= work
    return earlier


@entry
def _find_window(world: Topology, labels: Labels) -> tuple[int, int, int, int]:
    left, top = world.corner_of(labels.touched[0] if labels.touched_count else 0)
    right, bottom = left, top
    for index in range(labels.touched_count):
        x, y = world.corner_of(labels.touched[index])
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    right, bottom = min(right + PAGE_SIDE, world.width), min(bottom + PAGE_SIDE, world.height)
    return left, top, right - left, bottom - top


@entry
def _copy_pages(
    world: Topology, labels: Labels, window: Window, costs: Span[float], parents: Span[Int32],
    changed: Span[bool], done: int, budget: int,
) -> tuple[int, int]:  # fmt: skip
    """Copy a window's pages, after those that are `done`. Returns how many are, and the work."""
    left, top, width, height = window
    across, work = (width + PAGE_SIDE - 1) >> PAGE_SHIFT, 0
    x, y = done % across * PAGE_SIDE, done // across * PAGE_SIDE
    while y < height and work <= max(budget, 0) * _SKIPPED_PER_WORK:
        page, _ = world.page_of((top + y) * world.width + left + x)
        if len(changed) == 0 or changed[page]:
            columns = min(PAGE_SIDE, width - x)
            for row in range(min(PAGE_SIDE, height - y)):
                _copy_row(labels, page, row, columns, (y + row) * width + x, costs, parents)
            work += _COPY_WORK * _SKIPPED_PER_WORK
        x, y = (x + PAGE_SIDE, y) if x + PAGE_SIDE < width else (0, y + PAGE_SIDE)
        done, work = done + 1, work + 1
    return done, work // _SKIPPED_PER_WORK


@kernel
def _copy_row(
    labels: Labels, page: int, row: int, columns: int, slot: int,
    costs: Span[float], parents: Span[Int32],
) -> None:  # fmt: skip
    address = labels.pages[page]
    first = (address if address else labels.chunks[0]) + row * PAGE_SIDE * LABEL_BYTES
    for column in range(columns):
        label = label_at(first + column * LABEL_BYTES)
        seen = (address != 0) & (label.stamp >= labels.stamp)
        costs[slot + column] = label.cost if seen else math.inf
        parents[slot + column] = parent_in(label.origin) if seen else _NO_PARENT


@kernel
def slot_of(world: Topology, window: Window, node: int) -> int:
    x, y = world.cell_of(node)
    x, y = x - window.left, y - window.top
    return y * window.width + x if 0 <= x < window.width and 0 <= y < window.height else -1


@entry
def _follow_parents(
    world: Topology, window: Window, parents: Span[Int32], node: int, way: Span[Int32]
) -> int:
    """Write the way from a node to its root, as far as it fits, and return its length."""
    count = 0
    while True:
        if count < len(way):
            way[count] = node
        count, parent = count + 1, parents[slot_of(world, window, node)]
        if parent == node:
            return count
        node = parent


@entry
def _step_downhill(
    world: Topology, window: Window, costs: Span[float], parents: Span[Int32],
    nodes: Span[Int32], outdated: bool,
) -> None:  # fmt: skip
    for index in range(len(nodes)):
        if nodes[index] >= 0:
            nodes[index] = downhill_from(world, window, costs, parents, nodes[index], outdated)


@kernel
def downhill_from(
    world: Topology, window: Window, costs: Span[float], parents: Span[Int32], node: int,
    outdated: bool,
) -> int:  # fmt: skip
    if not is_open(world, node):
        return _way_off_wall(world, window, costs, node)
    slot = slot_of(world, window, node)
    parent = parents[slot] if slot >= 0 else _NO_PARENT
    is_shut = parent == _NO_PARENT or (
        outdated and step_between(world, node, parent)[0] == math.inf
    )
    return node if is_shut else parent


@routine
def _way_off_wall(world: Topology, window: Window, costs: Span[float], node: int) -> int:
    """A field has no costs for walls, but an agent may step off one."""
    best, lowest, ways = node, math.inf, own_ways(world, node)
    while ways:
        step, ways = own_step(world, node, ways)
        slot = slot_of(world, window, step.node)
        if slot >= 0 and step.cost + costs[slot] < lowest:
            best, lowest = step.node, step.cost + costs[slot]
    return best
