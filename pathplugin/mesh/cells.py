"""A grid's cells as polygons.

They are joined at whole coordinates, in halves of a cell or thirds of a hexagon's row, so that
neighbours share their corners exactly.
"""

import math
from typing import Any

import numpy as np

from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.shapes import Shape, Shapes, areas
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.grid import Grid
from pathplugin.worlds.hex_grid import HexGrid
from pathplugin.worlds.view import LinkDetails

_SQUARE = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)])
_HEXAGON = np.array([(1, -1), (1, 1), (0, 2), (-1, 1), (-1, -1), (0, -2)])  # with a pointed top


def shapes_of(grid: CellWorld) -> tuple[Shape, Shapes]:
    """Its outline, and its blocked cells and thin walls."""
    if not isinstance(grid, Grid | HexGrid):
        raise TypeError(f"from_grid takes a Grid or a HexGrid, not {type(grid).__name__}")
    if getattr(grid, "wrap", None):
        raise ValueError("a mesh cannot wrap round, as this grid does")
    corners = _SQUARE if isinstance(grid, Grid) else _HEXAGON
    corners = corners[:, ::-1] if isinstance(grid, HexGrid) and grid.layout[-1] == "q" else corners
    parts, size, origin = corners.max(axis=0) + 1, np.array(grid.cell_size), np.array(grid.origin)

    def centres(cells: Any) -> Any:
        return np.round((grid.to_world(cells) - origin) * parts / size)

    last_x, last_y = grid.width - 1, grid.height - 1
    rim = [(x, y) for x in (0, 1 % grid.width, last_x) for y in (0, 1 % grid.height, last_y)]
    outline = shapely.box(0, 0, *(centres(np.array(rim)).max(axis=0) + parts - 1))
    is_open = grid.costs < math.inf
    if isinstance(grid, Grid):
        y, x = np.nonzero(np.diff(~is_open, axis=1, prepend=False, append=False))
        first, last = (centres(np.column_stack([x[k::2] - k, y[k::2]])) for k in (0, 1))
        blocked = shapely.union_all(shapely.box(*(first - 1).T, *(last + 1).T))
    else:
        cells = shapely.polygons(centres(np.argwhere(is_open)[:, ::-1])[:, None] + corners)
        blocked = shapely.difference(outline, shapely.coverage_union_all(cells))
    obstacles = [*shapely.simplify(areas(blocked), 0)]
    for a, b in centres(getattr(grid, "closed_edges", np.empty((0, 2, 2), int))):
        shared = {*map(tuple, a + corners)} & {*map(tuple, b + corners)}
        obstacles.append(shapely.LineString(sorted(shared)))
    placed = shapely.transform([outline, *obstacles], lambda xy: origin + xy / parts * size)
    return placed[0], placed[1:]


def links_of(grid: CellWorld) -> list[tuple[Any, Any, float, float, Any]]:
    """Each way: its ends, its cost, its duration and its kind."""
    view, plain = grid.views.plain, LinkDetails(0.0, None)
    if not view.topology.has_edges:
        return []
    (ends, costs), details = view.topology.edges.ways(), view.link_details()[0]
    points = grid.to_world(grid.numbering.nodes(ends))
    return [
        (a, b, cost, *details.get(tuple(pair), plain))
        for (a, b), cost, pair in zip(points, costs.tolist(), ends.tolist(), strict=True)
        if cost < math.inf
    ]
