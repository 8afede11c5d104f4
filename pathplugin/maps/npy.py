"""NumPy's `.npy` files: costs or, with a legend, terrain ids."""

import tokenize
from pathlib import Path

import numpy as np
from numpy.lib import format as npy_format

from pathplugin.maps.sheet import Legend, Sheet, completed, first_gap, look_up, not_in_legend
from pathplugin.worlds.cells import check_size
from pathplugin.worlds.terrain import Terrain


def read_npy(path: Path, legend: Legend | None = None, default_cost: float | None = None) -> Sheet:
    _check_header(path, "biuf" if legend is None else "biufU")
    values = np.load(path, allow_pickle=False)
    if legend is None:
        return Sheet(values)
    key_type = {"U": str, "f": values.dtype}.get(values.dtype.kind, float)
    codes = look_up(values, np.array([*legend], key_type))
    if default_cost is not None:
        legend = completed(legend, np.unique(values[codes == 0]).tolist(), default_cost)
        codes = look_up(values, np.array([*legend], key_type))
    if gap := first_gap(codes):
        raise ValueError(f"cell {gap}: {not_in_legend('value', values[gap[::-1]].item(), legend)}")
    return Sheet.of_terrain(Terrain(legend), codes.astype(np.int16))


def _check_header(path: Path, kinds: str) -> None:
    with path.open("rb") as file:
        try:
            if npy_format.read_magic(file) == (1, 0):
                shape, _, dtype = npy_format.read_array_header_1_0(file)
            else:
                shape, _, dtype = npy_format.read_array_header_2_0(file)
        except (ValueError, SyntaxError, TypeError, tokenize.TokenError) as error:
            raise ValueError(f"this is not an array saved by numpy.save ({error})") from None
        stored = path.stat().st_size - file.tell()
    if dtype.kind not in kinds:
        raise ValueError(
            f"the array holds values of type {dtype}: save numbers, or strings and give a legend. "
            "Pickled objects are never loaded"
        )
    if len(shape) != 2:
        raise ValueError(f"the array must be 2-D, indexed [y, x], not of the shape {shape}")
    height, width = shape
    check_size(width, height)
    if stored < width * height * dtype.itemsize:
        raise ValueError(f"the file is cut short: it does not hold {width} × {height} cells")
