"""A grid of hexagons, in offset coordinates."""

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

Layout = Literal["odd_r", "even_r", "odd_q", "even_q"]

_LAYOUTS = ("odd_r", "even_r", "odd_q", "even_q")
_LINE_SPACING = math.sqrt(3) / 2


class HexGrid(Lattice):
    """Like `Grid`, with six neighbours to a cell and every step of length 1.

    Args:
        layout: Which rows (`_r`, pointy-topped hexagons) or columns (`_q`, flat-topped) lie half
            a cell further towards higher x or y.
        cell_size: The distance between neighbours' centres; or, for squashed hexagons, the
            distances between columns and between rows.
        origin: The lowest corner of the rectangle around all hexagons.
        flip_y: Put row 0 at the top of a world whose y points up.
    """

    _row_squeeze = 0.75

    def __init__(
        self,
        costs: ArrayLike,
        *,
        layout: Layout = "odd_r",
        cell_size: float | tuple[float, float] = 1.0,
        origin: tuple[float, float] = (0, 0),
        flip_y: bool = False,
    ) -> None:
        self._layout = checks.one_of("layout", layout, _LAYOUTS)
        self._shifted_parity = int(layout.startswith("odd"))
        # A line is a row or a column: whichever is shifted. These are the axes along and across it.
        self._along, self._across = (0, 1) if layout.endswith("r") else (1, 0)
        self._aspect = (1, _LINE_SPACING) if self._along == 0 else (_LINE_SPACING, 1)
        super().__init__(costs, pitch(cell_size, self._aspect), origin, flip_y)

    @property
    def layout(self) -> str:
        return self._layout

    def _new_layer(self) -> Layer:
        shape = layers.HEX_COLUMNS if self._along else layers.HEX_ROWS
        layer = new_layer(shape, self._width, self._height, layers.HEXAGONAL)
        layer.diagonal, layer.shifted_parity = layers.ALWAYS, self._shifted_parity
        layer.steps = _steps(self._along, self._shifted_parity)
        return layer

    def _places(self, indices: NDArray[Any]) -> NDArray[np.float64]:
        cells, places = self._nodes(indices), np.zeros((len(indices), 3))
        places[:, 1] = cells[:, self._across]
        places[:, 0] = cells[:, self._along] + (places[:, 1] % 2 == self._shifted_parity) / 2
        return places


@functools.cache
def _steps(along_axis: int, shifted_parity: int) -> NDArray[Any]:
    steps = np.zeros((2, 8), Step.dtype)
    for parity in range(2):
        ahead = int(parity == shifted_parity)
        ring = [(1, 0), (ahead, 1), (ahead - 1, 1), (-1, 0), (ahead - 1, -1), (ahead, -1)]
        steps[parity, :6] = [(*(step[::-1] if along_axis else step), 1, 1) for step in ring]
    return steps
