"""The plain questions, as `search/questions/` hands them over for a mesh."""

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pathplugin.jit import Span, entry, routine
from pathplugin.mesh.options import is_plain
from pathplugin.mesh.records import NOWHERE, UNUSED, Points, cross, length, next_edge
from pathplugin.mesh.shapes import FARTHEST
from pathplugin.mesh.surface import Surface
from pathplugin.mesh.walking import ARRIVED, cast
from pathplugin.runtime import checks
from pathplugin.search.questions.asking import paired, view_of
from pathplugin.search.questions.lines import Hit, Hits
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View

_areas: WeakKeyDictionary[View, tuple[object, Points]] = WeakKeyDictionary()  # and what they are of


def line_of_sight(world: Any, a: Any, b: Any, profile: Profile | None) -> Any:
    return _relate(world, a, b, profile, on_foot=False)


def connected(world: Any, a: Any, b: Any, profile: Profile | None) -> Any:
    return _relate(world, a, b, profile, on_foot=True)


def raycast(world: Any, from_point: Any, to_point: Any, profile: Profile | None) -> Any:
    surface = view_of(world, profile).topology
    if is_plain(from_point) and is_plain(to_point):
        x, y, *normal = _cast_one(surface, *from_point, *to_point)
        return None if math.isnan(x) else Hit((x, y), tuple(normal), (x, y))
    starts, ends = paired(_anywhere("from_point", from_point), _anywhere("to_point", to_point))
    _cast_each(surface, starts, ends)
    points = starts.reshape(-1, 2)
    hits = Hits(points, ends.reshape(-1, 2), points)
    return hits[0] if starts.ndim == 1 else hits


def nearest_open(world: Any, node: Any, reachable_from: Any, profile: Profile | None) -> Any:
    surface = view_of(world, profile).topology
    points = np.array(node, float) if is_plain(node) else _anywhere("node", node)
    if not _move_to_nearest(surface, *_start_of(world, reachable_from), points):
        return None
    return tuple(points.tolist()) if points.ndim == 1 else points


