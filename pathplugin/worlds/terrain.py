"""Terrain ids, their costs, and maps drawn as text."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.costs import cell_costs
from pathplugin.worlds.cells import check_size

DEFAULT_LEGEND = {".": 1.0, "#": math.inf} | {str(digit): float(digit) for digit in range(10)}
_MOST_TERRAINS = 32_767


class Terrain:
    """Numbers a grid's terrain ids from 1. Code 0 is for a cell with a cost of its own."""

    def __init__(self, costs: Mapping[Any, float]) -> None:
        if not isinstance(costs, Mapping):
            raise TypeError(f"costs must map each terrain id to its cost, not {costs!r}")
        if len(costs) > _MOST_TERRAINS:
            raise ValueError(f"{len(costs)} terrains are too many: the limit is {_MOST_TERRAINS}")
        self.ids = [None, *costs]
        self._codes = {terrain: code for code, terrain in enumerate(costs, 1)}
        self.costs = np.array(
            [1, *(cell_costs(f"the cost of {key!r}", cost) for key, cost in costs.items())]
        )

    def code(self, terrain: Hashable) -> int:
        if terrain not in self._codes:
            hint = "" if self._codes else " Terrain comes from from_terrain, from_text or load_map."
            raise ValueError(checks.unknown("terrain", terrain, self._codes) + hint)
        return self._codes[terrain]

    def codes(self, terrain: Any) -> NDArray[np.int16]:
        """The codes of one id, or of an array of them."""
        if isinstance(terrain, Hashable) and terrain in self._codes:
            return np.array(self._codes[terrain], np.int16)
        array = checks.array("terrain", terrain)
        if array.dtype == object:  # such ids need not be sortable
            return np.array([*map(self.code, array.flat)], np.int16).reshape(array.shape)
        ids, places = np.unique(array, return_inverse=True)
        return np.array([*map(self.code, ids.tolist())], np.int16)[places].reshape(array.shape)

    def overrides(self, costs: Mapping[Any, float]) -> NDArray[np.float64]:
        """A profile's cost for each code, or 0 where it has none of its own."""
        table = np.zeros(len(self.ids))
        for terrain, cost in costs.items():
            table[self.code(terrain)] = cost
        return table


def read_text(text: str, legend: Mapping[str, float] | None) -> tuple[Terrain, NDArray[np.int16]]:
    """The terrains and codes of a map with one character a cell."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}; for files, use load_map")
    legend = DEFAULT_LEGEND | dict(legend or {})
    for key in legend:
        if not isinstance(key, str) or len(key) != 1:
            raise ValueError(f"the keys of a legend are single characters, not {key!r}")
    padding = "".join(blank for blank in " \t" if blank not in legend)
    lines = [line.rstrip(padding) for line in text.removeprefix("\ufeff").splitlines()]
    filled = [number for number, line in enumerate(lines) if line]
    if not filled:
        raise ValueError("the text is empty: give at least one cell")
    first, rows = filled[0] + 1, lines[filled[0] : filled[-1] + 1]
    indent = min(len(row) - len(row.lstrip(padding)) for row in rows if row)  # so no row shifts
    rows = [row[indent:] for row in rows]
    width = max(map(len, rows))
    check_size(width, len(rows))
    if " " in legend:  # editors trim the spaces from the ends of lines
        rows = [row.ljust(width) for row in rows]
    for number, row in enumerate(rows, first):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"the text is ragged: line {number} has {len(row)} cells, but line {first} has "
                f"{len(rows[0])}. Even them out, or give ' ' a cost in the legend to fill short "
                "lines with spaces"
            )

    terrain = Terrain(legend)
    characters = np.array(rows).view(np.uint32).reshape(len(rows), width)
    table = np.zeros(max(int(characters.max()), *map(ord, legend)) + 1, np.int16)
    table[[*map(ord, legend)]] = [*map(terrain.code, legend)]
    codes = table[characters]
    if not codes.all():
        y, x = divmod(int(codes.argmin()), width)
        raise ValueError(
            f"line {y + first}, column {x + indent + 1}: "
            f"{checks.unknown('character', rows[y][x], legend)} Add it to the legend."
        )
    return terrain, codes
