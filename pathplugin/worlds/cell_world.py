"""What square and hex grids share: cells, costs, terrain and links."""

import contextlib
import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.costs import cell_costs
from pathplugin.topology import lattice
from pathplugin.topology.edges import Edges, Ways
from pathplugin.topology.edits import Edit
from pathplugin.topology.lattice import Lattice, Placement
from pathplugin.topology.numbering import CellNumbering, Node, Nodes, is_plain_pair
from pathplugin.worlds import cells as cell_checks
from pathplugin.worlds.cell_views import Ground, PlainView, ProfileView
from pathplugin.worlds.terrain import Terrain, read_text
from pathplugin.worlds.view import LinkDetails
from pathplugin.worlds.views import Views
from pathplugin.worlds.world import World


class CellWorld(World):
    """The base of `Grid` and `HexGrid`."""

    __slots__ = ("_ground", "_height", "_plain", "_width")

    is_graph = False
    numbering: CellNumbering
    _width: int
    _height: int

    def __init__(self, costs: ArrayLike, cell_size: Any, origin: ArrayLike, flip_y: bool) -> None:
        costs = cell_checks.plane("costs", costs)
        self._height, self._width = costs.shape
        blank = self._make_topology()
        pitch, corner = (
            cell_checks.pitch(cell_size, blank.aspect()),
            cell_checks.pair("origin", origin),
        )
        blank.placement = Placement(*corner, *pitch, checks.flag("flip_y", flip_y))
        self._ground = Ground(blank, costs)
        self._plain = PlainView(self._ground)
        self.numbering = CellNumbering(self._width, self._height)
        self.views = Views(self._plain, functools.partial(ProfileView, self._ground))

    @classmethod
    def from_terrain(cls, terrain: ArrayLike, costs: Mapping[Any, float], **options: Any) -> Self:
        """A grid from an array of terrain ids, indexed `[y, x]`, and the cost of each id."""
        kinds = Terrain(costs)
        return cls.from_codes(kinds, kinds.codes(cell_checks.plane("terrain", terrain)), **options)

    @classmethod
    def from_text(
        cls, text: str, legend: Mapping[str, float] | None = None, **options: Any
    ) -> Self:
        """A grid from one character a cell. The characters are also the terrain ids.

        `legend` adds to the default one: `.` costs 1, `#` is blocked, and a digit is its cost.
        """
        return cls.from_codes(*read_text(text, legend), **options)

    @classmethod
    def from_codes(
        cls, terrain: Terrain, codes: NDArray[np.int16], costs: Any = None, **options: Any
    ) -> Self:
        """For loaders: a grid that keeps `codes`. `costs` stand in for those of the terrains."""
        grid = cls(terrain.costs[codes] if costs is None else costs, **options)
        grid._ground.terrain, grid._ground.codes = terrain, codes.reshape(-1)
        return grid

    @property
    def width(self) -> int:
        return self._width

    @property
    def height(self) -> int:
        return self._height

    @property
    def cell_size(self) -> tuple[float, float]:
        """The distances between columns and between rows, in world units."""
        return self._ground.blank.placement.pitch_x, self._ground.blank.placement.pitch_y

    @property
    def origin(self) -> tuple[float, float]:
        return self._ground.blank.placement.origin_x, self._ground.blank.placement.origin_y

    @property
    def flip_y(self) -> bool:
        return self._ground.blank.placement.flip_y

    @property
    def costs(self) -> NDArray[np.float64]:
        """A read-only view of the cost of entering each cell, `[y, x]`; `inf` where blocked."""
        costs = self._ground.costs.reshape(self._height, self._width)
        costs.flags.writeable = False
        return costs

    def cost_at(self, cell: ArrayLike) -> Any:
        """The cost of entering a cell, or an array of them; `inf` where blocked."""
        if self.numbering.is_one(cell):
            return float(self._ground.costs[self.numbering.index(cell)])
        return self._ground.costs[self.numbering.indices(cell)]

    def terrain_at(self, cell: Node) -> Any:
        """A cell's terrain id, or None if it was given a cost of its own."""
        return self._ground.terrain.ids[self._ground.codes[self.numbering.index(cell)]]

    def to_cell(self, point: ArrayLike) -> Any:
        """The cell under a point, which may lie outside the grid; or an array of them."""
        if is_plain_pair(point):
            return lattice.find_cell(self._plain.topology, *cell_checks.pair("a point", point))
        points = checks.points("a point", point)
        cells: Any = np.empty(points.shape, np.int64)
        lattice.find_cells(self._plain.topology, points, cells)
        return tuple(cells.tolist()) if cells.ndim == 1 else cells

    def to_world(self, cell: ArrayLike) -> Any:
        """The centre of a cell, or an array of them."""
        if is_plain_pair(cell):
            return lattice.find_centre(self._plain.topology, self.numbering.index(cell))
        points = self._plain.topology.waypoints(self.numbering.cells(cell))
        return tuple(points.tolist()) if points.ndim == 1 else points

    def set_cost(self, cells: ArrayLike, cost: ArrayLike) -> None:
        """Give one cell `(x, y)`, or an array of them, a cost that holds for every profile."""
        indices = self.numbering.indices(cells)
        self._edit(indices, cell_checks.one_each(cell_costs("cost", cost), indices), 0)

    def set_terrain(self, cells: ArrayLike, terrain: Any) -> None:
        """Give one cell, or an array of them, a terrain id (or one each), and so its cost."""
        indices, kinds = self.numbering.indices(cells), self._ground.terrain
        codes = cell_checks.one_each(kinds.codes(terrain), indices)
        self._edit(indices, kinds.costs[codes], codes)

    def paste(self, costs: ArrayLike, at: Node = (0, 0)) -> None:
        """Copy a rectangle of costs in, with its first cell `at`.

        Cells whose cost this changes lose their terrain, as with `set_cost`.
        """
        patch = cell_costs("costs", cell_checks.plane("costs", costs))
        top, left = divmod(self.numbering.index(at), self._width)
        height, width = patch.shape
        if left + width > self._width or top + height > self._height:
            raise ValueError(
                f"a {width} × {height} patch at {(left, top)} reaches outside the "
                f"{self._width} × {self._height} grid: trim or move it"
            )
        differs = patch != self.costs[top : top + height, left : left + width]
        rows, columns = np.nonzero(differs)
        indices = (rows + top) * self._width + columns + left
        self._edit(indices.astype(np.int32), patch[differs], 0)

    @contextlib.contextmanager
    def blocking(self, cells: ArrayLike) -> Iterator[None]:
        """Block cells for every profile during a `with` block, to ask "what if?".

        They then get back the costs and terrain that they had before it.
        """
        indices, ground = self.numbering.indices(cells), self._ground
        costs, codes = ground.costs[indices], ground.codes[indices]
        try:
            self._edit(indices, np.full(len(indices), math.inf), 0)
            yield
        finally:
            self._edit(indices, costs, codes)

    def add_link(
        self, a: Node, b: Node, cost: float, *, two_way: bool = True, duration: float = 0,
        kind: Any = None,
    ) -> None:  # fmt: skip
        """Join two cells by a portal, ferry or ladder. `cost` is the whole cost of taking it.

        A crowd's unit takes `duration` seconds to cross it, and shows its `kind` in `unit.link`.
        """
        one, other = self.numbering.index(a), self.numbering.index(b)
        cost, two_way = checks.at_least("cost", cost, 0), checks.flag("two_way", two_way)
        details = LinkDetails(checks.at_least("duration", duration, 0), kind)
        if one == other:
            raise ValueError(f"a link joins two cells, but both of its ends are {tuple(a)}")

        def join(links: Edges) -> Edit:
            self._describe_link([(one, other), (other, one)][: 1 + two_way], details)
            return links.set_costs(one, other, cost, cost if two_way else links.cost(other, one))

        self._relink(join)

    def remove_link(self, a: Node, b: Node) -> None:
        """Remove the link between two cells, in both directions."""
        one, other, links = self.numbering.index(a), self.numbering.index(b), self._ground.links
        if links is None or not links.find(one, other):
            raise ValueError(f"there is no link between {tuple(a)} and {tuple(b)}")
        self._relink(lambda links: links.remove(one, other))
        self._describe_link([(one, other), (other, one)], LinkDetails(0.0, None))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._width} × {self._height}>"

    def to_data(self) -> dict[str, Any]:
        ground, terrain = self._ground, self._ground.terrain
        placement = {"cell_size": self.cell_size, "origin": self.origin, "flip_y": self.flip_y}
        return {
            "costs": self.costs,
            "options": placement | self._shape_options(),
            "terrains": dict(zip(terrain.ids[1:], terrain.costs[1:].tolist(), strict=True)),
            "codes": ground.codes if len(terrain.ids) > 1 else None,
            "links": ground.links and ground.links.ways(),
            "link_details": {ends: tuple(details) for ends, details in ground.link_details.items()},
            "attributes": vars(self),
        }

    def from_data(  # type: ignore[override]
        self, costs: ArrayLike, options: dict[str, Any], terrains: dict[Any, float],
        codes: NDArray[np.int16] | None, links: Ways | None, attributes: dict[str, Any],
        link_details: dict[tuple[int, int], tuple[float, Any]] | None = None,
    ) -> None:  # fmt: skip
        ours: Any = next(cls for cls in type(self).__mro__ if CellWorld in cls.__bases__)
        ours.__init__(self, costs, **options)  # a game's subclass may take other arguments
        if terrains and codes is not None:
            self._ground.terrain, self._ground.codes = Terrain(terrains), codes.copy()
        if links is not None:
            self._ground.links = Edges.from_ways(self._ground.blank.size, links)
            self.views.invalidate()
        for ends, details in (link_details or {}).items():
            self._describe_link([ends], LinkDetails(*details))
        vars(self).update(attributes)

    @abstractmethod
    def _make_topology(self) -> Lattice:
        """One of this grid's size and shape."""

    @abstractmethod
    def _shape_options(self) -> dict[str, Any]:
        """The constructor's arguments that are this shape's own."""

    def _edit(self, indices: Nodes, costs: NDArray[np.float64], codes: ArrayLike) -> None:
        ground = self._ground
        is_recoded = len(ground.terrain.ids) > 1 and bool((ground.codes[indices] != codes).any())
        try:
            if is_recoded:
                ground.codes[indices] = codes
            if self._plain.write(indices, costs) or is_recoded:  # those are the ground's costs
                self.views.version += 1
                for view in self._profile_views():
                    view.reprice(indices)
        except BaseException:  # finish the edit, and work out afresh all that follows from it
            ground.codes[indices], ground.costs[indices] = codes, costs
            self.views.invalidate()
            raise

    def _describe_link(self, ways: list[tuple[int, int]], details: LinkDetails) -> None:
        self._ground.relinked += 1
        for ends in ways:
            if details.duration or details.kind is not None:
                self._ground.link_details[ends] = details
            else:
                self._ground.link_details.pop(ends, None)

    def _relink(self, change: Callable[[Edges], Edit]) -> None:
        ground = self._ground
        try:
            ground.links = ground.links or Edges.from_ways(ground.blank.size)
            edit = change(ground.links)
            self.views.version += 1
            for view in (self._plain, *self._profile_views()):
                view.relink(edit)
        except BaseException:
            self.views.invalidate()
            raise

    def _profile_views(self) -> list[ProfileView]:
        return cast("list[ProfileView]", self.views.of_profiles())
