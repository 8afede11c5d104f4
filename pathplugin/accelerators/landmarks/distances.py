"""Choosing a landmark's place, and giving distances to nodes that have been opened."""

import math

from pathplugin.accelerators.components import Forest, may_belong
from pathplugin.accelerators.landmarks.bound import UNREACHED, LandmarkTable, symmetric_cost
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import NO_NODE


@entry
def adopt(world: Topology, table: LandmarkTable, nodes: Span[Int32], placed: int) -> None:
    """Give distances to those that no landmark has reached, such as walls that were dug out."""
    for index in range(len(nodes)):
        _adopt(world, table, nodes[index], placed)


@kernel
def _adopt(world: Topology, table: LandmarkTable, node: int, placed: int) -> None:
    here = node * table.per_node
    is_new = world.costs[node] < math.inf and table.distances[here] == UNREACHED
    ways = world.ways_from(node) if is_new else 0
    while ways:
        step, ways = world.next_step(node, ways)
        cost = symmetric_cost(world, table, node, step)
        for landmark in range(placed):
            offered = table.distances[step.node * table.per_node + landmark] + cost
            known = table.distances[here + landmark] + 0.0
            table.distances[here + landmark] = int(min(known, offered))


@entry
def clear(
    world: Topology, table: LandmarkTable, forest: Forest, home: int,
    landmark: int, first: int, last: int, best: int,
) -> int:  # fmt: skip
    """Mark a range of nodes as unreached from a landmark that is about to be placed.

    Returns `best`, or a better place for it in the range: one that lies farther from the earlier
    landmarks or, for the first, the first node of the component `home`.
    """
    farthest = _distance_to_earlier(table, landmark, best) if best != NO_NODE else -1
    for node in range(first, last):
        table.distances[node * table.per_node + landmark] = UNREACHED
        distance = _distance_to_earlier(table, landmark, node)
        if (best == NO_NODE and may_belong(world, forest, home, node)) or (
            farthest < distance < UNREACHED and world.costs[node] < math.inf
        ):
            best, farthest = node, distance
    return best


@kernel
def _distance_to_earlier(table: LandmarkTable, landmark: int, node: int) -> int:
    distance = UNREACHED
    for earlier in range(landmark):
        distance = min(distance, table.distances[node * table.per_node + earlier])
    return distance
