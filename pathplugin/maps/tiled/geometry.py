"""Where a Tiled map's cells lie: in its own pixels, whose y points down, and in the world."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin import checks
from pathplugin.maps.shapes import Shapes, covered
from pathplugin.maps.tiled.boxes import Box
from pathplugin.maps.tiled.nodes import Node
from pathplugin.worlds import cells

_HEX_TIP = 1 / 6  # how far a `HexGrid`'s bounds reach beyond its first line, in lines


class Geometry:
    """Each cell is taken as a rectangle of `pitch`; hexagons as bricks around their centres."""

    def __init__(self, document: Node) -> None:
        orientation = document.get("orientation", "orthogonal")
        if orientation == "staggered":
            raise ValueError(
                "staggered isometric maps are not supported: their cells form neither a Grid nor "
                "a HexGrid. Use an isometric, orthogonal or hexagonal map"
            )
        checks.one_of("orientation", orientation, ("orthogonal", "isometric", "hexagonal"))
        self.isometric = orientation == "isometric"
        self.tile = [checks.positive(side, document[side]) for side in ("tilewidth", "tileheight")]
        # On an isometric map, Tiled measures objects in tile heights along both axes.
        self.pitch = [self.tile[1]] * 2 if self.isometric else [*self.tile]
        self._margin = [0.0, 0.0]  # before the first cell
        self._across: int | None = None  # the axis on which every other line of hexagons shifts
        self._odd_shifted = document.get("staggerindex", "odd") == "odd"
        if orientation == "hexagonal":
            across = self._across = int(document.get("staggeraxis", "y") == "y")
            side = checks.at_least("hexsidelength", document.get("hexsidelength", 0), 0)
            self.pitch[across] = (self.tile[across] + side) / 2
            self._margin[across] = (self.tile[across] - self.pitch[across]) / 2
        self._rows = Box.of(document).bottom

    def covered(self, box: Box, polygons: Shapes, lines: Shapes) -> NDArray[np.bool_]:
        """The cells of `box` under shapes that are given in pixels."""

        def under(corner: list[float]) -> NDArray[np.bool_]:
            shapes = (each.in_cells(corner, self.pitch) for each in (polygons, lines))
            return covered(*box.shape[::-1], *shapes)

        corner = [box[axis] * self.pitch[axis] + self._margin[axis] for axis in range(2)]
        mask = under(corner)
        if self._across is not None:
            corner[1 - self._across] += self.pitch[1 - self._across] / 2
            every_other = slice(int(self._odd_shifted_in(box)), None, 2)
            shifted = (every_other, slice(None)) if self._across else (slice(None), every_other)
            mask[shifted] = under(corner)[shifted]
        return mask

    def world_options(
        self, box: Box, scaling: float | None, cell_size: Any, origin: Any, flip_y: bool
    ) -> dict[str, Any]:
        """Options that put the declared map's corner at `origin`, whatever `box` adds around it."""
        if cell_size is None:
            scale = np.full(2, 1 if scaling is None else checks.positive("scaling", scaling))
        elif scaling is None:
            aspect = self.pitch[0] / max(self.pitch), self.pitch[1] / max(self.pitch)
            scale = np.divide(cells.pitch(cell_size, aspect), self.pitch)
        else:
            raise ValueError("give scaling or cell_size, not both")
        lowest = box.left, self._rows - box.bottom if checks.flag("flip_y", flip_y) else box.top
        corner = np.multiply(lowest, self.pitch) + self._margin
        options: dict[str, Any] = {"flip_y": flip_y}
        if self._across is not None:
            corner[self._across] -= _HEX_TIP * self.pitch[self._across]
            parity = "odd" if self._odd_shifted_in(box) else "even"
            options["layout"] = f"{parity}_{'r' if self._across else 'q'}"
        return options | {
            "cell_size": tuple(scale * self.pitch),
            "origin": tuple(scale * corner + cells.pair("origin", origin)),
        }

    def _odd_shifted_in(self, box: Box) -> bool:
        first_line = box.top if self._across else box.left
        return bool(self._odd_shifted != first_line % 2)
