"""What a search's options, points and goals mean on a mesh."""

import math
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np

from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.records import Points
from pathplugin.mesh.shapes import FARTHEST, Shape, areas, widened
from pathplugin.mesh.sheet import Goal, Goals
from pathplugin.mesh.surface import TRAITS, Surface, is_open
from pathplugin.runtime import checks
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.options import Heuristic, Plan, cached_plan, make_plan
from pathplugin.topology.numbering import Numbering

_TRAITS = TRAITS._replace(has_cells=True)  # so that `smooth` is allowed, and changes nothing
DEFAULT_PLAN = cached_plan(_TRAITS)
DEFAULT_RULES = DEFAULT_PLAN.book.rules
FLOODING = cached_plan(_TRAITS, algorithm="dijkstra").book.rules
_NUMBERS = frozenset([float, int, np.float64, np.float32, np.int64, np.int32])
_GOAL = Goal.zeros(0).dtype
_WITHOUT_MEANING = {
    "avoid": "add an obstacle for as long as it should be avoided",
    "extra_costs": "all of its open ground costs the same",
}


def plan_for(options: dict[str, Any]) -> tuple[Plan, Heuristic | None]:
    for name, remedy in _WITHOUT_MEANING.items():
        if options.get(name) is not None:
            raise ValueError(f"{name} has no meaning on a mesh, which has no cells: {remedy}")
    if options.get("algorithm") in ("bfs", "dfs"):
        raise ValueError(
            f"algorithm={options['algorithm']!r} has no meaning on a mesh, which has no steps to "
            "count: use 'astar', 'dijkstra' or 'greedy'"
        )
    return make_plan(_TRAITS, options)


def is_plain(point: Any) -> bool:
    """Whether it is one point that a kernel can take with no more checks."""
    if type(point) is not tuple or len(point) != 2:
        return False
    x, y = point
    return type(x) in _NUMBERS and type(y) in _NUMBERS and abs(x) + abs(y) <= FARTHEST


class Territory(Numbering):
    """The points that belong to a mesh: all within its outline, open or not."""

    def __init__(self, outline: Shape, hair: float, surface: Surface) -> None:
        filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(areas(outline))))
        self._filled, self._hair, self._bounds = filled, hair, widened(filled.bounds, hair)
        self._is_box = bool(shapely.equals(filled, filled.envelope))
        self._surface = surface
        self._resolved = WeakKeyDictionary[AnyOf, Goals]()
        shapely.prepare(filled)

    def is_one(self, nodes: Any) -> bool:
        return is_plain(nodes) or np.shape(nodes) == (2,)

    def point(self, point: Any) -> tuple[float, float]:
        """Check a start or a goal."""
        try:
            x, y = point.tolist() if type(point) is np.ndarray else point
            left, bottom, right, top = self._bounds
            are_plain = type(x) in _NUMBERS and type(y) in _NUMBERS
            is_inside = are_plain and left <= x <= right and bottom <= y <= top
            if is_inside and (self._is_box or is_open(self._surface, x, y)):
                return x, y
        except (TypeError, ValueError):
            pass
        checked = self.points("a point", point)
        if checked.ndim != 1:
            raise ValueError(f"expected one point (x, y), not {point!r}; for several, use AnyOf")
        return float(checked[0]), float(checked[1])

    def points(self, name: str, points: Any) -> Points:
        given = checks.numbers(name, list(points) if isinstance(points, set) else points)
        if given.ndim == 2 and not (is_finite := np.isfinite(given).all(axis=1)).all():
            checks.points(f"{name}[{is_finite.argmin()}]", given)
        checked = checks.points(name, given)
        is_inside = self.holds(checked.reshape(-1, 2))
        if not is_inside.all():
            index = int(is_inside.argmin())
            raise ValueError(
                f"{name if checked.ndim == 1 else f'{name}[{index}]'}, "
                f"{tuple(checked.reshape(-1, 2)[index].tolist())}, is outside the mesh, whose "
                f"outline lies within {self._filled.bounds}: use nearest_open to find a point on it"
            )
        return checked

    def holds(self, points: Points) -> Any:
        is_inside: Any = ((points >= self._bounds[:2]) & (points <= self._bounds[2:])).all(axis=1)
        if not self._is_box:
            doubted = np.flatnonzero(is_inside & ~shapely.intersects_xy(self._filled, points))
            on_rim = shapely.dwithin(self._filled, shapely.points(points[doubted]), self._hair)
            is_inside[doubted] = on_rim
        return is_inside

    def goals(self, goal: AnyOf | Within) -> Goals:
        if isinstance(goal, Within):
            if goal.metric not in (None, "euclidean"):
                raise ValueError(f"a range on a mesh is a circle, so it cannot be {goal.metric!r}")
            left, bottom, right, top = self._bounds
            reach = min(goal.distance, 2 * math.hypot(right - left, top - bottom))
            return _goals([(*self.point(goal.node), 0.0)], reach, goal.in_sight)
        if goal not in self._resolved:
            points = self.points("the goals", goal.nodes).reshape(-1, 2)
            extra = np.zeros(len(points)) if goal.extra_costs is None else goal.extra_costs
            self._resolved[goal] = _goals(np.column_stack([points, extra - extra.min()]), 0, False)
        return self._resolved[goal]

    def index(self, *args: Any, **keywords: Any) -> NoReturn:
        raise ValueError(
            "this has no meaning on a mesh, which has points in place of cells or nodes: "
            "use find_path or find_paths, or a Grid"
        )

    indices = nodes = describe = shaped = index


def _goals(rows: Any, reach: float, in_sight: bool) -> Goals:
    goals = Goals(reach=reach, in_sight=in_sight)
    goals.points = np.array(rows, np.float64).view(_GOAL)[:, 0]
    return goals
