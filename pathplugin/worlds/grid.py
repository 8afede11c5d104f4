"""A grid of square cells."""

import functools
import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.kernels import layer as layers
from pathplugin.kernels.layer import Layer, Step
from pathplugin.worlds.cells import pitch
from pathplugin.worlds.chart import new_layer
from pathplugin.worlds.lattice import Lattice

Diagonal = Literal["never", "no_corners", "one_corner", "always"]

_RULES = {
    "never": layers.NEVER,
    "no_corners": layers.NO_CORNERS,
    "one_corner": layers.ONE_CORNER,
    "always": layers.ALWAYS,
}
_NUDGED = {1.0: 1 + 1e-8, 2.0: 2 - 1e-8}
_CLOCKWISE = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]


class Grid(Lattice):
    """A copy of a 2-D array of costs, indexed `[y, x]`. Cells are `(x, y)`.

    A step costs its length times the cost of the cell that it enters. Zero, negative numbers,
    `inf` and `False` are blocked.

    Args:
        diagonal: When a diagonal step is allowed: `"never"`, `"no_corners"` (both side cells are
            open), `"one_corner"` (at least one is) or `"always"`.
        diagonal_cost: The length of a diagonal step, at least 1.
        cell_size: A cell's size in world units: one number, or a width and a height.
        origin: The grid's corner with the lowest world coordinates.
        flip_y: Put row 0 at the top of a world whose y points up.
    """

    def __init__(
        self,
        costs: ArrayLike,
        *,
        diagonal: Diagonal = "no_corners",
        diagonal_cost: float = math.sqrt(2),
        cell_size: float | tuple[float, float] = 1.0,
        origin: tuple[float, float] = (0, 0),
        flip_y: bool = False,
    ) -> None:
        self._diagonal = checks.one_of("diagonal rule", diagonal, _RULES)
        self._diagonal_cost = checks.at_least("diagonal_cost", diagonal_cost, 1)
        super().__init__(costs, pitch(cell_size, (1, 1)), origin, flip_y)

    @property
    def diagonal(self) -> str:
        return self._diagonal

    @property
    def diagonal_cost(self) -> float:
        return self._diagonal_cost

    def _new_layer(self) -> Layer:
        metric = layers.NUDGED_OCTILE if self._diagonal_cost in _NUDGED else layers.OCTILE
        metric = layers.MANHATTAN if self._diagonal == "never" else metric
        layer = new_layer(layers.SQUARE, self._width, self._height, metric)
        layer.diagonal, layer.diagonal_cost = _RULES[self._diagonal], self._diagonal_cost
        layer.steps = _steps(self._diagonal_cost)
        return layer

    def _places(self, indices: NDArray[Any]) -> NDArray[np.float64]:
        places = np.zeros((len(indices), 3))
        places[:, 1], places[:, 0] = np.divmod(indices, self._width)
        return places


@functools.lru_cache(maxsize=16)
def _steps(diagonal_cost: float) -> NDArray[Any]:
    diagonal = diagonal_cost, _NUDGED.get(diagonal_cost, diagonal_cost)
    steps = [(dx, dy, *(diagonal if dx and dy else (1, 1))) for dx, dy in _CLOCKWISE]
    return np.array(2 * steps, Step.dtype)
