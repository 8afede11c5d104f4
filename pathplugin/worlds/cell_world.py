"""What square and hex grids share: cells, costs, terrain, thin walls and links."""

import contextlib
import functools
import math
import operator
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.checks import HIGHEST_COST, LOWEST_COST
from pathplugin.runtime.costs import cell_costs
from pathplugin.runtime.memory import zeros
from pathplugin.topology import lines
from pathplugin.topology.cell_costs import keep_differences, write_sides
from pathplugin.topology.edges import Edges, Ways
from pathplugin.topology.edits import Edit
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.numbering import CellNumbering, FloorNumbering, Node, Nodes, is_plain_pair
from pathplugin.topology.placement import Placement
from pathplugin.worlds import cells as cell_checks
from pathplugin.worlds import fences
from pathplugin.worlds.cell_views import Ground, PlainView, ProfileView
from pathplugin.worlds.terrain import Terrain, read_text
from pathplugin.worlds.view import LinkDetails
from pathplugin.worlds.views import Views
from pathplugin.worlds.world import World

Wrap = Literal["x", "y", "xy"] | None


class CellWorld(World):
    """The base of `Grid`, `HexGrid` and `Floors`."""

    __slots__ = ("_ground", "_height", "_plain", "_width", "_wrap")

    AXES: ClassVar[int] = 2  # of its costs
    is_graph = False
    numbering: CellNumbering
    _width: int
    _height: int

    def __init__(
        self, costs: ArrayLike, cell_size: Any, origin: ArrayLike, flip_y: bool, wrap: Wrap
    ) -> None:
        costs = cell_checks.plane("costs", costs, self.AXES)
        self._height, self._width = costs.shape[-2:]
        self.numbering = (CellNumbering if self.AXES == 2 else FloorNumbering)(costs.shape)
        blank = self._make_topology()
        self._wrap = wrap if wrap is None else checks.one_of("wrap", wrap, ("x", "y", "xy"))
        pitch = cell_checks.pitch(cell_size, blank.aspect())
        corner = cell_checks.pair("origin", origin)
        flip_y = checks.flag("flip_y", flip_y)
        blank.placement = Placement(*corner, *pitch, flip_y, self._height, 1 / self._height)
        if wrap:
            blank.wrap("x" in wrap, "y" in wrap)
        self._ground = Ground(blank, costs)
        self._plain = PlainView(self._ground)
        self.views = Views(self._plain, functools.partial(ProfileView, self._ground))

    @classmethod
    def from_terrain(cls, terrain: ArrayLike, costs: Mapping[Any, float], **options: Any) -> Self:
        """A grid from an array of terrain ids, indexed `[y, x]`, and the cost of each id."""
        kinds = Terrain(costs)
        codes = kinds.codes(cell_checks.plane("terrain", terrain, cls.AXES))
        return cls.from_codes(kinds, codes, **options)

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
    def wrap(self) -> str | None:
        return self._wrap

    @property
    def closed_edges(self) -> Nodes:
        """Each step that is closed, as the cell that it leaves and the one that it would enter."""
        return self.numbering.nodes(fences.closed_steps(self._plain.topology))

    @property
    def costs(self) -> NDArray[np.float64]:
        """A read-only view of the cost of entering each cell, `[y, x]`; `inf` where blocked."""
        costs = self._ground.costs.reshape(self.numbering.shape)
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
            return lines.find_cell(self._plain.topology, *cell_checks.pair("a point", point))
        points = checks.points("a point", point)
        cells: Any = np.empty(points.shape, np.int64)
        lines.find_cells(self._plain.topology, points, cells)
        return tuple(cells.tolist()) if cells.ndim == 1 else cells

    def to_world(self, cell: ArrayLike) -> Any:
        """The centre of a cell, or an array of them."""
        if is_plain_pair(cell):
            return lines.find_centre(self._plain.topology, self.numbering.index(cell))
        points = self._plain.topology.waypoints(self.numbering.cells(cell))
        return tuple(points.tolist()) if points.ndim == 1 else points

    def set_cost(self, cells: ArrayLike, cost: ArrayLike) -> None:
        """Give one cell `(x, y)`, or an array of them, a cost that holds for every profile."""
        indices = self.numbering.indices(cells)
        is_usual = isinstance(cost, (int, float)) and LOWEST_COST <= cost <= HIGHEST_COST
        if is_usual and len(indices) == 1:
            self._edit(indices, np.array([cost], np.float64), 0)  # arrays' checks are slow
        else:
            self._edit(indices, cell_checks.one_each(cell_costs("cost", cost), indices), 0)

    def set_terrain(self, cells: ArrayLike, terrain: Any) -> None:
        """Give one cell, or an array of them, a terrain id (or one each), and so its cost."""
        indices, kinds = self.numbering.indices(cells), self._ground.terrain
        codes = cell_checks.one_each(kinds.codes(terrain), indices)
        self._edit(indices, kinds.costs[codes], codes)

    def paste(self, costs: ArrayLike, at: Node = None) -> None:
        """Copy a rectangle of costs in, with its first cell `at`: by default, the grid's first.

        Cells whose cost this changes lose their terrain, as with `set_cost`.
        """
        patch = checks.array("costs", costs)
        patch = patch[None] if patch.ndim == 2 < self.AXES else patch  # for one floor of several
        patch = cell_costs("costs", cell_checks.plane("costs", patch, self.AXES))
        first = 0 if at is None else self.numbering.index(at)
        corner = self.numbering.describe(first)
        if any(
            map(operator.gt, map(operator.add, corner[::-1], patch.shape), self.numbering.shape)
        ):
            size, whole = (" × ".join(map(str, each.shape[::-1])) for each in (patch, self.costs))
            raise ValueError(
                f"a {size} patch at {corner} reaches outside the {whole} grid: trim or move it"
            )
        (tall, wide), nodes = patch.shape[-2:], np.empty(patch.size, np.int32)
        count = keep_differences(
            self._plain.topology, patch, first, wide, tall, self._height, nodes
        )
        self._edit(nodes[:count], patch.reshape(-1)[:count], 0)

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

    def close_edge(self, a: ArrayLike, b: ArrayLike, *, two_way: bool = True) -> None:
        """Put a thin wall between two cells that share a side, or between two arrays of them.

        With `two_way=False` it closes only the step from `a` to `b`, as a ledge does.
        """
        self._refence(a, b, True, checks.flag("two_way", two_way))

    def open_edge(self, a: ArrayLike, b: ArrayLike, *, two_way: bool = True) -> None:
        """Undo `close_edge`. An edge that is open stays so."""
        self._refence(a, b, False, checks.flag("two_way", two_way))

    def is_edge_closed(self, a: ArrayLike, b: ArrayLike) -> Any:
        """Whether the step from `a` to `b` is closed; or that for two arrays of cells."""
        cells, _, sides = fences.find(self._plain.topology, self.numbering, a, b)
        closed = self._ground.closed
        found = closed[cells] & sides != 0 if len(closed) else np.zeros(len(cells), np.bool_)
        return bool(found[0]) if self.numbering.is_one(a) else found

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
            self._rate_link(links, one, other, cost)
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
        placement |= {"wrap": self._wrap} if self._wrap else {}
        walls = {"closed_edges": self.closed_edges} if len(ground.closed) else {}
        return walls | {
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
        closed_edges: Nodes | None = None,
    ) -> None:  # fmt: skip
        ours: Any = next(cls for cls in type(self).__mro__ if CellWorld in cls.__bases__)
        ours.__init__(self, costs, **options)  # a game's subclass may take other arguments
        if terrains and codes is not None:
            self._ground.terrain, self._ground.codes = Terrain(terrains), codes.copy()
        if links is not None:
            self._ground.links = Edges.from_ways(self._ground.blank.size, links)
            for (one, other), cost in zip(links[0].tolist(), links[1].tolist(), strict=True):
                self._rate_link(self._ground.links, one, other, cost)
            self.views.invalidate()
        for ends, details in (link_details or {}).items():
            self._describe_link([ends], LinkDetails(*details))
        if closed_edges is not None:
            self._refence(closed_edges[:, 0], closed_edges[:, 1], True, False)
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

    def _refence(self, a: ArrayLike, b: ArrayLike, closes: bool, two_way: bool) -> None:
        ground, plain = self._ground, self._plain
        cells, others, sides = fences.find(plain.topology, self.numbering, a, b)
        if not len(ground.closed) and not (closes and len(cells)):
            return
        try:
            if not len(ground.closed):
                ground.closed = zeros(ground.blank.size, np.int16)
                plain.take_sides()
            ledges, changed = ground.has_ledges, np.empty(len(cells), np.bool_)
            ground.has_ledges = True  # until the kernel has said otherwise
            ledges |= write_sides(plain.topology, cells, sides, closes, two_way, changed)
            ground.has_ledges = ledges
            if changed.any():
                self.views.version += 1
                for view in (plain, *self._profile_views()):
                    view.refence(np.concatenate([cells[changed], others[changed]]), closes)
        except BaseException:
            self.views.invalidate()
            raise

    def _describe_link(self, ways: list[tuple[int, int]], details: LinkDetails) -> None:
        self._ground.relinked += 1
        for ends in ways:
            if details.duration or details.kind is not None:
                self._ground.link_details[ends] = details
            else:
                self._ground.link_details.pop(ends, None)

    def _rate_link(self, links: Edges, one: int, other: int, cost: float) -> None:
        (x, y, *_), (to_x, to_y, *_) = map(self.numbering.describe, (one, other))
        if steps := abs(to_x - x) + abs(to_y - y):
            links.least_ratio = min(links.least_ratio, cost / steps)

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
