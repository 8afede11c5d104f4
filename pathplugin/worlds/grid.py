"""A grid of square cells."""

import functools
import math
from typing import Any, Literal

from numpy.typing import ArrayLike

from pathplugin.runtime import checks
from pathplugin.topology import square
from pathplugin.worlds.cell_world import CellWorld, Wrap

Diagonal = Literal["never", "no_corners", "one_corner", "always"]

_RULES = {
    "never": square.NEVER,
    "no_corners": square.NO_CORNERS,
    "one_corner": square.ONE_CORNER,
    "always": square.ALWAYS,
}
_blank = functools.lru_cache(maxsize=8)(square.Square)  # a roguelike makes a grid every turn


class Grid(CellWorld):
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
        wrap: The axes along which the last cells adjoin the first: `"x"`, `"y"` or `"xy"`.
    """

    __slots__ = ("_diagonal", "_diagonal_cost")

    def __init__(
        self,
        costs: ArrayLike,
        *,
        diagonal: Diagonal = "no_corners",
        diagonal_cost: float = math.sqrt(2),
        cell_size: float | tuple[float, float] = 1.0,
        origin: tuple[float, float] = (0, 0),
        flip_y: bool = False,
        wrap: Wrap = None,
    ) -> None:
        self._diagonal = checks.one_of("diagonal rule", diagonal, _RULES)
        self._diagonal_cost = checks.at_least("diagonal_cost", diagonal_cost, 1)
        super().__init__(costs, cell_size, origin, flip_y, wrap)

    @property
    def diagonal(self) -> str:
        return self._diagonal

    @property
    def diagonal_cost(self) -> float:
        return self._diagonal_cost

    def _make_topology(self) -> square.Square:
        return _blank(self._width, self._height, *self._rules()).clone()

    def _rules(self) -> tuple[int, float]:
        return _RULES[self._diagonal], self._diagonal_cost

    def _shape_options(self) -> dict[str, Any]:
        return {"diagonal": self._diagonal, "diagonal_cost": self._diagonal_cost}
