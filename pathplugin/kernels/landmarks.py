"""Lower bounds from landmarks (Goldberg and Harrelson, "Computing the shortest path", 2005).

`landmarks[node * landmark_count + k]` is the node's distance from landmark `k`, in whole quanta.
The one invariant is that two neighbours differ by no more than the `survey_cost` of the step
between them. Rising costs keep it; after a fall, a flood from the edited nodes restores it.

A step's price depends on its direction, but one table should bound both ways. So a survey charges
half of each of a step's cells. That differs from the true price by half the difference of their
costs, which sums along any path to half the difference between its two ends.
"""

import math

import numpy as np

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.layer import Layer, cost_of_open
from pathplugin.kernels.state import Aim

UNREACHED = 2**31 - 1


@kernel
def in_quanta(layer: Layer, cost: float) -> float:
    """Rounding down keeps the bound a bound, and makes every sum exact."""
    return int(min(cost / layer.quantum, UNREACHED + 0.0)) + 0.0


@kernel
def survey_cost(layer: Layer, length: float, here: float, there: float) -> float:
    cheaper = min(here, there)
    # Over a link the halves would not cancel, so worlds with links do without them.
    halves = 0.0 if layer.has_edges else 0.5 * abs(here - there)
    return in_quanta(layer, length * cheaper + halves)


@kernel
def landmark_bound(layer: Layer, aim: Aim, node: int) -> float:
    """No path from this open node to the aim costs less."""
    halves = end_halves(layer, cost_of_open(layer, node), aim.cheapest)
    return landmark_gap(layer, aim, node) + halves


@kernel
def landmark_gap(layer: Layer, aim: Aim, node: int) -> float:
    """A bound on the survey's cost between a node and the aim, either way."""
    gap = np.int32(0)  # in 32 bits, this loop compiles to vector code
    for landmark in range(aim.landmarks):
        distance = layer.landmarks[node * layer.landmark_count + landmark]
        short, beyond = aim.nearest[landmark] - distance, distance - aim.farthest[landmark]
        gap = max(gap, max(np.int32(short), np.int32(beyond)))
    return int(gap) * layer.quantum


@kernel
def end_halves(layer: Layer, first: float, last: float) -> float:
    """What a path's true cost adds to the survey's, given the costs of its ends."""
    return 0.0 if layer.has_edges else 0.5 * (last - first)


@entry
def clear_landmark(layer: Layer, landmark: int, first: int, last: int, best: int) -> int:
    """Mark a range of nodes as unreached from a landmark that is about to be placed.

    Returns `best`, or a node of the range that lies farther from the earlier landmarks.
    """
    best_distance = _distance_to_earlier(layer, landmark, best)
    for node in range(first, last):
        layer.landmarks[node * layer.landmark_count + landmark] = UNREACHED
        distance = _distance_to_earlier(layer, landmark, node)
        if best_distance < distance < UNREACHED and layer.costs[node] < math.inf:
            best, best_distance = node, distance
    return best


@kernel
def _distance_to_earlier(layer: Layer, landmark: int, node: int) -> int:
    distance = UNREACHED
    for earlier in range(landmark):
        distance = min(distance, layer.landmarks[node * layer.landmark_count + earlier])
    return distance
