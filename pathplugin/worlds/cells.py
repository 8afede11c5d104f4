"""Checks of the cells and arrays that callers give to grids."""

import operator
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.workspace import Nodes

MAX_SIDE = 8192


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise ValueError(
            f"a map of {width} × {height} cells is too large: a side may be at most {MAX_SIDE:,} "
            f"({MAX_SIDE}). Use larger cells, or split the map"
        )


def plane(name: str, values: ArrayLike) -> NDArray[Any]:
    """An array of a grid's shape."""
    array = checks.array(name, values)
    if array.size == 0:
        raise ValueError(f"{name} is empty (shape {array.shape}): give at least one cell")
    if array.ndim != 2:
        raise ValueError(f"{name} must be 2-D, indexed [y, x], not of the shape {array.shape}")
    check_size(*array.shape[::-1])
    return array


def inside(cells: Any, width: int, height: int) -> Nodes:
    """One cell of a grid, or an array of them."""
    array = checks.points("a cell", list(cells) if isinstance(cells, set | frozenset) else cells)
    flat = array.reshape(-1, 2)
    if (broken := flat != np.floor(flat)).any():
        raise ValueError(
            f"the cell {tuple(flat[broken.any(axis=1)][0].tolist())} is not whole: "
            "use grid.to_cell(point) to find the cell under a point"
        )
    if (outside := (flat < 0) | (flat >= (width, height))).any():
        x, y = flat[outside.any(axis=1)][0]
        raise ValueError(
            f"the cell ({x:.0f}, {y:.0f}) is outside the {width} × {height} grid: cells are "
            f"(x, y), from (0, 0) to ({width - 1}, {height - 1})"
        )
    return array.astype(np.int32)


def index(cell: Any, width: int, height: int) -> int:
    """The index of one cell, however it is written."""
    try:
        x, y = map(operator.index, cell.tolist() if isinstance(cell, np.ndarray) else cell)
        if 0 <= x < width and 0 <= y < height:
            return y * width + x
    except (TypeError, ValueError):
        pass
    checked = inside(cell, width, height)
    if checked.ndim != 1:
        raise ValueError(f"expected one cell (x, y), not {cell!r}; for several goals, use AnyOf")
    return int(checked[1]) * width + int(checked[0])


def one_each(values: NDArray[Any], indices: Nodes) -> NDArray[Any]:
    if values.ndim and values.size != len(indices):
        raise ValueError(
            f"got {values.size} values for {len(indices)} cells: give one, or one each"
        )
    return values.reshape(-1) if values.ndim else values.repeat(len(indices))


def is_plain_pair(value: Any) -> bool:
    """Whether this is one cell or point as games mostly write it, which needs no array."""
    return isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], int | float)


def pair(name: str, value: Any) -> tuple[float, float]:
    """Two finite numbers."""
    try:
        x, y = value
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be two numbers (x, y), not {value!r}") from None
    return checks.finite(name, x), checks.finite(name, y)


def pitch(cell_size: Any, aspect: tuple[float, float]) -> tuple[float, float]:
    """The distances between columns and between rows, from one size or from both."""
    if isinstance(cell_size, float | int | Real):
        size = checks.positive("cell_size", cell_size)
        return size * aspect[0], size * aspect[1]
    width, height = pair("cell_size", cell_size)
    return checks.positive("cell_size", width), checks.positive("cell_size", height)
