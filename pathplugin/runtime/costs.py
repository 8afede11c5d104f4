"""Checks of the costs that callers give, and how precisely their sums compare."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.jit import Span, entry
from pathplugin.runtime.checks import HIGHEST_COST, LOWEST_COST, new_floats

ROUNDING = 1 + 1e-9  # one cost that is no more than this many times another is no dearer
# Pruning counts on every step adding something. Beside costs this much larger, rounding hides it.
WIDEST_RATIO = 1e9
_BLOCK = 128


def cell_costs(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """A new array of costs, in which every way of saying "blocked" has become infinity."""
    costs = new_floats(name, values)
    clean_costs(name, costs)
    return costs


def clean_costs(name: str, costs: NDArray[np.float64]) -> tuple[float, float]:
    """Do the same in place, and return the lowest and highest open costs."""
    wrong, low, high = _clean(costs)
    if wrong >= 0:
        raise _cost_error(name, costs, wrong, LOWEST_COST)
    return low, high


def edge_costs(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """A new array of costs, of which 0 is free and only infinity is closed."""
    costs = new_floats(name, values)
    fine = ((costs >= 0) & (costs <= HIGHEST_COST)) | (costs == np.inf)
    if not fine.all():
        raise _cost_error(name, costs, int(fine.argmin()), 0)
    return costs


def _cost_error(name: str, costs: NDArray[np.float64], wrong: int, least: float) -> ValueError:
    index, value = [*map(int, np.unravel_index(wrong, costs.shape))], costs.flat[wrong]
    return ValueError(
        f"{name}{index or ''} is {'NaN' if math.isnan(value) else value}: use a number from "
        f"{least:g} to {HIGHEST_COST:g}, or inf to block the way"
    )


@entry
def _clean(costs: Span[float]) -> tuple[int, float, float]:
    """Turn every way of saying "blocked" into infinity.

    Returns the index of a cost that is out of bounds, or -1, and the range of the open costs.
    """
    for index in range(len(costs)):
        costs[index] = math.inf if costs[index] <= 0 else costs[index]
    low, high = HIGHEST_COST, 0.0
    for first in range(0, len(costs), _BLOCK):
        last, news = min(first + _BLOCK, len(costs)), 0
        for index in range(first, last):  # with no branch, this compiles to vector code
            cost = costs[index]
            news += not ((low <= cost) & (cost <= high) | (cost == math.inf))
        for index in range(first, last if news else first):
            if costs[index] != math.inf:
                if not LOWEST_COST <= costs[index] <= HIGHEST_COST:
                    return index, low, high
                low, high = min(low, costs[index]), max(high, costs[index])
    return -1, low, high
