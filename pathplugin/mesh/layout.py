"""What a mesh's user has said of it, and the open ground that this leaves at any clearance."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.mesh import shapes
from pathplugin.mesh.borders import enclose_sides, remove_sides
from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.records import Borders, Bounds, LinkEnd, Side
from pathplugin.mesh.shapes import Shape, Shapes
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import Meter, Steps
from pathplugin.worlds.view import LinkDetails

PIECE = 64  # about as many vertices of obstacles are worked on between two pauses
_OUTLINE, _NEVER = -1, 1 << 62  # as an owner, and as a version
CALLS_WORK, _GROWING_WORK, _UNITING_WORK, _CUTTING_WORK = 1500, 25, 20, 10  # these, a vertex


class Layout:
    def __init__(self, outline: Shape, obstacles: dict[int, Shape], radius: float) -> None:
        self.outline, self.obstacles, self.radius = outline, obstacles, radius
        self.bounds, self.hair = outline.bounds, shapes.hair_of(outline)
        self.link_ends = LinkEnd.zeros(0)  # in pairs; one that is not in use costs infinity
        self.link_details: dict[tuple[int, int], LinkDetails] = {}
        self.relinked = 0

    @functools.cached_property
    def index(self) -> "Index":
        return Index(self.outline, self.obstacles, self.hair)

    def add(self, handle: int, obstacle: Shape) -> None:
        self.index.add(handle, obstacle)
        self.obstacles[handle] = obstacle

    def remove(self, handle: int) -> None:
        self.index.remove(handle)
        del self.obstacles[handle]

    def reach(self, bounds: Bounds, clearance: float) -> Bounds:
        """All that can block some ground in a box lies well within this."""
        size = bounds[2] - bounds[0] + bounds[3] - bounds[1]
        return shapes.widened(bounds, 1.25 * clearance + size / 64)

    def ground(self, clearance: float) -> Shape:
        frame, solids = self.outline, self.index.near(None, is_solid=not clearance)
        if clearance:
            solids = shapes.solid(solids, clearance, self.hair)
            frame = shapes.offset(frame, -clearance, self.hair)
        return shapes.without(frame, shapes.united(shapes.areas(solids), self.hair), self.hair)

    def ground_in(
        self, meter: Meter, bounds: Bounds, clearance: float, most: float = math.inf
    ) -> Steps[Shape | None]:
        """That in a box; None if it has more than the `most` vertices."""
        ground, hair, reach = self.outline, self.hair, self.reach(bounds, clearance)
        box, near = shapely.box(*reach), self.index.near(reach, is_solid=not clearance)
        near = near[shapely.intersects(box, near)]
        is_large = shapely.get_num_coordinates(near) > PIECE
        near = np.append(near[~is_large], shapes.parts(shapely.intersection(near[is_large], box)))
        if clearance:
            ground = shapes.offset(shapes.clipped(ground, box), -clearance, hair)
        ground = shapes.clipped(ground, shapely.box(*bounds))
        yield from meter.spend(2 * CALLS_WORK + _GROWING_WORK * _size(ground))
        meetings = np.bincount(shapely.STRtree(near).query(near)[0], minlength=len(near))
        totals = np.cumsum(shapely.get_num_coordinates(near) + meetings) // (2 * PIECE)
        for solids in np.split(near, np.flatnonzero(np.diff(totals)) + 1):
            if ground.is_empty or _size(ground) > most:
                break
            solids = shapes.areas(shapes.solid(solids, clearance, hair) if clearance else solids)
            yield from meter.spend(CALLS_WORK + _GROWING_WORK * _size(solids))
            solid = shapes.united(solids, hair)
            yield from meter.spend(CALLS_WORK + _UNITING_WORK * _size(solids))
            ground = shapely.MultiPolygon([*shapes.areas(shapes.without(ground, solid, hair))])
            yield from meter.spend(CALLS_WORK + _CUTTING_WORK * _size([ground, solid]))
        return ground if _size(ground) <= most else None


def _size(polygons: Any) -> int:
    return int(np.sum(shapely.get_num_coordinates(polygons)))


class Index:
    """The obstacles, by where they lie: whole, and as `borders`."""

    def __init__(self, outline: Shape, obstacles: dict[int, Shape], hair: float) -> None:
        given = np.array([*obstacles.values()], object)
        self._hair, self._shapes = hair, np.array([given, shapes.solid(given, 0, hair)])
        self._bounds = shapely.bounds(given).T.copy()
        self._slots = {handle: slot for slot, handle in enumerate(obstacles)}
        self._spare = list[int]()  # slots, whose bounds are NaN
        self._diagonal = math.dist(outline.bounds[:2], outline.bounds[2:])
        sides = self._sides_of(np.array([outline, *given], object), [_OUTLINE, *obstacles])
        outer = sides[: np.count_nonzero(sides["owner"] == _OUTLINE)]
        outer["girth"] = outside = int(self._diagonal / hair)
        ends = outer[["x", "y", "to_x", "to_y"]]
        ends[:] = outer[["to_x", "to_y", "x", "y"]].copy()  # the ground is no obstacle
        self.borders = Borders(outside=outside, top=outline.bounds[3])
        self._room = self.borders.sides = Side.zeros(1)
        self._append(sides)

    def add(self, handle: int, obstacle: Shape) -> None:
        if not self._spare:
            count, more = self._bounds.shape[1], self._bounds.shape[1] // 8 + 16
            self._shapes = np.hstack([self._shapes, np.full((2, more), None)])
            self._bounds = np.hstack([self._bounds, np.full((4, more), np.nan)])
            self._spare += range(count, count + more)
        slot, given = self._spare.pop(), np.array([obstacle], object)
        self._shapes[:, slot] = obstacle, shapes.solid(given, 0, self._hair)[0]
        self._slots[handle], self._bounds[:, slot] = slot, obstacle.bounds
        self._append(self._sides_of(given, [handle]))

    def remove(self, handle: int) -> None:
        self._spare.append(slot := self._slots.pop(handle))
        box = shapes.widened(self._shapes[0, slot].bounds, self._diagonal / 1000)
        remove_sides(self.borders, box, handle)
        self._shapes[:, slot], self._bounds[:, slot] = None, np.nan
        self.borders = self.borders.clone()
        self.borders.version += 1

    def solid(self, handle: int) -> Shape:
        """The area that it blocks with no clearance."""
        return self._shapes[1, self._slots[handle]]

    def near(self, bounds: Bounds | None, is_solid: bool) -> Shapes:
        left, bottom, right, top = bounds or (-math.inf, -math.inf, math.inf, math.inf)
        low_x, low_y, high_x, high_y = self._bounds
        is_near = (low_x <= right) & (low_y <= top) & (high_x >= left) & (high_y >= bottom)
        return self._shapes[int(is_solid), is_near]  # type: ignore[no-any-return]

    def _append(self, sides: NDArray[Any]) -> None:
        """When they fill their room, they are sorted into strips, without those that are gone."""
        borders, first = self.borders.clone(), len(self.borders.sides)
        borders.top = sides["y"].max(initial=sides["to_y"].max(initial=borders.top))
        if first + len(sides) > len(self._room):
            sides = np.concatenate([self._room[1:first], sides])
            sides = sides[sides["removed_at"] == _NEVER]
            sides, first = sides.take(shapes.strip_order(sides["x"], sides["y"])), 1
            self._room = zeros(len(sides) + len(sides) // 2 + 1024, sides.dtype)
        self._room[first : first + len(sides)] = sides
        borders.sides = self._room[: first + len(sides)]
        enclose_sides(borders, first)
        self.borders = borders

    def _sides_of(self, given: Shapes, handles: list[int]) -> NDArray[Any]:
        pieces, owners = shapes.owned_parts(given)
        rings, polygons = shapely.get_rings(shapely.orient_polygons(pieces), return_index=True)
        lines = np.flatnonzero(shapely.get_dimensions(pieces) == 1)
        points, chains = shapely.get_coordinates([*rings, *pieces[lines]], return_index=True)
        starts = np.flatnonzero(chains[1:] == chains[:-1])
        sides, piece = Side.zeros(len(starts)), np.concatenate([polygons, lines])[chains[starts]]
        (sides["x"], sides["y"]), (sides["to_x"], sides["to_y"]) = (
            points[starts].T,
            points[starts + 1].T,
        )
        bounds = shapely.bounds(pieces)
        girths = np.hypot(*(bounds[:, 2:] - bounds[:, :2]).T).clip(max=self._diagonal) / self._hair
        girths[lines] = -1
        sides["girth"], sides["owner"] = girths[piece] + 1, np.array(handles)[owners[piece]]
        sides["removed_at"] = _NEVER
        return sides
