"""The ground that a tile takes up, placed as Tiled's renderer places its picture."""

from collections.abc import Iterator

import numpy as np

from pathplugin.maps.shapes import SQUARE, Floats, Indices
from pathplugin.maps.tiled.geometry import Geometry, Outline, turn
from pathplugin.maps.tiled.objects import MapObject
from pathplugin.maps.tiled.tiles import Tile

_FLIP_X, _FLIP_Y, _FLIP_DIAGONAL, _TURN_120 = 1 << 31, 1 << 30, 1 << 29, 1 << 28
_DIAMOND = np.array([(0.5, 0), (0, -0.5), (0.5, -1), (1, -0.5)])
_INWARDS = 1 - 1e-4  # so that a line along a tile's edge lies in the tile's own cell
_BATCH = 1 << 22  # cells


def of_object(item: MapObject, tile: Tile, is_wall: bool, geometry: Geometry) -> list[Outline]:
    """A wall's collision shapes if it has any, and otherwise the picture."""
    size = np.array(item.numbers("width", "height"), float)
    size = size if size.all() else tile.size
    isometric = geometry.orientation == "isometric"
    if is_wall and tile.shapes:
        outlines = _drawn(tile.shapes, tile, item.gid, size, geometry)
    elif isometric:  # the picture shows its height, and stands on a diamond as wide as itself
        diamond = _DIAMOND * geometry.tile * size[0] / geometry.tile[0]
        outlines = [Outline(diamond + tile.tileset.offset * size / tile.size, True)]
    else:
        outlines = _drawn([Outline(SQUARE * tile.size, True)], tile, item.gid, size, geometry)
    alignment = tile.tileset.node.get("objectalignment") or "unspecified"
    if alignment == "unspecified":
        alignment = "bottom" if isometric else "bottomleft"
    anchor = [
        0 if low in alignment else 1 if high in alignment else 0.5
        for low, high in (("left", "right"), ("bottom", "top"))
    ]
    foot = size * anchor * (-1, 1)
    return [item.placed(each.moved(foot), geometry.to_screen) for each in outlines]


class LayerFootprints:
    """Spreads the tiles of one layer over the cells that they take up."""

    def __init__(self, geometry: Geometry, offset: tuple[float, float]) -> None:
        self._geometry, self._offset = geometry, geometry.snapped(offset)
        self._steps: dict[tuple[object, ...], tuple[Indices, Indices]] = {}

    def spread(
        self, tile: Tile | None, gid: int, is_wall: bool, x: Indices, y: Indices
    ) -> Iterator[tuple[Indices, Indices]]:
        """Batches of the cells under one tile, wherever it lies."""
        shapes = tile.shapes if tile and is_wall else []
        look = tile if shapes else tile and (tile.tileset, *tile.size)
        for cell, which in self._geometry.alike(x, y).items():
            if (key := (look, gid // _TURN_120, cell)) not in self._steps:
                under = self._geometry.cells_under(self._outlines(tile, gid, shapes, cell))
                self._steps[key] = under[0] - cell, under[1] - cell
            (dx, dy), step = self._steps[key], max(_BATCH // len(x), 1)
            for start in range(0, len(dx), step):
                batch = slice(start, start + step)
                yield x[which] + dx[batch, None], y[which] + dy[batch, None]

    def shapes(self, tile: Tile | None, gid: int, x: Indices, y: Indices) -> list[Outline] | None:
        """A wall's own, on the ground, wherever it lies; None if it is just as large as a cell."""
        geometry, placed = self._geometry, []
        for cell, which in geometry.alike(x, y).items():
            drawn = self._outlines(tile, gid, tile.shapes if tile else [], cell)
            outlines = [*map(geometry.grounded, drawn)]
            corners = {tuple(point) for each in outlines for point in (each.points - cell).round(9)}
            is_square = outlines[0].closed and corners == {*map(tuple, SQUARE)}
            if len(outlines) == 1 and (is_square or len(corners) == 1):
                return None
            shifts = np.column_stack([x[which], y[which]])[:, None] - cell
            placed += [Outline(p, each.closed) for each in outlines for p in each.points + shifts]
        return placed

    def _outlines(
        self, tile: Tile | None, gid: int, shapes: list[Outline], cell: int
    ) -> list[Outline]:
        geometry = self._geometry
        # On other grids, even a flat tile's picture overlaps its neighbours.
        if tile is None or not (shapes or geometry.orientation == "orthogonal"):
            return [Outline(geometry.centre(cell)[None] + self._offset, False)]
        fits_grid = tile.tileset.node.get("tilerendersize") == "grid"
        shapes = shapes or [Outline(SQUARE * tile.size, True, loose=True)]
        outlines = _drawn(shapes, tile, gid, geometry.tile if fits_grid else tile.size, geometry)
        return [each.moved(geometry.foot(cell) + self._offset) for each in outlines]


def _drawn(
    shapes: list[Outline], tile: Tile, gid: int, size: Floats, geometry: Geometry
) -> list[Outline]:
    """A tile's shapes once it is scaled and flipped, from the bottom left corner of its place."""
    scale = size / tile.size
    if tile.tileset.node.get("fillmode") == "preserve-aspect-fit":
        scale[:] = scale.min()
    matrix = np.diag(scale)
    mirror = np.diag([-1 if gid & bit else 1 for bit in (_FLIP_X, _FLIP_Y)])
    if geometry.orientation == "hexagonal":
        degrees = 60 * bool(gid & _FLIP_DIAGONAL) + 120 * bool(gid & _TURN_120)
        matrix = matrix @ mirror @ turn(degrees)
    elif gid & _FLIP_DIAGONAL:
        matrix, size = matrix[:, ::-1] @ mirror, size[::-1]
    else:
        matrix = matrix @ mirror
    centre = size * (0.5, -0.5) + tile.tileset.offset * scale
    drawn = []
    for shape in shapes:
        scaled = matrix if shape.closed or geometry.keeps_shapes else matrix * _INWARDS
        drawn.append(shape.mapped(scaled, centre - tile.size / 2 @ scaled))
    return drawn
