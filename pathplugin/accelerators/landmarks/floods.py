"""The floods that give a landmark's distances, and mend them where a step breaks the invariant.

There are two ways to mend a breach: lower the distances beyond it, or raise those that lead to it.
Either can reach most of the world, but seldom both, so the two floods race. They keep their results
in their labels, and only the winner's are written to the table. A flood that raises is one that
lowers, with distances counted down from `UNREACHED`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from pathplugin.accelerators.landmarks.bound import UNREACHED, LandmarkTable, symmetric_cost
from pathplugin.engine import flood, workspace
from pathplugin.engine.best_first import EXHAUSTED, NO_LIMIT, Problem, Search, Successor, offer
from pathplugin.engine.labels import AS_ROOT, Label, arrival_in, label_in
from pathplugin.engine.workspace import Workspace
from pathplugin.jit import Int32, Span, entry, kernel, prefetch_item, struct
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.topology.base import PAGE_SIDE, Step, Topology
from pathplugin.topology.numbering import Nodes

PLACING, LOWERING, RAISING = range(3)
_HEAD_START, _TURN = 1000, 400  # nodes. Lowering keeps the distances true, and is mostly quick
_ODDS = 3  # that raising wins, once lowering has had its head start
_PAGE_WORK = 3


@struct
class _Distances(Problem):
    BATCH: ClassVar[int] = flood.Flood.BATCH

    table: LandmarkTable
    landmark: int
    kind: int

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        return symmetric_cost(world, self.table, node, step)

    @kernel
    def accepts(self, world: Topology, search: Search, successor: Successor, label: Label) -> bool:
        if label.stamp >= search.labels.stamp:
            return successor.cost < label.cost
        known = UNREACHED if self.kind == PLACING else self.level_of(successor.node)
        return successor.cost < known or arrival_in(successor.origin) == AS_ROOT

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        if self.kind != PLACING:
            for row in range(-1, 2, 2):
                prefetch_item(self.table.distances, self.slot(node + row * world.width))
        if world.min_cost < world.max_cost:
            prefetch_item(world.costs, node)
        return cost

    @kernel
    def slot(self, node: int) -> int:
        return node * self.table.per_node + self.landmark

    @kernel
    def level_of(self, node: int) -> int:
        return self.turned(self.table.distances[self.slot(node)])

    @kernel
    def turned(self, distance: int) -> int:
        return UNREACHED - distance if self.kind == RAISING else distance


def spread(
    meter: Meter, spaces: list[Workspace], world: Topology, table: LandmarkTable, landmark: int,
    roots: Nodes, kinds: tuple[int, ...], before_writing: Callable[[], None],
) -> Steps[int]:  # fmt: skip
    """Race one or two kinds of flood from the distances at some nodes. Returns the winner.

    It adds to `spaces` if they are too few. They are the caller's to `release`.
    """
    turn, begun, most = 0, 0, _HEAD_START if len(kinds) > 1 else NO_LIMIT
    while True:
        if turn == len(spaces):
            spaces.append(workspace.acquire())
        space = spaces[turn]
        if turn == begun:
            problem, begun = _Distances(table=table, landmark=landmark, kind=kinds[turn]), begun + 1
            flood.start(space, world, problem, _advance, table.quantum)
            meter.left -= 3 * CALL_WORK
            yield from space.sow(meter, partial(_list_roots, world, problem, space.search), roots)
        outcome = space.run(max(min(meter.left, most), 1))
        most -= space.search.work
        yield from meter.spend(space.search.work)
        if outcome == EXHAUSTED:
            break
        if most <= 0:
            turn, most = 1 - turn, (_TURN + space.search.expanded // 8) * (1 if turn else _ODDS)
    before_writing()
    write = partial(_write, world, space.problem, space.search)
    yield from meter.sweep(space.labels.touched_count, 1 / _PAGE_WORK, write)
    return kinds[turn]


def release(meter: Meter, spaces: list[Workspace]) -> Steps[None]:
    count = sum([space.chunks_used for space in spaces])
    for space in spaces:
        if space.chunks_used:
            space.shed()
        space.release()
    return meter.sweep(count, 1 / memory.FREEING_WORK, lambda a, b: memory.free_surplus(b - a))


@entry
def _list_roots(world: Topology, problem: _Distances, search: Search, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        node = nodes[index]
        level = 0 if problem.kind == PLACING else problem.level_of(node)
        if world.costs[node] < math.inf and level < UNREACHED:
            offer(world, search, node, level + 0.0, node, AS_ROOT)


@entry
def _advance(world: Topology, problem: _Distances, search: Search, budget: int) -> int:
    return flood.spread(world, problem, search, budget)


@entry
def _write(world: Topology, problem: _Distances, search: Search, first: int, last: int) -> None:
    """Copy the labels of a range of the pages that a flood has touched."""
    labels = search.labels
    for index in range(first, last):
        page = labels.touched[index]
        left, top = world.corner_of(page)
        for y in range(PAGE_SIDE):
            for x in range(PAGE_SIDE):
                label = label_in(labels, page, y * PAGE_SIDE + x)
                if label.stamp >= labels.stamp:
                    slot = problem.slot((top + y) * world.width + left + x)
                    problem.table.distances[slot] = problem.turned(int(label.cost))


@entry
def keep_breaches(
    world: Topology, table: LandmarkTable, nodes: Span[Int32], first: int, breaches: Span[float]
) -> int:
    """Move to the front, and count, the nodes at either end of a step that breaks the invariant.

    `breaches` is for the landmarks from `first` on. Each gains its worst breach from each node, as
    a path leaves that but once.
    """
    count, distances = 0, table.distances
    for index in range(len(nodes)):
        node, is_broken = nodes[index], False
        here = node * table.per_node + first
        ways = world.ways_from(node) if world.costs[node] < math.inf else 0
        while ways and not is_broken:
            step, ways = world.next_step(node, ways)
            there, gap = step.node * table.per_node + first, np.int32(0)
            for landmark in range(len(breaches)):  # in 32 bits, this compiles to vector code
                rise = distances[there + landmark] - distances[here + landmark]
                gap = max(gap, max(np.int32(rise), np.int32(-rise)))
            is_broken = int(gap) > symmetric_cost(world, table, node, step)
        for landmark in range(len(breaches) if is_broken else 0):
            worst, ways = 0.0, world.ways_from(node)
            while ways:
                step, ways = world.next_step(node, ways)
                there = step.node * table.per_node + first
                rise = distances[there + landmark] - distances[here + landmark]
                worst = max(worst, rise - symmetric_cost(world, table, node, step))
            breaches[landmark] += worst
        nodes[count] = node
        count += is_broken
    return count
