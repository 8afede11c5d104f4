"""Grids of square cells, stacked."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from pathplugin.runtime import checks
from pathplugin.topology import lines
from pathplugin.topology.stacked import MOST_FLOORS, Stacked
from pathplugin.worlds.cells import MAX_SIDE
from pathplugin.worlds.grid import Grid
from pathplugin.worlds.terrain import read_text


class Floors(Grid):
    """A copy of a 3-D array of costs, indexed `[z, y, x]`, with the options of a `Grid`.

    Cells are `(x, y, z)`, and points are `(x, y, floor)`. Only links, such as stairs and lifts,
    lead between floors. Any cell of a goal's own floor is closer to it than all the others.
    """

    __slots__ = ()

    AXES: ClassVar[int] = 3

    @classmethod
    def from_text(
        cls, text: str | Sequence[str], legend: Mapping[str, float] | None = None, **options: Any
    ) -> Self:
        """As for a `Grid`, with one text for each floor."""
        floors = [read_text(each, legend) for each in ([text] if isinstance(text, str) else text)]
        if len(sizes := {codes.shape[::-1] for _, codes in floors}) != 1:
            raise ValueError(f"give one or more floors of one size, not of the sizes {[*sizes]}")
        return cls.from_codes(floors[0][0], np.stack([codes for _, codes in floors]), **options)

    @property
    def floors(self) -> int:
        """How many there are."""
        return self.numbering.shape[0]

    def to_cell(self, point: ArrayLike) -> Any:
        points, topology = checks.points("a point", point, 3), self._plain.topology
        folded = topology.fold(points * (1, 1, 0))
        places = np.empty(folded.shape, np.int64)
        lines.find_cells(topology, folded, places)
        floors = np.floor(points[..., 2:]).clip(-(2**52), 2**52).astype(np.int64)
        cells = np.concatenate([places, floors], axis=-1)
        return tuple(cells.tolist()) if cells.ndim == 1 else cells

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.width} × {self.height} × {self.floors}>"

    def _make_topology(self) -> Stacked:
        rows = self.floors * self.height
        if self.floors > MOST_FLOORS or rows * self.width > MAX_SIDE**2:
            raise ValueError(
                f"{self.floors} floors of {self.width} × {self.height} cells are too large: there "
                f"may be at most {MOST_FLOORS:,} floors, and {MAX_SIDE**2:,} cells in all"
            )
        return Stacked(self.width, rows, *self._rules())
