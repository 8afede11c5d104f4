"""The game's polygons: checked, mended, and grown by a clearance. Shapely does the geometry."""

import contextlib
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.records import Bounds
from pathplugin.runtime import checks

Shape = Any  # a Shapely geometry
Shapes = NDArray[np.object_]

MOST_VERTICES, FARTHEST = 500_000, 1e12
_HAIR = 2.0**-42  # of the largest coordinate: about a thousand roundings
_SIDES_PER_QUARTER = 4
BULGE = 1.04  # a rounded corner's vertices lie within this many clearances of the true corner
_POLYGON, _FIRST_COLLECTION = 3, 4  # Shapely's type ids


def read(name: str, polygons: Iterable[Any], room: int) -> Shapes:
    """A valid shape for each polygon. One with no area becomes a line or a point."""
    shapes, rings = list[Shape](), {}
    for index, polygon in enumerate(polygons):
        is_shape = isinstance(polygon, shapely.Geometry)
        room -= shapely.get_num_coordinates(polygon) if is_shape else _count(polygon)
        check_room(room)
        shapes.append(polygon if is_shape else shapely.Polygon() if not len(polygon) else None)
        if shapes[-1] is None:
            rings[index] = _ring(name.format(index), polygon)
    array = np.array(shapes, object)
    if len(rings) < len(array):
        _check_coordinates(name, *shapely.get_coordinates(array, return_index=True))
    if rings:
        owners, points = np.array([*rings]), np.concatenate([*rings.values()])
        places = np.arange(len(rings)).repeat([*map(len, rings.values())])
        _check_coordinates(name, points, owners[places])
        array[owners] = shapely.polygons(shapely.linearrings(points, indices=places))
    for index in np.flatnonzero(~shapely.is_valid(array)).tolist():
        array[index] = _mended(array[index])
    return array


def _check_coordinates(name: str, points: NDArray[np.float64], owners: NDArray[np.intp]) -> None:
    if not (is_near := np.abs(points) <= FARTHEST).all():
        first = is_near.all(axis=1).argmin()
        raise ValueError(
            f"{name.format(owners[first])} has the point {tuple(points[first].tolist())}: "
            f"coordinates must be finite, not NaN, and within ±{FARTHEST:g}"
        )


def _mended(shape: Shape) -> Shape:
    """All that it encloses, and as lines any parts of it that have no width."""
    whole, pieces = shapely.make_valid(shape, method="structure"), parts(shapely.make_valid(shape))
    lines = pieces[(shapely.get_dimensions(pieces) == 1) & ~shapely.covers(whole, pieces)]
    return shapely.GeometryCollection([whole, *lines]) if len(lines) else whole


def check_room(spare_vertices: int) -> None:
    if spare_vertices < 0:
        raise ValueError(
            f"a mesh may have at most {MOST_VERTICES:,} vertices: simplify its polygons, "
            "or split the world"
        )


def _count(polygon: Any) -> int:
    if not hasattr(polygon, "__len__") or isinstance(polygon, str | bytes):
        raise TypeError(f"a polygon is a sequence of points or a Shapely shape, not {polygon!r}")
    return len(polygon)


def _ring(name: str, polygon: Any) -> NDArray[np.float64]:
    points = checks.new_floats(name, polygon)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"{name} must be a sequence of points (x, y), not shape {points.shape}")
    return points if len(points) > 3 else np.concatenate([points, *3 * [points[:1]]])


def count_vertices(shapes: Shape | Shapes) -> int:
    """A ring's closing point is not counted."""
    pieces = parts(shapes)
    areas = pieces[shapely.get_type_id(pieces) == _POLYGON]
    rings = len(areas) + shapely.get_num_interior_rings(areas).sum()
    return int(shapely.get_num_coordinates(pieces).sum() - rings)


def hair_of(outline: Shape) -> float:
    return max(map(abs, outline.bounds)) * _HAIR  # type: ignore[no-any-return]


def _rounded(overlay: Callable[..., Any], hair: float, *shapes: Any) -> Any:
    """Unless Shapely rounds coordinates, walls that all but coincide can vanish.

    A power of ten leaves the coordinates that people write as they are. So near to the precision
    of floats, rounding itself can fail, but then hardly for two sizes of grid.
    """
    size = 10.0 ** math.floor(math.log10(hair / 16))
    for grid_size in (size, 2 * size, hair / 4):
        with contextlib.suppress(shapely.errors.GEOSException):
            return overlay(*shapes, grid_size=grid_size)
    return overlay(*shapes)


def joined(shape: Shape, other: Shape, hair: float) -> Shape:
    return _rounded(shapely.union, hair, shape, other)


def clipped(shape: Shape, box: Shape) -> Shape:
    return shapely.MultiPolygon([*areas(shapely.intersection(shape, box))])


def without(shapes: Any, other: Shape, hair: float) -> Any:
    return _rounded(shapely.difference, hair, shapes, other)


