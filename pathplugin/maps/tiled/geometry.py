"""Where a Tiled map's cells lie: on Tiled's screen, on the ground, and in the world.

Both of the first two are in pixels, with y pointing down. They differ only on an isometric map,
where Tiled places objects on the ground, in tile heights along both axes, but turns them and draws
pictures on the screen. Points are rows, so `points @ matrix` maps them.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.maps.shapes import Floats, Indices, Shapes, covered
from pathplugin.maps.sheet import Frame
from pathplugin.maps.tiled.boxes import Box
from pathplugin.maps.tiled.fences import SLACK, along_hexagons, along_squares
from pathplugin.maps.tiled.nodes import Node
from pathplugin.runtime import checks
from pathplugin.worlds import cells

_HEX_TIP = 1 / 6  # how far a `HexGrid`'s bounds reach beyond its first line, in lines
_ANYWHERE = Box(-(2**40), -(2**40), 2**40, 2**40)


class Outline(NamedTuple):
    """A polygon or a line on the screen."""

    points: Floats
    closed: bool
    loose: bool = False
    """It may overshoot a cell by `SLACK` and not cover the next, as tiles' shapes tend to."""

    def mapped(self, matrix: ArrayLike, shift: ArrayLike = 0) -> "Outline":
        return self._replace(points=np.add(np.dot(self.points, matrix), shift))

    def moved(self, shift: ArrayLike) -> "Outline":
        return self._replace(points=np.add(self.points, shift))