def random_nodes(
    world: Any, count: int, reachable_from: Any, profile: Profile | None,
    random: np.random.Generator,
) -> Points:  # fmt: skip
    view: Any = view_of(world, profile)
    mesh, nearest, start = view.mesh, view.topology.nearest, _start_of(world, reachable_from)
    components = None
    if reachable_from is not None:
        _move_to_nearest(view.topology, *start, np.empty(0))  # which leaves the ways out
        components = {mesh.components[spot.edge // 3] for spot in nearest.spots[: nearest.count]}
    known, totals = _areas.get(view, (None, np.empty(0)))
    if known != (view.version, components):
        totals = np.empty(len(mesh.components))
        _add_up_areas(view.topology, *start, totals)
        _areas[view] = (view.version, components), totals
    if count and not totals[-1] > 0:
        raise ValueError("there is no open ground to choose from")
    points = random.random((count, 2))
    triangles = totals.searchsorted((1 - random.random(count)) * totals[-1])
    _spread(view.topology, triangles, points)
    return points


def _relate(world: Any, a: Any, b: Any, profile: Profile | None, on_foot: bool) -> Any:
    surface, territory = view_of(world, profile).topology, world.numbering
    if territory.is_one(a) and territory.is_one(b):
        return _relate_one(surface, *territory.point(a), *territory.point(b), on_foot)
    starts, goals = paired(territory.points("a", a), territory.points("b", b))
    answers = np.empty(starts.shape[:-1], np.bool_)
    _relate_each(surface, starts, goals, on_foot, answers)
    return answers


def _anywhere(name: str, points: Any) -> Points:
    checked = checks.points(name, points)
    if np.abs(checked).max(initial=0) > FARTHEST:
        raise ValueError(f"{name} is too far off: coordinates must be within ±{FARTHEST:g}")
    return checked


def _start_of(world: Any, point: Any) -> tuple[float, float]:
    return (math.nan, math.nan) if point is None else world.numbering.point(point)


@routine
def _choose(surface: Surface, x: float, y: float) -> bool:
    """Stamp the components that a start leads to. Returns False for NaN, which stands for all."""
    if math.isnan(x):
        return False
    nearest = surface.nearest
    nearest.step_out(surface.mesh, x, y, math.inf, surface.mesh.is_inset())
    nearest.choose_reachable(surface.mesh, nearest.spots, nearest.count)
    return True


@routine
def _are_related(
    surface: Surface, x: float, y: float, to_x: float, to_y: float, on_foot: bool
) -> bool:
    if on_foot:
        return surface.nearest.find(surface.mesh, to_x, to_y, 0.0, _choose(surface, x, y))
    if (x, y) > (to_x, to_y):  # so that rounding is the same both ways
        x, y, to_x, to_y = to_x, to_y, x, y
    return cast(surface.mesh, x, y, to_x, to_y)[0] == ARRIVED


@entry
def _relate_one(
    surface: Surface, x: float, y: float, to_x: float, to_y: float, on_foot: bool
) -> bool:
    return _are_related(surface, x, y, to_x, to_y, on_foot)


@entry
def _relate_each(
    surface: Surface, starts: Span[float], goals: Span[float], on_foot: bool, answers: Span[bool]
) -> None:
    for index in range(len(answers)):
        x, y = 2 * index, 2 * index + 1
        answers[index] = _are_related(surface, starts[x], starts[y], goals[x], goals[y], on_foot)


@routine
def _hit(
    surface: Surface, x: float, y: float, to_x: float, to_y: float
) -> tuple[float, float, float, float]:
    """Its point and its normal, or NaN."""
    mesh, whole = surface.mesh, max(length(to_x - x, to_y - y), 1e-300)
    reached, wall = cast(mesh, x, y, to_x, to_y)
    if reached == ARRIVED:
        return math.nan, math.nan, math.nan, math.nan
    dx, dy = (to_x - x) / whole, (to_y - y) / whole
    x, y = x + dx * max(reached, 0.0), y + dy * max(reached, 0.0)
    if wall == NOWHERE:
        return x, y, -dx, -dy
    a, b = mesh.edges[wall], mesh.edges[next_edge(wall)]
    side = length(b.x - a.x, b.y - a.y)
    return x, y, (a.y - b.y) / side, (b.x - a.x) / side


@entry
def _cast_one(
    surface: Surface, x: float, y: float, to_x: float, to_y: float
) -> tuple[float, float, float, float]:
    return _hit(surface, x, y, to_x, to_y)


@entry
def _cast_each(surface: Surface, starts: Span[float], ends: Span[float]) -> None:
    """Each start is replaced by the point of its hit, and each end by the normal."""
    for x in range(0, len(starts), 2):
        y = x + 1
        starts[x], starts[y], ends[x], ends[y] = _hit(
            surface, starts[x], starts[y], ends[x], ends[y]
        )


@entry
def _move_to_nearest(surface: Surface, from_x: float, from_y: float, points: Span[float]) -> bool:
    nearest, is_choosy = surface.nearest, _choose(surface, from_x, from_y)
    for x in range(0, len(points), 2):
        if not nearest.find(surface.mesh, points[x], points[x + 1], math.inf, is_choosy):
            return False
        points[x], points[x + 1] = nearest.spots[0].x, nearest.spots[0].y
    return True


@entry
def _add_up_areas(surface: Surface, from_x: float, from_y: float, totals: Span[float]) -> None:
    mesh, is_choosy, total = surface.mesh, _choose(surface, from_x, from_y), 0.0
    for triangle in range(len(totals)):
        is_used = mesh.components[triangle] != UNUSED
        if is_used and (not is_choosy or surface.nearest.has_chosen(mesh, triangle)):
            a, b, c = mesh.corners_of(triangle)
            total += max(cross(b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y), 0.0)
        totals[triangle] = total


@entry
def _spread(surface: Surface, triangles: Span[int], points: Span[float]) -> None:
    """Take points of the unit square to as evenly chosen ones of some triangles."""
    for index in range(len(triangles)):
        a, b, c = surface.mesh.corners_of(triangles[index])
        u, v = points[2 * index], points[2 * index + 1]
        u, v = (u, v) if u + v <= 1 else (1 - u, 1 - v)
        points[2 * index] = a.x + u * (b.x - a.x) + v * (c.x - a.x)
        points[2 * index + 1] = a.y + u * (b.y - a.y) + v * (c.y - a.y)
