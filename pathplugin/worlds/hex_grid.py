"""A grid of hexagons, in offset coordinates."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from pathplugin.runtime import checks
from pathplugin.topology.hexagonal import Hexagonal
from pathplugin.worlds.cell_world import CellWorld, Wrap

Layout = Literal["odd_r", "even_r", "odd_q", "even_q"]

_LAYOUTS = ("odd_r", "even_r", "odd_q", "even_q")


class HexGrid(CellWorld):
    """Like `Grid`, with six neighbours to a cell and every step of length 1.

    Args:
        layout: Which rows (`_r`, pointy-topped hexagons) or columns (`_q`, flat-topped) lie half
            a cell further towards higher x or y.
        cell_size: The distance between neighbours' centres; or, for squashed hexagons, the
            distances between columns and between rows.
        origin: The lowest corner of the rectangle around all hexagons.
        flip_y: Put row 0 at the top of a world whose y points up.
        wrap: The axes along which the last cells adjoin the first: `"x"`, `"y"` or `"xy"`.
    """

    __slots__ = ("_layout",)

    def __init__(
        self,
        costs: ArrayLike,
        *,
        layout: Layout = "odd_r",
        cell_size: float | tuple[float, float] = 1.0,
        origin: tuple[float, float] = (0, 0),
        flip_y: bool = False,
        wrap: Wrap = None,
    ) -> None:
        self._layout = checks.one_of("layout", layout, _LAYOUTS)
        super().__init__(costs, cell_size, origin, flip_y, wrap)

    @property
    def layout(self) -> str:
        return self._layout

    def _make_topology(self) -> Hexagonal:
        by_columns, parity = self._layout.endswith("q"), int(self._layout.startswith("odd"))
        return Hexagonal(self.width, self.height, by_columns, parity)

    def _shape_options(self) -> dict[str, Any]:
        return {"layout": self._layout}
