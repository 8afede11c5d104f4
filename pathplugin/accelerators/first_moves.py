"""A small graph's first-move table: the first step from every node to every other.

`moves[goal * size + node]` is `_NO_WAY`, or else holds the next node in its low bits, and above
them how far the edge that leads there lies from the node's first, or 0 if it has to be looked for.
It holds only for the graph as it was.
"""

import math

import numpy as np

from pathplugin.accelerators.base import Accelerator
from pathplugin.engine import flood, workspace
from pathplugin.engine.best_first import Search, offer
from pathplugin.engine.labels import Labels, has_seen, label_of, origin_of, parent_in, take_page
from pathplugin.jit import Int16, Span, Struct, entry, kernel, prefetch_item, routine, struct
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps, Task
from pathplugin.topology.base import BY_EDGE, Topology
from pathplugin.topology.edits import Edit
from pathplugin.topology.graph import Network

_NO_WAY = -1
_NODE_BITS, _MOST_SKIPPED = 11, 15  # fill an Int16
_MOST_NODES = 1 << _NODE_BITS
_MOST_EDGES = 32_768  # about a second to build
_STEPS_PER_WORK, _MOVES_PER_CACHE_LINE = 4, 32


@struct
class FirstMoveTable(Struct):
    moves: Span[Int16]
    ready: bool


class FirstMoves(Accelerator):
    """Takes a flood for every node, so it waits until searches have cost as much."""

    is_slow, starts_at_once = True, False
    record: FirstMoveTable

    def __init__(self, world: Topology) -> None:
        super().__init__(world)
        self.record = FirstMoveTable()

    @staticmethod
    def suits(world: Topology) -> bool:
        is_small = isinstance(world, Network) and world.size <= _MOST_NODES
        return is_small and len(world.edges.table) <= _MOST_EDGES

    @property
    def price(self) -> float:
        size, edges = self.world.size, len(self.world.edges.table)
        return math.inf if self.record.ready or self.building else size * (size + edges // 4)

    def rebuild(self) -> None:
        self.building = Task(_build, self.world, self.record)

    def note(self, edit: Edit) -> None:
        self.record.ready, self.building, self.searched = False, None, 0


@kernel
def knows_way(world: Network, table: FirstMoveTable, start: int, goal: int) -> bool:
    return table.ready and table.moves[goal * world.size + start] != _NO_WAY


@routine
def follow(world: Network, table: FirstMoveTable, search: Search, node: int, goal: int) -> None:
    """Label the way from the start, and list the goal."""
    row, cost, steps = goal * world.size, 0.0, 0
    for line in range(0, world.size, _MOVES_PER_CACHE_LINE):
        prefetch_item(table.moves, row + line)
    while node != goal:
        move = table.moves[row + node]
        parent, node = node, move & (_MOST_NODES - 1)
        edge = _edge_to(world, node, world.edges.first[parent] + (move >> _NODE_BITS))
        cost, steps = cost + world.edges.table[edge].cost, steps + 1
        if node == goal:
            offer(world, search, node, cost, parent, BY_EDGE)
        elif take_page(search.labels, world.page_of(node)[0]):  # one chunk holds so small a graph
            label = label_of(world, search.labels, node)
            label.cost, label.origin = cost, origin_of(parent, BY_EDGE)
            label.stamp = search.labels.stamp + 1
    search.work += steps // _STEPS_PER_WORK


def _build(meter: Meter, world: Topology, table: FirstMoveTable) -> Steps[None]:
    if not len(table.moves):
        table.moves = lazy_zeros(world.size**2, np.int16)
    space, problem = workspace.acquire(), flood.Flood(True, math.inf)
    for goal in range(world.size):
        flood.start(space, world, problem, flood.advance)
        yield from flood.add_roots(meter, space, np.array([goal], np.int32))
        yield from space.drain(meter)
        _fill_row(world, table, space.labels, goal)
        yield from meter.spend(3 * CALL_WORK + world.size // 4)
    space.release()
    table.ready = True


@entry
def _fill_row(world: Network, table: FirstMoveTable, labels: Labels, goal: int) -> None:
    """From a finished flood back from the goal."""
    for node in range(world.size):
        move = _NO_WAY
        if node != goal and has_seen(world, labels, node):
            onward, first = parent_in(label_of(world, labels, node).origin), world.edges.first[node]
            skipped = _edge_to(world, onward, first) - first
            move = (skipped if 0 <= skipped <= _MOST_SKIPPED else 0) << _NODE_BITS | onward
        table.moves[goal * world.size + node] = move


@kernel
def _edge_to(world: Network, target: int, edge: int) -> int:
    while world.edges.table[edge].target != target:
        edge = world.edges.table[edge].next
    return edge
