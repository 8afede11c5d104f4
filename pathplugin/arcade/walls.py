"""A grid or a mesh from the sprites that are walls."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from arcade import BasicSprite

from pathplugin.maps.shapes import SQUARE, TOUCH, Floats, Shapes, covered
from pathplugin.runtime import checks
from pathplugin.worlds import cells
from pathplugin.worlds.grid import Grid

if TYPE_CHECKING:
    from pathplugin.mesh.navmesh import NavMesh

_LEAST_SHARE = 0.25  # of the walls: fewer may line up by chance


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
        size: The width and height to cover, in world units, such as `window.size`. Default: from
            (0, 0) to the walls, and a cell beyond them on every side.
        origin: The grid's lower left corner. Default: at or below (0, 0), where the cells line up
            with the walls.
        options: Those of `Grid`.
    """
    pitch = np.array(cells.pitch(cell_size, (1, 1)))
    boxes = Shapes.of([_hit_box(wall) for wall in walls])
    start = np.array(cells.pair("origin", (0, 0) if origin is None else origin))
    if size is not None:
        stop = start + [checks.positive("size", side) for side in cells.pair("size", size)]
    elif len(boxes.points):
        stop = boxes.points.max(axis=0) + pitch
        if origin is None:
            start, stop = (boxes.points.min(axis=0) - pitch).clip(max=0), stop.clip(min=pitch)
    else:
        raise ValueError("there are no walls to measure the grid by: give size=(width, height)")
    corner = start
    if origin is None and len(boxes.points):
        shift = _best_shift(boxes.in_cells(0, pitch))
        corner = (np.floor(start / pitch - shift + TOUCH) + shift) * pitch
    reach = stop - corner
    width, height = map(int, np.ceil(reach / pitch - TOUCH).clip(min=1))
    cells.check_size(width, height)
    blocked = covered(width, height, boxes.in_cells(corner, pitch))
    is_open = ~blocked[::-1] if flip_y else ~blocked
    return Grid(is_open, cell_size=cell_size, origin=tuple(corner), flip_y=flip_y, **options)


def navmesh_from_sprites(
    walls: Iterable[BasicSprite], size: tuple[float, float], *, radius: float = 0,
    origin: tuple[float, float] = (0, 0),
) -> "NavMesh":  # fmt: skip
    """A mesh of that width and height, whose obstacles are the walls' hit boxes.

    Each wall's handle is its index.
    """
    from pathplugin.mesh.navmesh import NavMesh

    sides = [checks.positive("size", side) for side in cells.pair("size", size)]
    return NavMesh(
        SQUARE * sides + cells.pair("origin", origin), map(_hit_box, walls), radius=radius
    )


def _best_shift(boxes: Shapes) -> Floats:
    """Where the cells' borders go on each axis, as a share of a cell."""
    firsts = boxes.counts.cumsum() - boxes.counts
    lows, highs = (ufunc.reduceat(boxes.points, firsts) for ufunc in (np.minimum, np.maximum))
    return np.array([*map(_shift_along, lows.T, highs.T)])


def _shift_along(lows: Floats, highs: Floats) -> float:
    """The shift at which walls reach into the fewest cells: none, or one that many walls share."""
    centred = (lows + highs - np.ceil(highs - lows - TOUCH).clip(min=1)) / 2
    choices = [0.0]
    for shifts in centred % 1, lows % 1, highs % 1:
        _, firsts, counts = np.unique(shifts.round(4) % 1, return_index=True, return_counts=True)
        choices += shifts[firsts[counts >= _LEAST_SHARE * len(shifts)]].tolist()
    return min(
        choices, key=lambda at: (np.ceil(highs - at - TOUCH) - np.floor(lows - at + TOUCH)).sum()
    )


def _hit_box(wall: object) -> Any:
    if not isinstance(wall, BasicSprite):
        raise TypeError(f"walls must hold sprites, not {wall!r}")
    return wall.hit_box.get_adjusted_points()
