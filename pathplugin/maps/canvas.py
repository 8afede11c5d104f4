"""One cost and one terrain for each cell, from an editor's layers."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pathplugin.maps.shapes import Indices
from pathplugin.maps.sheet import Sheet, Stroke
from pathplugin.worlds.terrain import Terrain

# Paint replaces what is below it unless that has a higher rank. So decoration never opens a wall,
# and a wall with no terrain stays shut to a profile that may cross the terrain under or over it.
_GROUND, _WALL_OF_A_TERRAIN, _PLAIN_WALL = range(3)


class Meaning(NamedTuple):
    """What a tile, an object or a value says of its cells; `None` where it says nothing."""

    terrain: Hashable = None
    cost: float | None = None
    blocks: bool | None = None

    @property
    def matters(self) -> bool:
        return bool(self.blocks) or self.terrain is not None or self.cost is not None

    @property
    def impassable(self) -> bool:
        return bool(self.blocks) or self.cost == math.inf


class Canvas:
    """The cells, as the layers so far leave them. Paint from the bottom layer up."""

    def __init__(self, shape: tuple[int, int], terrain: Terrain, cost: float) -> None:
        self._shape, self._terrain = shape, terrain
        self._costs = np.full(math.prod(shape), cost)
        self._codes = np.zeros(self._costs.size, np.int16)
        self._ranks = np.full(self._costs.size, _GROUND, np.int8)
        self._strokes: list[Stroke] = []
        self._strokes_under = np.zeros(self._costs.size, np.int32)

    def paint(self, cells: Indices, meaning: Meaning) -> None:
        """`cells` are numbered row by row."""
        terrain, cost, rank = meaning.terrain, meaning.cost, _GROUND
        if meaning.blocks:
            cost, rank = math.inf, _PLAIN_WALL if terrain is None else _WALL_OF_A_TERRAIN
        cells = cells[self._ranks[cells] <= rank]
        self._ranks[cells] = rank
        self._codes[cells] = 0 if terrain is None else self._terrain.code(terrain)
        if cost is not None:
            self._costs[cells] = cost
            if self._strokes:
                self._strokes_under[cells] = len(self._strokes)

    def keep(self, outlines: Sequence[Any], meaning: Meaning) -> None:
        """Paint some shapes without cutting them into cells."""
        self._strokes.append(Stroke(outlines, meaning.blocks, meaning.cost))

    def sheet(self, kept: tuple[slice, ...] = ()) -> Sheet:
        if self._strokes:
            self._strokes_under[self._ranks > _GROUND] = len(self._strokes)
        arrays: list[Any] = [self._costs, self._codes, self._strokes_under]
        costs, codes, under = (each.reshape(self._shape)[kept] for each in arrays)
        codes = np.ascontiguousarray(codes)
        return Sheet(costs, self._terrain, codes, strokes=self._strokes, strokes_under=under)