def united(shapes: Shapes, hair: float) -> Shape:
    """Only polygons that touch are put through the union, which is slow."""
    one, other = shapely.STRtree(shapes).query(shapes, "dwithin", hair)
    groups = np.arange(len(shapes))
    while (groups[one] != groups[other]).any():
        np.minimum.at(groups, groups[one], groups[other])
        np.minimum.at(groups, one, groups[other])
        groups = groups[groups]
    is_alone = np.bincount(groups)[groups] == 1
    order = np.flatnonzero(~is_alone)[groups[~is_alone].argsort(kind="stable")]
    touching = np.split(shapes[order], np.flatnonzero(np.diff(groups[order])) + 1)
    unions = [_rounded(shapely.union_all, hair, each) for each in touching]
    return shapely.MultiPolygon([*shapes[is_alone], *areas(unions)])


def owned_parts(shapes: Shape | Shapes) -> tuple[Shapes, NDArray[np.intp]]:
    """The single polygons, lines and points that shapes are made of, and whose each is."""
    pieces = np.array(shapes, object, ndmin=1)
    owners = np.arange(len(pieces))
    while (shapely.get_type_id(pieces) >= _FIRST_COLLECTION).any():
        pieces, wholes = shapely.get_parts(pieces, return_index=True)
        owners = owners[wholes]
    is_kept = ~shapely.is_empty(pieces)
    return pieces[is_kept], owners[is_kept]


def parts(shapes: Shape | Shapes) -> Shapes:
    return owned_parts(shapes)[0]


def areas(shapes: Shape | Shapes) -> Shapes:
    pieces = parts(shapes)
    return pieces[shapely.get_type_id(pieces) == _POLYGON]  # type: ignore[no-any-return]


def offset(shapes: Any, distance: float, hair: float) -> Any:
    """Move walls out by a distance, or in if that is negative.

    A buffer's arcs would cut inside their circles. So corners are rounded by next to nothing, and
    then every side is moved straight out. It stops just short, so that an exact fit stays open.
    """
    rounding = math.copysign(max(1e-8 * abs(distance), 64 * hair), distance)
    rounded = shapely.buffer(shapes, rounding, quad_segs=_SIDES_PER_QUARTER)
    rest = distance - rounding - math.copysign(16 * hair, distance)
    return shapely.buffer(rounded, rest, join_style="mitre")


def solid(shapes: Shapes, clearance: float, hair: float) -> Shapes:
    """The area that each obstacle blocks. Without a clearance, a line is a very thin wall."""
    shapes, far = shapes.copy(), 2 * (hair / _HAIR + clearance)
    if (is_far := (np.abs(shapely.bounds(shapes)) > far).any(axis=1)).any():  # too far to round
        shapes[is_far] = shapely.intersection(shapes[is_far], shapely.box(-far, -far, far, far))
    if clearance:
        return offset(shapes, clearance, hair)  # type: ignore[no-any-return]
    is_odd = (shapely.get_type_id(shapes) != _POLYGON) | _is_frail(shapes, hair)
    for index in np.flatnonzero(is_odd):
        pieces = parts(shapes[index])
        is_thin, kinds = _is_thin(pieces, hair), shapely.get_dimensions(pieces)
        frail = pieces[_is_frail(pieces, hair)]
        lines = np.concatenate([pieces[kinds == 1], shapely.get_rings(frail)])
        shapes[index] = united(np.concatenate([pieces[~is_thin], _thicken(lines, 8 * hair)]), hair)
    return shapes


def _is_thin(shapes: Shapes, hair: float) -> Any:
    return shapely.area(shapes) <= hair * shapely.length(shapes)


def _is_frail(shapes: Shapes, hair: float) -> Any:
    """Whether some part is so narrow that rounding might drop it."""
    return _is_thin(shapes, hair) | (shapely.minimum_clearance(shapes) < hair)


def _thicken(lines: Shapes, width: float) -> Shapes:
    points, owners = shapely.get_coordinates(lines, return_index=True)
    ends = points.view(np.complex128)[:, 0]
    is_side = (owners[1:] == owners[:-1]) & (ends[1:] != ends[:-1])
    a, b = ends[:-1][is_side], ends[1:][is_side]
    out = (b - a) / abs(b - a) * width
    rings = np.column_stack([a - out * (1 + 1j), b + out * (1 - 1j), b + out * (1 + 1j)])
    rings = np.column_stack([rings, a - out * (1 - 1j)])
    return shapely.polygons(rings.view(np.float64).reshape(-1, 4, 2))  # type: ignore[no-any-return]


def strip_order(xs: NDArray[np.float64], ys: NDArray[np.float64]) -> NDArray[np.intp]:
    """Of some points, up one narrow strip after another."""
    strips = np.empty(len(xs), np.int16)
    strips[xs.argsort(kind="stable")] = np.arange(len(xs)) // (4 * math.isqrt(len(xs)) + 1)
    order = ys.argsort(kind="stable")
    return order[strips[order].argsort(kind="stable")]


def widened(bounds: Bounds, margin: float) -> Bounds:
    return bounds[0] - margin, bounds[1] - margin, bounds[2] + margin, bounds[3] + margin
