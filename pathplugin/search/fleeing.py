"""A field that leads away: choosing its roots, and keeping it to its source's nodes."""

import math

import numpy as np
from numpy.typing import NDArray

from pathplugin.engine.exports import Export, Window, slot_of
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.topology.base import Topology, is_open, own_step, own_ways
from pathplugin.topology.numbering import Nodes


def refuges(world: Topology, field: Export, factor: float) -> tuple[Nodes, NDArray[np.float64]]:
    """The nodes at which a flight may end, in order, and the cost that each starts from.

    Every node is a goal, but most have a neighbour that it pays to step on to, and need no root.
    """
    nodes, starts = np.empty(len(field.costs), np.int32), np.empty(len(field.costs))
    count = _list_refuges(world, field.window, field.costs, factor, nodes, starts)
    return nodes[:count].copy(), starts[:count].copy()


def confine(flight: Export, field: Export) -> None:
    """Nodes beyond a field's range get no cost, and a flight that reaches one ends there."""
    slots = np.flatnonzero(flight.costs < math.inf)
    nodes = flight.nodes(slots)
    theirs = field.slots(nodes)
    is_beyond = (theirs < 0) | (field.costs[theirs] == math.inf)
    flight.costs[slots[is_beyond]], flight.parents[slots[is_beyond]] = math.inf, nodes[is_beyond]


@entry
def _list_refuges(
    world: Topology, window: Window, costs: Span[float], factor: float, nodes: Span[Int32],
    starts: Span[float],
) -> int:  # fmt: skip
    count = 0
    for row in range(window.height):
        first = (window.top + row) * world.width + window.left
        for column in range(window.width):
            node, cost = first + column, costs[row * window.width + column]
            if cost < math.inf and _is_refuge(world, window, costs, factor, node, cost):
                nodes[count], starts[count] = node, -factor * cost
                count += 1
    return count


@kernel
def _is_refuge(
    world: Topology, window: Window, costs: Span[float], factor: float, node: int, cost: float
) -> bool:
    ways = own_ways(world, node)
    while ways:
        step, ways = own_step(world, node, ways)
        slot = slot_of(world, window, step.node)
        if slot >= 0 and step.cost < factor * (costs[slot] - cost) < math.inf:
            return False
    return is_open(world, node)