def turn(degrees: float) -> Floats:
    """Clockwise on the screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([(cos, sin), (-sin, cos)])


def projection(orientation: str, width: float, height: float) -> Floats:
    """From the ground to the screen, for cells of this size."""
    if orientation != "isometric":
        return np.eye(2)
    return np.array([(width / height / 2, 0.5), (-width / height / 2, 0.5)])


class Geometry:
    """On the ground, cells lie `pitch` apart."""

    def __init__(self, document: Node, keeps_shapes: bool) -> None:
        self.keeps_shapes = keeps_shapes  # for a mesh: they are not cut into cells
        orientation = document.get("orientation", "orthogonal")
        if orientation == "staggered":
            raise ValueError(
                "staggered isometric maps are not supported: their cells form neither a Grid nor "
                "a HexGrid. Use an isometric, orthogonal or hexagonal map"
            )
        choices = "orthogonal", "isometric", "hexagonal"
        self.orientation = checks.one_of("orientation", orientation, choices)
        self.tile = np.array(
            [checks.positive(side, document[side]) for side in ("tilewidth", "tileheight")]
        )
        self.to_screen = projection(orientation, *self.tile)
        self._to_ground = np.linalg.inv(self.to_screen)
        self.pitch = self.tile[[1, 1] if orientation == "isometric" else [0, 1]]
        self._margin = np.zeros(2)  # a hexagon's tip, before the first cell
        self._across: int | None = None  # the axis on which every other line of hexagons shifts
        self._odd_shifted = document.get("staggerindex", "odd") == "odd"
        if orientation == "hexagonal":
            self._across = int(document.get("staggeraxis", "y") == "y")
            side, sides = document.get("hexsidelength", 0), np.zeros(2)
            sides[self._across] = checks.at_least("hexsidelength", side, 0)
            slopes = ((self.tile - sides) // 2).clip(min=0)  # Tiled rounds them down too
            self._margin[self._across] = slopes[self._across] / 2
            self.pitch = (2 * slopes + sides - 2 * self._margin).clip(min=1)
        self._rows = Box.of(document).bottom

    def centre(self, cell: int) -> Floats:
        """That of the cell `(cell, cell)`, on the screen."""
        centre: Floats = (cell + 0.5) * self.pitch + self._margin
        if self._across is not None and self._odd_shifted == cell % 2:
            centre[1 - self._across] += self.pitch[1 - self._across] / 2
        return centre @ self.to_screen

    def first_centre(self, box: Box) -> Floats:
        """That of a box's first cell, as `grounded` measures."""
        centre = np.add(box[:2], 0.5)
        if self._across is not None and not self._odd_shifted_in(box):
            centre[1 - self._across] += 0.5
        return centre

    def foot(self, cell: int) -> Floats:
        """Where Tiled puts the bottom left corner of a tile in the cell `(cell, cell)`."""
        size = self.tile if self._across is None else self.pitch + 2 * self._margin
        return np.array(self.centre(cell) + size * (-0.5, 0.5))

    def whole_cells(self, offset: tuple[float, float]) -> tuple[int, int]:
        """How far a tile layer's offset moves it, to the nearest cell."""
        x, y = np.rint(np.dot(offset, self._to_ground) / self.pitch)
        return int(x), int(y)

    def snapped(self, offset: tuple[float, float]) -> Floats:
        """A tile layer's offset, less the part of a cell that would double its walls' width."""
        if self._across is not None:  # whose cells are no whole steps apart
            return np.array(offset)
        return np.array(self.whole_cells(offset) * self.pitch @ self.to_screen)

    def alike(self, x: Indices, y: Indices) -> dict[int, Any]:
        """For 0, and on hexagons 1: which cells have the same neighbours as that cell `(n, n)`."""
        if self._across is None:
            return {0: slice(None)}
        return {parity: (x, y)[self._across] % 2 == parity for parity in (0, 1)}

    def cells_under(self, outlines: list[Outline], limit: Box = _ANYWHERE) -> tuple[Indices, ...]:
        """The x and the y of each cell that they overlap."""
        grounded = [*map(self.grounded, outlines)]
        points = Shapes.of([each.points for each in grounded]).points
        corners = np.floor([points.min(axis=0) - 1, points.max(axis=0) + 2])
        box = Box(*map(int, corners.clip(limit[:2], limit[2:]).flat))
        if limit is _ANYWHERE:
            cells.check_size(*box.shape[::-1])
        mask = self._covered(box, grounded)
        if any(each.loose for each in grounded):
            mask &= self._covered(box, [*map(_tightened, grounded)])
        y, x = mask.nonzero()
        return x + box.left, y + box.top

    def part_line(self, line: Outline, box: Box) -> tuple[list[Indices], list[Outline]]:
        """The sides of cells that a line runs along, and what is left of it."""
        points = Shapes.of([self.grounded(line).points]).points
        sides = [self._sides_along(np.array(ends), box) for ends in itertools.pairwise(points)]
        if not any(map(len, sides)):
            return [], [line]
        legs = zip(itertools.pairwise(line.points), sides, strict=True)
        rest = [np.array(ends) for ends, along in legs if not len(along)]
        long = [ends for ends in rest if np.ptp(ends / self.tile, axis=0).max() > 2 * SLACK]
        return sides, [Outline(ends, False) for ends in long]

    def _sides_along(self, ends: Floats, box: Box) -> Indices:
        if self._across is None:
            return along_squares(ends, box)
        axes, tip = slice(None, None, 1 if self._across else -1), max(self._margin / self.pitch)
        return along_hexagons(ends[:, axes], tip, self._odd_shifted)[..., axes]

    def grounded(self, outline: Outline) -> Outline:
        """The same on the ground, measured in cells."""
        return outline.mapped(self._to_ground / self.pitch, -self._margin / self.pitch)

    def _covered(self, box: Box, outlines: list[Outline]) -> NDArray[np.bool_]:
        axes = slice(None, None, -1 if self._across == 0 else 1)  # `covered` has rows of hexagons
        shapes = [
            Shapes.of([each.points[:, axes] for each in outlines if each.closed == closed])
            for closed in (True, False)
        ]
        height, width = np.array(box.shape)[axes]

        def under(shift: float) -> NDArray[np.bool_]:
            corner = np.add(box[:2][axes], (shift, 0))
            polygons, lines = (each.in_cells(corner, 1) for each in shapes)
            return covered(width, height, polygons, lines, max(self._margin / self.pitch))

        mask = under(0)
        if self._across is not None:
            shifted = slice(int(self._odd_shifted_in(box)), None, 2)
            mask[shifted] = under(0.5)[shifted]
        return mask.T if self._across == 0 else mask

    def frame(self, box: Box) -> Frame:
        """Measured from the declared map's corner, whatever `box` adds around it."""
        corners = np.array([(box.left, box.top), (box.left, self._rows - box.bottom)])
        corners = corners * self.pitch + self._margin
        if self._across is not None:
            corners[:, self._across] -= _HEX_TIP * self.pitch[self._across]
        return Frame(self.pitch, corners[0], corners[1, 1])

    def layout(self, box: Box) -> str | None:
        if self._across is None:
            return None
        return f"{'odd' if self._odd_shifted_in(box) else 'even'}_{'r' if self._across else 'q'}"

    def _odd_shifted_in(self, box: Box) -> bool:
        first_line = box.top if self._across else box.left
        return bool(self._odd_shifted != first_line % 2)


def _tightened(outline: Outline) -> Outline:
    if not outline.loose:
        return outline
    low, high = outline.points.min(axis=0), outline.points.max(axis=0)
    scale = 1 - 2 * SLACK / (high - low).clip(min=2 * SLACK)
    # Never quite to nothing: a polygon with no area on a border would cover no cell.
    scale = scale.clip(min=0.01)
    return outline.mapped(np.diag(scale), (low + high) / 2 * (1 - scale))
