"""`load_navmesh`: a mesh of a map's own shapes. Only a game that names it imports this."""

import math
import os
from typing import Any, Unpack

import numpy as np

from pathplugin.maps.loading import MapOptions, read_map
from pathplugin.maps.sheet import located
from pathplugin.mesh import libraries, shapes
from pathplugin.mesh.cells import GridShapes
from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.navmesh import NavMesh


def load_navmesh(
    file: str | os.PathLike[str], *, radius: float = 0, **options: Unpack[MapOptions]
) -> NavMesh:
    """A mesh of what `load_map` would read with these options, in the same world coordinates.

    Tiled's objects and collision shapes, and LDtk's entities, are not cut into cells. Whatever does
    not block is open ground, whatever it costs.
    """
    libraries.require()
    grid, sheet = read_map(file, options, keeps_shapes=True)
    with located(os.fspath(file)):
        tiling, scale = GridShapes(grid), np.multiply(grid.cell_size, (1, -1 if grid.flip_y else 1))
        shift = grid.to_world((0, 0)) - scale * sheet.first_centre
        ground, walls, hair = tiling.obstacles(), list[Any](), shapes.hair_of(tiling.outline)
        for order, (outlines, blocks, cost) in enumerate(sheet.strokes):
            drawn = [_shape(each[0] * scale + shift, each[1]) for each in outlines]
            if blocks:
                walls += drawn
            elif cost == math.inf or (cost is not None and len(ground)):  # water, or a bridge
                solids = shapes.solid(shapes.read("a shape", drawn, shapes.MOST_VERTICES), 0, hair)
                painted_over = shapely.MultiPolygon([*tiling.all_but(sheet.strokes_under <= order)])
                seen = shapes.without(shapes.united(shapes.areas(solids), hair), painted_over, hair)
                after = [*ground, seen] if cost == math.inf else shapes.without(ground, seen, hair)
                ground = shapes.parts(after)
        return NavMesh(tiling.outline, [*ground, *walls], radius=radius)


def _shape(points: Any, is_closed: bool) -> Any:
    return points if is_closed or len(points) < 3 else shapely.LineString(points)
