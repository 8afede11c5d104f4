"""The formation that a fleet sails in."""

import math

import numpy as np
from numpy.typing import NDArray

from demo_game.ocean.islands import Islands

Points = NDArray[np.float64]
_SPACING = 1.1  # of the longest hull
_WIDEST_ISLAND = 30  # cells


def ranks(positions: Points, target: Points, hull: float, islands: Islands) -> Points | None:
    """Each boat's offset in ranks that face the way that the fleet will go, if there is room.

    They make a square, but for the places that are too near land. The leading boats take the
    front rank, each on its own side, so that few courses cross.
    """
    course = math.atan2(*(target - positions.mean(axis=0))[::-1])
    ahead = np.array([math.cos(course), math.sin(course)]) * hull * _SPACING
    axes = np.array([ahead, ahead[::-1] * (-1, 1)])
    places = _lattice(len(positions), math.ceil(_WIDEST_ISLAND / hull))
    places = places[islands.is_roomy(target + places @ axes)][: len(positions)]
    if len(places) < len(positions):
        return None
    places = places[np.lexsort(places.T[::-1])]
    along, across = axes @ positions.T
    rank = np.empty(len(positions))
    rank[along.argsort()] = places[:, 0]
    offsets = np.empty_like(positions)
    offsets[np.lexsort((across, rank))] = places @ axes
    return offsets


def _lattice(count: int, spare: int) -> Points:
    """Rows of `(rank, file)`: first a square that holds `count`, and then rings round it."""
    side = math.ceil(math.sqrt(count)) + 2 * spare
    places = np.argwhere(np.ones((side, side))).astype(np.float64) - (side - 1) / 2
    nearest_first: Points = places[np.lexsort((-places[:, 0], abs(places).max(axis=1)))]
    return nearest_first
