"""The formation that a fleet sails in."""

import math

import numpy as np
from numpy.typing import NDArray

_SPACING = 1.1  # of the longest hull


def ranks(
    positions: NDArray[np.float64], target: NDArray[np.float64], hull: float
) -> NDArray[np.float64]:
    """Each boat's offset in a square of ranks that faces the way that the fleet will go.

    The leading boats take the front rank, each on its own side, so that few courses cross.
    """
    course = math.atan2(*(target - positions.mean(axis=0))[::-1])
    ahead = np.array([math.cos(course), math.sin(course)])
    abeam = ahead[::-1] * (-1, 1)
    width = math.ceil(math.sqrt(len(positions)))
    leading_first, offsets = np.argsort(-positions @ ahead), np.empty_like(positions)
    for rank, first in enumerate(range(0, len(positions), width)):
        boats = leading_first[first : first + width]
        files = np.arange(len(boats)) - (len(boats) - 1) / 2
        offsets[boats[np.argsort(positions[boats] @ abeam)]] = np.outer(files, abeam) - rank * ahead
    offsets -= offsets.mean(axis=0)
    return offsets * hull * _SPACING
