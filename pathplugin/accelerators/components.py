"""Connected components, as a union-find forest over the nodes.

`parents[node]` is the node's parent in the forest or, at a root, minus the size of its tree.
Components only ever merge, so one that a new wall has split stays whole until it is rebuilt: nodes
of two components are surely cut off from each other, and nodes of one most likely are not.

`pages[page]` is a node from the component of all the page's open nodes, or `EMPTY`, or `MIXED`.
"""

import math
from collections import Counter

import numpy as np

from pathplugin.accelerators.base import Accelerator
from pathplugin.jit import Int32, Span, Struct, entry, kernel, struct
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import Meter, Steps, Task
from pathplugin.topology.base import PAGE_SIDE, Topology, is_open
from pathplugin.topology.edits import Edit

UNKNOWN = -1
EMPTY, MIXED = -1, -2


@struct
class Forest(Struct):
    parents: Span[Int32]
    pages: Span[Int32]
    planted: int  # how many nodes it holds so far
    ready: bool
    needs_both_ways: bool  # a step that leads only one way joins nothing


class Components(Accelerator):
    """Stays trusted through every edit, as a component is allowed to be too large."""

    record: Forest

    def __init__(self, world: Topology) -> None:
        super().__init__(world)
        self.record = Forest()
        self._may_have_split = self.is_doubted = False

    @property
    def price(self) -> float:
        """Nothing, once a search has run dry within a component that a wall may have split."""
        return 0 if self.is_doubted and self._may_have_split and not self.building else math.inf

    def rebuild(self) -> None:
        self.record.ready, self.record.planted = False, 0
        self._may_have_split = self.is_doubted = False
        self.building = Task(_build, self.world, self.record)

    def note(self, edit: Edit) -> bool:
        planted = self.record.planted
        if edit.closed and planted and not self._may_have_split:
            self._may_have_split, self.is_doubted = True, False
        if edit.opened and planted:
            nodes = edit.changed if self.record.ready else edit.changed[edit.changed < planted]
            _join_to_neighbours(self.world, self.record, nodes)
        return not edit.closed


def main_component(world: Topology, forest: Forest) -> int:
    """The one to which most of a sample of the open nodes belong."""
    sample = np.arange(0, world.size, world.size // 512 | 1, dtype=np.int32)
    sample = sample[world.array("costs")[sample] < math.inf]
    if len(sample) == 0 or not forest.ready:
        return UNKNOWN
    _replace_with_components(forest, sample)
    return int(Counter(sample.tolist()).most_common(1)[0][0])


@kernel
def component_of(forest: Forest, node: int) -> int:
    while forest.parents[node] >= 0:
        node = forest.parents[node]
    return node


@kernel
def home_of(world: Topology, forest: Forest, start: int) -> int:
    """The one component that an agent can reach, even from a blocked start; or `UNKNOWN`."""
    if not forest.ready:
        return UNKNOWN
    if world.costs[start] < math.inf:
        return component_of(forest, start)
    home, ways = UNKNOWN, world.ways_from(start)
    while ways:
        step, ways = world.next_step(start, ways)
        if step.cost < math.inf:
            component = component_of(forest, step.node)
            if (home != UNKNOWN) & (home != component):
                return UNKNOWN
            home = component
    return home


@kernel
def may_belong(world: Topology, forest: Forest, home: int, node: int) -> bool:
    """Whether a node is open and, for all that is known, in a component."""
    return is_open(world, node) and (home == UNKNOWN or component_of(forest, node) == home)


@kernel
def may_overlap(forest: Forest, home: int, page: int) -> bool:
    summary = forest.pages[page]
    return summary == MIXED or (summary != EMPTY and component_of(forest, summary) == home)


def _build(meter: Meter, world: Topology, forest: Forest) -> Steps[None]:
    if not len(forest.parents):
        forest.parents = memory.zeros(world.size, np.int32)
        forest.pages = np.empty(world.page_count, np.int32)

    def plant(first: int, last: int) -> None:
        _join_to_neighbours(world, forest, np.arange(first, last, dtype=np.int32))

    edges = len(world.edges.table) if world.has_edges else 0
    yield from meter.sweep(world.size, 2 / (1 + edges / world.size), plant)
    yield from meter.sweep(world.page_count, 1 / 6, lambda *span: _summarise(world, forest, *span))
    forest.ready = True


@entry
def _join_to_neighbours(world: Topology, forest: Forest, nodes: Span[Int32]) -> None:
    """A node that is next in order is planted first."""
    for index in range(len(nodes)):
        node = nodes[index]
        if node == forest.planted:
            forest.parents[node] = -1
            forest.planted += 1
        if world.costs[node] == math.inf:
            continue
        root, ways = component_of(forest, node), world.ways_from(node)
        while ways:
            step, ways = world.next_step(node, ways)
            is_joined = step.node >= forest.planted or forest.parents[step.node] == root
            open_ways = (step.cost < math.inf) + (step.cost_back < math.inf)
            if not is_joined and open_ways > forest.needs_both_ways:
                root = _unite(forest, root, component_of(forest, step.node))
        forest.pages[world.page_of(node)[0]] = MIXED


@kernel
def _unite(forest: Forest, one: int, other: int) -> int:
    """The smaller tree goes under the larger, so trees stay shallow though no search writes."""
    if one != other:
        if forest.parents[one] > forest.parents[other]:
            one, other = other, one
        forest.parents[one] += forest.parents[other]
        forest.parents[other] = one
    return one


@entry
def _summarise(world: Topology, forest: Forest, first: int, last: int) -> None:
    """Sum up a range of pages, and point their nodes straight at their roots."""
    for page in range(first, last):
        (left, top), summary = world.corner_of(page), EMPTY
        for y in range(top, min(top + PAGE_SIDE, world.height)):
            for x in range(left, min(left + PAGE_SIDE, world.width)):
                node = y * world.width + x
                if world.costs[node] < math.inf:
                    root = component_of(forest, node)
                    if root != node:
                        forest.parents[node] = root
                    summary = root if (summary == EMPTY) | (summary == root) else MIXED
        forest.pages[page] = summary


@entry
def _replace_with_components(forest: Forest, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        nodes[index] = component_of(forest, nodes[index])
