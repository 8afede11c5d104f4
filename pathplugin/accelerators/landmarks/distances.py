"""Choosing the unit of distance and each landmark's place, and reaching nodes that are opened."""

import math
from fractions import Fraction

from pathplugin.accelerators.components import Forest, may_belong
from pathplugin.accelerators.landmarks.bound import UNREACHED, LandmarkTable, symmetric_cost
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.topology.base import Topology, typical_cost
from pathplugin.topology.numbering import NO_NODE

_MOST_PARTS = 6000  # of a step. The square root of 2 is then 8119 / 5741, to within 1e-8.
_MARGIN = 1e-14  # keeps a whole number of quanta from being rounded down to the one before


def choose_quantum(world: Topology) -> float:
    """One that divides the usual steps, both straight and diagonal.

    Rounding would otherwise part the keys of equally cheap paths, and a search would try them all.
    """
    part, typical = 1.0, world.typical_cost
    if world.HAS_CELLS:
        typical, longest = typical_cost(world.array("costs")), world.longest_step()
        unit = world.min_cost if typical % world.min_cost == 0 else typical
        parts = Fraction(longest).limit_denominator(_MOST_PARTS).denominator
        part = unit / (2 * parts) * (1 - _MARGIN)  # a step pays for two half cells
    # Leave room for a path that winds across the world hundreds of times; farther nodes just get a
    # weaker bound. With room for more steps, the quanta would be too coarse for floods to prune.
    steps = min(512 * math.sqrt(world.size), 1e6)
    roomy = typical * steps / UNREACHED / part
    # Whole parts are worth three quarters of that room.
    return part * 2.0 ** math.ceil(math.log2(max(min(roomy, 1), roomy / 4)))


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
