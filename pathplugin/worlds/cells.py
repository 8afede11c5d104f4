"""Checks of the sizes and arrays that callers give to grids."""

from numbers import Real
from typing import Any

from numpy.typing import ArrayLike, NDArray

from pathplugin.runtime import checks
from pathplugin.topology.numbering import Nodes

MAX_SIDE = 8192


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise ValueError(
            f"a map of {width} × {height} cells is too large: a side may be at most {MAX_SIDE:,} "
            f"({MAX_SIDE}). Use larger cells, or split the map"
        )


def plane(name: str, values: ArrayLike, axes: int = 2) -> NDArray[Any]:
    """An array of a grid's shape. With three axes, the first counts floors."""
    array = checks.array(name, values)
    if array.size == 0:
        raise ValueError(f"{name} is empty (shape {array.shape}): give at least one cell")
    if array.ndim != axes:
        order = ", ".join("zyx"[-axes:])
        raise ValueError(
            f"{name} must be {axes}-D, indexed [{order}], not of the shape {array.shape}"
        )
    check_size(array.shape[-1], array.shape[-2])
    return array


def one_each(values: NDArray[Any], indices: Nodes) -> NDArray[Any]:
    if values.ndim and values.size != len(indices):
        raise ValueError(
            f"got {values.size} values for {len(indices)} cells: give one, or one each"
        )
    return values.reshape(-1) if values.ndim else values.repeat(len(indices))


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
