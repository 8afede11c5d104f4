"""What square and hex grids share: cells, costs, terrain, links and profiles."""

import contextlib
import math
import weakref
from abc import abstractmethod
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.kernels import placement
from pathplugin.kernels.layer import Layer
from pathplugin.workspace import Nodes
from pathplugin.worlds import cells as cell_checks
from pathplugin.worlds.cell_chart import CellChart, Ground
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.edges import Edges
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.terrain import Terrain, read_text
from pathplugin.worlds.world import Node, World

_UNUSED_CHARTS_KEPT = 2  # so that a profile written out at each call is not built anew each time


class Lattice(World):
    """The base of `Grid` and `HexGrid`."""

    is_graph = False
    _aspect = (1.0, 1.0)  # the pitch of unstretched cells whose centres are 1 apart
    _chart: CellChart
    _width: int
    _height: int

    def __init__(
        self, costs: ArrayLike, cell_size: tuple[float, float], origin: ArrayLike, flip_y: bool
    ) -> None:
        costs = cell_checks.plane("costs", costs)
        self._height, self._width = costs.shape
        self._pitch = cell_size
        x, y = cell_checks.pair("origin", origin)
        self._origin = x, y
        self._flip_y = checks.flag("flip_y", flip_y)
        self._ground = Ground(costs)
        self._make_charts()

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
        return self._pitch

    @property
    def origin(self) -> tuple[float, float]:
        return self._origin

    @property
    def flip_y(self) -> bool:
        return self._flip_y

    @property
    def costs(self) -> NDArray[np.float64]:
        """A read-only view of the cost of entering each cell, `[y, x]`; `inf` where blocked."""
        costs = self._ground.costs.reshape(self._height, self._width)
        costs.flags.writeable = False
        return costs

    def cost_at(self, cell: ArrayLike) -> Any:
        """The cost of entering a cell, or an array of them; `inf` where blocked."""
        if self._is_one(cell):
            return float(self._ground.costs[self._index(cell)])
        return self._ground.costs[self._indices(cell)]

    def terrain_at(self, cell: Node) -> Any:
        """A cell's terrain id, or None if it was given a cost of its own."""
        return self._ground.terrain.ids[self._ground.codes[self._index(cell)]]

    def to_cell(self, point: ArrayLike) -> Any:
        """The cell under a point, which may lie outside the grid; or an array of them."""
        if cell_checks.is_plain_pair(point):
            return placement.find_cell(self._chart.layer, *cell_checks.pair("a point", point))
        points = checks.points("a point", point)
        cells: Any = np.empty(points.shape, np.int64)
        placement.find_cells(self._chart.layer, points, cells)
        return tuple(cells.tolist()) if cells.ndim == 1 else cells

    def to_world(self, cell: ArrayLike) -> Any:
        """The centre of a cell, or an array of them."""
        if cell_checks.is_plain_pair(cell):
            return placement.find_centre(self._chart.layer, self._index(cell))[:2]
        points = self._waypoints(cell_checks.inside(cell, self._width, self._height), self._chart)
        return tuple(points.tolist()) if points.ndim == 1 else points

    def set_cost(self, cells: ArrayLike, cost: ArrayLike) -> None:
        """Give one cell `(x, y)`, or an array of them, a cost that holds for every profile."""
        indices = self._indices(cells)
        self._edit(indices, cell_checks.one_each(checks.cell_costs("cost", cost), indices), 0)

    def set_terrain(self, cells: ArrayLike, terrain: Any) -> None:
        """Give one cell, or an array of them, a terrain id (or one each), and so its cost."""
        indices, kinds = self._indices(cells), self._ground.terrain
        codes = cell_checks.one_each(kinds.codes(terrain), indices)
        self._edit(indices, kinds.costs[codes], codes)

    def paste(self, costs: ArrayLike, at: Node = (0, 0)) -> None:
        """Copy a rectangle of costs in, with its first cell `at`.

        Cells whose cost this changes lose their terrain, as with `set_cost`.
        """
        patch = checks.cell_costs("costs", cell_checks.plane("costs", costs))
        top, left = divmod(self._index(at), self._width)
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
        indices, ground = self._indices(cells), self._ground
        costs, codes = ground.costs[indices], ground.codes[indices]
        self._edit(indices, np.full(len(indices), math.inf), 0)
        try:
            yield
        finally:
            self._edit(indices, costs, codes)

    def add_link(self, a: Node, b: Node, cost: float, *, two_way: bool = True) -> None:
        """Join two cells by a portal, ferry or ladder. `cost` is the whole cost of taking it."""
        one, other = self._index(a), self._index(b)
        cost, two_way = checks.at_least("cost", cost, 0), checks.flag("two_way", two_way)
        if one == other:
            raise ValueError(f"a link joins two cells, but both of its ends are {tuple(a)}")
        if self._ground.links is None:
            nothing = np.empty((0, 2), np.int64)
            self._ground.links = Edges(len(self._ground.costs), nothing, *nothing.T)
        edit = self._ground.links.set_cost(one, other, cost, two_way)
        for chart in self._cell_charts():
            chart.relink(edit)

    def remove_link(self, a: Node, b: Node) -> None:
        """Remove the link between two cells, in both directions."""
        one, other, links = self._index(a), self._index(b), self._ground.links
        if links is None or not links.find(one, other):
            raise ValueError(f"there is no link between {tuple(a)} and {tuple(b)}")
        edit = links.remove(one, other)
        for chart in self._cell_charts():
            chart.relink(edit)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._width} × {self._height}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if "chart" not in name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _ground=state["_ground"].copy())
        self._make_charts()

    def _make_charts(self) -> None:
        self._chart = CellChart(self._placed_layer(), self._ground)
        self._profile_charts: weakref.WeakValueDictionary[Hashable, CellChart] | None = None

    def _edit(self, indices: Nodes, costs: NDArray[np.float64], codes: ArrayLike) -> None:
        self._ground.codes[indices] = codes
        self._chart.write(indices, costs)  # which are the ground's costs, so this comes first
        for chart in self._cell_charts()[1:]:
            chart.reprice(indices)

    def _cell_charts(self) -> list[CellChart]:
        return (
            [self._chart, *self._profile_charts.values()] if self._profile_charts else [self._chart]
        )

    def _charts(self) -> list[Chart]:
        return [*self._cell_charts()]

    def _profile_chart(self, profile: Profile) -> Chart:
        chart: CellChart | None = profile.charts.get(self)
        if chart is None:
            if self._profile_charts is None:
                self._profile_charts = weakref.WeakValueDictionary()
                self._recent_charts: deque[Chart] = deque(maxlen=_UNUSED_CHARTS_KEPT)
            chart = self._profile_charts.get(profile.key)
            if chart is None:
                chart = CellChart(self._placed_layer(), self._ground, profile)
                self._profile_charts[profile.key] = chart
                self._recent_charts.append(chart)
            profile.charts[self] = chart
        return chart

    def _is_one(self, nodes: Any) -> bool:
        return cell_checks.is_plain_pair(nodes) or np.shape(nodes) == (2,)

    def _index(self, node: Node) -> int:
        if type(node) is tuple and len(node) == 2:
            x, y = node
            if type(x) is type(y) is int and 0 <= x < self._width and 0 <= y < self._height:
                return y * self._width + x
        return cell_checks.index(node, self._width, self._height)

    def _indices(self, nodes: Any) -> Nodes:
        if cell_checks.is_plain_pair(nodes):
            return np.array([self._index(nodes)], np.int32)
        cells = cell_checks.inside(nodes, self._width, self._height).reshape(-1, 2)
        return cells[:, 1] * np.int32(self._width) + cells[:, 0]

    def _nodes(self, indices: NDArray[Any]) -> Nodes:
        cells = np.empty((*indices.shape, 2), np.int32)
        np.divmod(indices, self._width, cells[..., 1], cells[..., 0])
        return cells

    def _waypoints(self, nodes: Nodes, chart: Chart) -> NDArray[np.float64]:
        points = np.empty(nodes.shape)
        placement.find_centres(chart.layer, nodes, points)
        return points

    def _locate(self, point: Any, chart: Chart) -> tuple[Node, tuple[float, ...], bool]:
        x, y = cell_checks.pair("a point", point)
        column, row = placement.find_cell(self._chart.layer, x, y)
        if not (0 <= column < self._width and 0 <= row < self._height):
            raise ValueError(
                f"the point {(x, y)} is outside the world: it lies in the cell {(column, row)} "
                f"of a {self._width} × {self._height} grid"
            )
        if (spare := chart.layer.footprint - 1) == 0:
            return (column, row), (x, y), True
        column, row = node = placement.find_cell(chart.layer, x, y)
        fits = (
            max(min(column, self._width - 1 - spare), 0),
            max(min(row, self._height - 1 - spare), 0),
        )
        return fits, (x, y), fits == node

    def _unscaled(
        self, point: tuple[float, ...], distance: float, chart: Chart
    ) -> tuple[tuple[float, ...], float]:
        # Where cells are stretched, by their longer side: what is in range here is so in the world.
        side = max(self._pitch[0] / self._aspect[0], self._pitch[1] / self._aspect[1])
        return (*placement.find_position(chart.layer, *point), 0.0), distance / side

    def _placed_layer(self) -> Layer:
        layer = self._new_layer()
        layer.origin_x, layer.origin_y = self._origin
        layer.pitch_x, layer.pitch_y = self._pitch
        layer.flip_y = self._flip_y
        return layer

    def _within(self, index: int, distance: float) -> Nodes:
        y, x = divmod(index, self._width)
        side = math.ceil(distance * 1.16) + 1  # rows of hexes lie closer than a step
        rows = np.arange(max(y - side, 0), min(y + side + 1, self._height), dtype=np.int32)
        columns = np.arange(max(x - side, 0), min(x + side + 1, self._width), dtype=np.int32)
        near = (rows[:, None] * np.int32(self._width) + columns).reshape(-1)
        return near[self._distances(near, index) <= distance]

    def _shaped(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values

    def _position(self, index: int) -> Any:
        return divmod(index, self._width)[::-1]

    @abstractmethod
    def _new_layer(self) -> Layer:
        """A layer with this grid's size and steps."""
