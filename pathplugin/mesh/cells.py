"""A grid's cells as polygons.

They are joined at whole coordinates, in the units of a cell's `corners`, so that neighbours share
those exactly.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.shapes import MOST_VERTICES, Shape, Shapes, areas, check_room
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.view import LinkDetails

_PLAIN = LinkDetails(0.0, None)


class GridShapes:
    def __init__(self, grid: CellWorld) -> None:
        if not isinstance(grid, CellWorld) or grid.AXES > 2:
            raise TypeError(f"a mesh is made from a Grid or a HexGrid, not {type(grid).__name__}")
        if grid.wrap:
            raise ValueError("a mesh cannot wrap round, as this grid does")
        topology: Any = grid.views.plain.topology
        self._grid, self._corners, self._interlocks = grid, topology.corners(), topology.INTERLOCK
        self._parts = self._corners.max(axis=0) + 1
        self._closed = {(tuple(a), tuple(b)) for a, b in grid.closed_edges.tolist()}
        xs, ys = ((0, 1 % side, side - 1) for side in (grid.width, grid.height))
        farthest = self._centres([(x, y) for x in xs for y in ys]).max(axis=0) + self._parts - 1
        self._frame = shapely.box(0, 0, *farthest)
        self.outline: Shape = shapely.transform(self._frame, self._placed)

    def obstacles(self) -> Shapes:
        """Its blocked cells and its thin walls."""
        walls = []
        for ends in sorted({tuple(sorted(step)) for step in self._closed}):
            one, other = ({*map(tuple, centre + self._corners)} for centre in self._centres(ends))
            walls.append(shapely.LineString(sorted(one & other)))
        placed = shapely.transform(np.array(walls, object), self._placed)
        return np.concatenate([self.all_but(self._grid.costs < math.inf), placed])

    def all_but(self, is_out: NDArray[np.bool_]) -> Shapes:
        """The polygons that are left of the outline without some cells, which are a mask."""
        if not self._interlocks:
            faces = self._faces(self._runs(~is_out), ~is_out)
        else:
            faces = self._faces(self._sides(is_out), is_out)
            faces = areas(shapely.difference(self._frame, shapely.multipolygons(faces)))
        return shapely.transform(faces, self._placed)  # type: ignore[no-any-return]

    def links(self) -> list[tuple[Any, ...]]:
        """Each way's ends, cost, duration and kind. The way over a ledge is a link too."""
        grid, view, links = self._grid, self._grid.views.plain, []
        for a, b in sorted(self._closed):
            if (b, a) not in self._closed:
                ends = grid.to_world([b, a])
                links.append((*ends, math.dist(*ends), *_PLAIN))
        if view.topology.has_edges:
            (ends, costs), details = view.topology.edges.ways(), view.link_details()[0]
            points, costs = (
                grid.to_world(grid.numbering.nodes(ends)),
                costs * view.topology.spacing(),
            )
            for (a, b), cost, pair in zip(points, costs.tolist(), ends.tolist(), strict=True):
                links += [(a, b, cost, *details.get(tuple(pair), _PLAIN))] * (cost < math.inf)
        return links

    def _centres(self, cells: Any) -> Any:
        grid = self._grid
        return np.round((grid.to_world(cells) - grid.origin) * self._parts / grid.cell_size)

    def _placed(self, points: Any) -> Any:
        return self._grid.origin + points / self._parts * self._grid.cell_size

    def _faces(self, sides: Any, is_in: NDArray[np.bool_]) -> Shapes:
        """Of the polygons that some sides enclose, those whose cells are in a mask."""
        faces = areas(shapely.polygonize(shapely.linestrings(sides)))
        inner = shapely.get_coordinates(shapely.point_on_surface(faces))
        x, y = self._grid.to_cell(self._placed(inner)).T
        return faces[is_in[y, x]]  # type: ignore[no-any-return]

    def _runs(self, is_in: NDArray[np.bool_]) -> Any:
        """The straight stretches of the border of some cells that do not interlock."""
        padded = np.pad(is_in[::-1] if self._grid.flip_y else is_in, 1).view(np.int8)
        turns = np.diff(np.diff(padded, axis=0), axis=1)  # ±2 where two corners touch
        check_room(MOST_VERTICES - int(np.abs(turns).sum()))
        level, upright = (
            np.argwhere(each).repeat(np.abs(each[each != 0]), axis=0) for each in (turns, turns.T)
        )
        return 2.0 * np.concatenate([level[:, ::-1], upright]).reshape(-1, 2, 2)

    def _sides(self, is_in: NDArray[np.bool_]) -> Any:
        """The sides along the border of some cells."""
        padded, sides = np.pad(is_in, 1), []
        rows = padded[:-2] & padded[1:-1] & padded[2:]
        cells = np.argwhere(is_in & ~(rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:]))[:, ::-1]
        check_room(MOST_VERTICES - len(cells) // 2)
        centres = self._centres(cells)
        for a, b in zip(self._corners, np.roll(self._corners, 1, axis=0), strict=True):
            x, y = self._grid.to_cell(self._placed(centres + a + b)).T
            sides.append(centres[~padded[y + 1, x + 1], None] + (a, b))
        return np.concatenate(sides)
