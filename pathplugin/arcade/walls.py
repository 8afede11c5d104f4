"""A grid from the sprites that are walls."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from arcade import BasicSprite

from pathplugin import checks
from pathplugin.maps.shapes import TOUCH, Shapes, covered
from pathplugin.worlds import cells
from pathplugin.worlds.grid import Grid


def grid_from_sprites(
    walls: Iterable[BasicSprite],
    cell_size: float | tuple[float, float],
    *,
    size: tuple[float, float] | None = None,
    origin: tuple[float, float] | None = None,
    flip_y: bool = False,
    **options: Any,
) -> Grid:
    """A grid on which every cell that a wall's hit box overlaps is blocked, and the rest cost 1.

    Args:
        walls: A `SpriteList`, or any sprites.
        size: The width and height to cover, in world units, such as `window.size`. Default: as
            far as the walls reach.
        origin: The grid's lower left corner. Default: (0, 0) or, with no `size`, as many whole
            cells left of and below it as the walls need.
        options: Those of `Grid`.
    """
    pitch = np.array(cells.pitch(cell_size, (1, 1)))
    boxes = Shapes.of([_hit_box(wall) for wall in walls])
    corner = np.array(cells.pair("origin", (0, 0) if origin is None else origin))
    if size is not None:
        reach = np.array([checks.positive("size", side) for side in cells.pair("size", size)])
    elif len(boxes.points):
        if origin is None:
            corner = np.floor(boxes.points.min(axis=0) / pitch + TOUCH).clip(max=0) * pitch
        reach = boxes.points.max(axis=0) - corner
    else:
        raise ValueError("there are no walls to measure the grid by: give size=(width, height)")
    width, height = map(int, np.ceil(reach / pitch - TOUCH).clip(min=1))
    cells.check_size(width, height)
    blocked = covered(width, height, boxes.in_cells(corner.tolist(), pitch.tolist()))
    is_open = ~blocked[::-1] if flip_y else ~blocked
    return Grid(is_open, cell_size=cell_size, origin=tuple(corner), flip_y=flip_y, **options)


def _hit_box(wall: object) -> Any:
    if not isinstance(wall, BasicSprite):
        raise TypeError(f"walls must hold sprites, not {wall!r}")
    return wall.hit_box.get_adjusted_points()
