"""A world of polygons."""

import math
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, NoReturn, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.mesh import libraries, patches, questions, shapes
from pathplugin.mesh.batch_job import MeshBatchJob
from pathplugin.mesh.cells import GridShapes
from pathplugin.mesh.job import MeshJob
from pathplugin.mesh.layout import Layout
from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.options import Territory
from pathplugin.mesh.records import FIRST_LINK_END, LinkEnd
from pathplugin.mesh.shapes import MOST_VERTICES, Shape
from pathplugin.mesh.view import MeshView, MeshViews
from pathplugin.runtime import checks
from pathplugin.worlds.cell_world import CellWorld
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import LinkDetails
from pathplugin.worlds.world import World

Point = tuple[float, float]


class NavMesh(World):
    """The ground within `outline`, less some `obstacles`. Its nodes are points.

    Each polygon is a sequence of points in either winding, or a Shapely geometry. They may touch,
    overlap and cross themselves, and an obstacle with no area is a thin wall. Paths keep `radius`
    from them all, or a profile's clearance if that is larger.
    """

    __slots__ = ("_layout", "_links", "_next_handle", "_vertices")

    is_graph = False
    numbering: Territory
    path_job, batch_job = MeshJob, MeshBatchJob
    questions: ClassVar[Any] = questions
    _next_handle: int
    _vertices: int

    def __init__(self, outline: Any, obstacles: Iterable[Any] = (), *, radius: float = 0) -> None:
        libraries.require()
        radius = checks.at_least("radius", radius, 0)
        ground = shapes.areas(shapes.read("the outline", [outline], MOST_VERTICES))
        whole = shapely.MultiPolygon([*ground])
        ground = shapes.united(ground, shapes.hair_of(whole)) if len(ground) > 1 else whole
        ground = ground.geoms[0] if len(ground.geoms) == 1 else ground
        if ground.is_empty or ground.area <= shapes.hair_of(ground) * ground.length:
            raise ValueError("the outline has no area: give three or more points, not in a line")
        listed = [obstacles] if isinstance(obstacles, shapely.Geometry) else obstacles
        if not isinstance(listed, Iterable):
            raise TypeError(f"obstacles must be a sequence of polygons, not {obstacles!r}")
        vertices = shapes.count_vertices(ground)
        read = shapes.read("obstacles[{}]", listed, MOST_VERTICES - vertices)
        self._begin(Layout(ground, dict(enumerate(read)), radius), len(read))

    @classmethod
    def from_grid(cls, grid: CellWorld, *, radius: float = 0) -> Self:
        """A mesh of a grid's open cells, in its world coordinates, with its thin walls and links.

        Its cells' costs are left behind.
        """
        libraries.require()
        tiling = GridShapes(grid)
        mesh = cls(tiling.outline, tiling.obstacles(), radius=radius)
        for a, b, cost, duration, kind in tiling.links():
            mesh.add_link(a, b, cost, two_way=False, duration=duration, kind=kind)
        return mesh

    @property
    def radius(self) -> float:
        return self._layout.radius

    @property
    def outline(self) -> Shape:
        """As a Shapely geometry."""
        return self._layout.outline

    @property
    def obstacles(self) -> Mapping[int, Shape]:
        """Each as a Shapely geometry, by its handle. Those that it was made with count from 0."""
        return MappingProxyType(self._layout.obstacles)

    @property
    def links(self) -> list[tuple[Point, Point, float]]:
        """Each way of each link: its two ends, and its cost."""
        costs = self._layout.link_ends["cost"].tolist()
        return [(*ends, costs[end]) for ends, end in self._links.items() if costs[end] < math.inf]

    def triangles(self, profile: Profile | None = None) -> NDArray[np.float64]:
        """The ground on which an agent's centre may stand, for drawing: an `(n, 3, 2)` array."""
        return patches.corners_of(self._whole(profile))

    def walls(self, profile: Profile | None = None) -> NDArray[np.float64]:
        """The edges of that ground, which lies on their left: an `(n, 2, 2)` array."""
        return patches.walls_of(self._whole(profile))

    def add_obstacle(self, polygon: Any) -> int:
        """Returns the handle by which to remove it."""
        (shape,) = shapes.read("the obstacle", [polygon], MOST_VERTICES - self._vertices)
        handle, self._next_handle = self._next_handle, self._next_handle + 1
        self._vertices += shapes.count_vertices(shape)
        self._edit(lambda: self._layout.add(handle, shape), lambda view: view.add(handle))
        return handle

    def remove_obstacle(self, handle: int) -> None:
        obstacles = self._layout.obstacles
        if isinstance(handle, bool) or not isinstance(handle, int | np.integer):
            raise TypeError(f"expected a handle from add_obstacle, not {handle!r}")
        if handle not in obstacles:
            raise ValueError(f"there is no obstacle with the handle {handle}: was it removed?")
        self._vertices -= shapes.count_vertices(shape := obstacles[handle])
        self._edit(lambda: self._layout.remove(handle), lambda view: view.remove(shape))

    def add_link(
        self, a: ArrayLike, b: ArrayLike, cost: float, *, two_way: bool = True,
        duration: float = 0, kind: Any = None,
    ) -> None:  # fmt: skip
        """Join two points by a portal, ferry or ladder. `cost` is the whole cost of taking it.

        A crowd's unit takes `duration` seconds to cross it, and shows its `kind` in `unit.link`.
        """
        one, other, layout = self._point(a), self._point(b), self._layout
        cost, two_way = checks.at_least("cost", cost, 0), checks.flag("two_way", two_way)
        details = LinkDetails(checks.at_least("duration", duration, 0), kind)
        if one == other:
            raise ValueError(f"a link joins two points, but both of its ends are {one}")
        end = self._links.get((one, other))
        if end is None:
            end = self._spare_link()
            for place, point in ((end, one), (end + 1, other)):
                layout.link_ends[place]["x"], layout.link_ends[place]["y"] = point
            self._links |= {(one, other): end, (other, one): end + 1}
        self._reprice([end, end ^ 1][: 1 + two_way], cost, details)

    def remove_link(self, a: ArrayLike, b: ArrayLike) -> None:
        """Remove the link between two points, in both directions."""
        one, other = self._point(a), self._point(b)
        if (one, other) not in self._links:
            raise ValueError(f"there is no link between {one} and {other}")
        end = self._links[one, other]
        self._reprice([end, end ^ 1], math.inf, LinkDetails(0.0, None))
        del self._links[one, other], self._links[other, one]

    def set_cost(self, *args: Any, **keywords: Any) -> NoReturn:
        raise ValueError(
            "cells, costs and terrain have no meaning on a mesh, whose open ground all costs "
            "the same: use add_obstacle to block some, or a Grid"
        )

    set_terrain = paste = blocking = close_edge = open_edge = cost_at = terrain_at = set_cost

    def to_world(self, point: ArrayLike) -> Any:
        """The point itself, or an array of them."""
        points = self.numbering.points("a point", point)
        return tuple(points.tolist()) if points.ndim == 1 else points

    def __contains__(self, point: Any) -> bool:
        """Whether a point is within the outline, open or not."""
        checked = checks.points("a point", point)
        if checked.ndim != 1:
            raise ValueError(f"expected one point (x, y), not {point!r}")
        return bool(self.numbering.holds(checked[None])[0])

    def __repr__(self) -> str:
        return f"<NavMesh of {len(self.obstacles)} obstacles and {self._vertices} vertices>"

    def to_data(self) -> dict[str, Any]:
        layout, costs = self._layout, self._layout.link_ends["cost"].tolist()
        links = [
            (
                *ends,
                costs[end],
                *layout.link_details[FIRST_LINK_END + end, FIRST_LINK_END + (end ^ 1)],
            )
            for ends, end in self._links.items()
            if costs[end] < math.inf
        ]
        return {
            "outline": layout.outline.wkb,
            "obstacles": {handle: shape.wkb for handle, shape in layout.obstacles.items()},
            "next_handle": self._next_handle,
            "radius": layout.radius,
            "links": links,
            "attributes": vars(self),
        }

    def from_data(  # type: ignore[override]
        self, outline: bytes, obstacles: dict[int, bytes], next_handle: int, radius: float,
        links: list[tuple[Point, Point, float, float, Any]], attributes: dict[str, Any],
    ) -> None:  # fmt: skip
        libraries.require()
        read = shapely.from_wkb(np.array([*obstacles.values()], object))
        layout = Layout(shapely.from_wkb(outline), dict(zip(obstacles, read, strict=True)), radius)
        self._begin(layout, next_handle)
        for a, b, cost, duration, kind in links:
            NavMesh.add_link(self, a, b, cost, two_way=False, duration=duration, kind=kind)
        vars(self).update(attributes)

    def _begin(self, layout: Layout, next_handle: int) -> None:
        self._layout, self._next_handle = layout, next_handle
        self._links: dict[tuple[Point, Point], int] = {}  # each way's end in `link_ends`
        self._vertices = shapes.count_vertices([layout.outline, *layout.obstacles.values()])
        self.views = MeshViews(layout)
        self.views.plain.load_kernels()
        surface = cast("MeshView", self.views.plain).topology
        self.numbering = Territory(layout.outline, layout.hair, surface)

    def _whole(self, profile: Profile | None) -> patches.Patch:
        return patches.whole(cast("MeshView", self.views.casual(profile)).filled().mesh)

    def _point(self, point: ArrayLike) -> Point:
        x, y = self.numbering.point(point)
        return float(x), float(y)

    def _spare_link(self) -> int:
        ends = self._layout.link_ends
        spare = (
            {*range(0, len(ends), 2)} - {*self._links.values()}
            if len(ends) > len(self._links)
            else ()
        )
        if not spare:
            self._layout.link_ends = np.concatenate([ends, LinkEnd.zeros(2)])
            self._layout.link_ends["cost"][-2:] = math.inf
        return min(spare, default=len(ends))

    def _reprice(self, ends: list[int], cost: float, details: LinkDetails) -> None:
        layout = self._layout

        def record() -> None:
            ways = [(FIRST_LINK_END + end, FIRST_LINK_END + (end ^ 1)) for end in ends]
            layout.link_details.update(dict.fromkeys(ways, details))
            layout.link_ends["cost"][ends], layout.relinked = cost, layout.relinked + 1

        self._edit(record, lambda view: view.relink(ends[0]))

    def _edit(self, record: Callable[[], object], change: Callable[[MeshView], None]) -> None:
        views = cast("list[MeshView]", [self.views.plain, *self.views.of_profiles()])
        try:
            record()
            self.views.version += 1
            for view in views:
                change(view)
        except BaseException:  # work out afresh all that follows from the layout
            vars(self._layout).pop("index", None)
            self.views.invalidate()
            raise


NavMesh.__module__ = "pathplugin"  # by which pickles name it
