"""The chart of a grid for one profile: its costs and moves, kept in step with the ground."""

import copy

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.chores import Chore, Meter, Steps
from pathplugin.kernels import cells
from pathplugin.kernels.layer import SQUARE, Layer
from pathplugin.workspace import Nodes
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.edges import Edges
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.tables import Edit, Table, typical_cost
from pathplugin.worlds.terrain import Terrain

_NO_TERRAIN = Terrain({})


class Ground:
    """What a grid's user has said of its cells, in flat arrays."""

    def __init__(self, costs: ArrayLike) -> None:
        self.costs = checks.new_floats("costs", costs)
        self.cost_range = checks.clean_costs("costs", self.costs)  # when it was made
        self.costs = self.costs.reshape(-1)
        self.terrain = _NO_TERRAIN
        self.codes = np.zeros(self.costs.size, np.int16)
        self.links: Edges | None = None

    def copy(self) -> "Ground":
        ground = copy.deepcopy(self)
        ground.cost_range = checks.clean_costs("costs", ground.costs)
        return ground


class CellChart(Chart):
    """With no profile, its costs are the ground's own. With one, they are filled in by slices."""

    def __init__(self, layer: Layer, ground: Ground, profile: Profile | None = None) -> None:
        super().__init__(layer)
        self._ground = ground
        layer.moves = np.zeros(layer.size, np.uint8)
        if ground.links:
            ground.links.lend_to(layer)
        if profile is None:
            layer.costs = ground.costs
            layer.min_cost, layer.max_cost = low, high = ground.cost_range
            layer.typical_cost = low if low == high else typical_cost(ground.costs)
            cells.find_all_moves(layer)
            return
        if profile.size > 1 and layer.shape != SQUARE:
            raise ValueError(f"hex grids have no square footprints: size must be 1 in {profile}")
        layer.footprint = min(profile.size, max(layer.width, layer.height) + 1)
        self._pricer = _Pricer(layer, ground, profile)
        layer.costs = np.zeros(layer.size)
        self.groundwork = Table(layer)
        self.groundwork.building = Chore(self._pricer.fill_layer)

    def write(self, nodes: Nodes, costs: NDArray[np.float64]) -> None:
        """Give nodes new costs."""
        changed, worsened = np.empty_like(nodes), np.empty_like(nodes)
        count, rises, opened, closed = cells.write_costs(
            self.layer, nodes, costs, changed, worsened
        )
        if count == 0:
            return
        changed, worsened = changed[:count].copy(), worsened[:rises].copy()
        around = self._nearby(changed, -1, 1)
        if opened or closed:
            cells.find_moves(self.layer, around)
        if self._ground.links:
            around = self._ground.links.with_far_ends(around)
        self.note(Edit(changed, worsened, around, rises < count, opened, closed))

    def reprice(self, edited: Nodes) -> None:
        """Follow a change of the ground."""
        covering = self._nearby(edited, 1 - self.layer.footprint, 0)
        self.write(covering, self._pricer.price(covering))

    def relink(self, edit: Edit) -> None:
        """Follow a change of the links."""
        assert self._ground.links is not None
        if not self.layer.has_edges:
            self.discard_landmarks()  # they measure differently where there are links
        self._ground.links.lend_to(self.layer)
        self.note(edit)

    def _nearby(self, nodes: Nodes, low: int, high: int) -> Nodes:
        size, most = self.layer.size, len(nodes) * (high - low + 1) ** 2
        if most > 8 * size:
            return np.arange(size, dtype=np.int32)
        nearby = np.empty(min(most, size), np.int32)
        count = cells.list_nearby(self.layer, nodes, low, high, self.marks, nearby)
        return nearby[:count].copy()


class _Pricer:
    """Works out what a profile pays at each node."""

    def __init__(self, layer: Layer, ground: Ground, profile: Profile) -> None:
        self._layer, self._ground = layer, ground
        self._overrides = ground.terrain.overrides(profile.terrain_costs)

    def price(self, nodes: Nodes) -> NDArray[np.float64]:
        ground, costs = self._ground, np.empty(len(nodes))
        cells.price_footprints(
            self._layer, ground.costs, ground.codes, self._overrides, nodes, costs
        )
        return costs

    def fill_layer(self, meter: Meter) -> Steps[None]:
        layer = self._layer

        def fill_costs(first: int, last: int) -> None:
            nodes = np.arange(first, last, dtype=np.int32)
            cells.write_costs(layer, nodes, self.price(nodes), *np.empty((2, len(nodes)), np.int32))

        def fill_moves(first: int, last: int) -> None:
            cells.find_moves(layer, np.arange(first, last, dtype=np.int32))

        yield from meter.sweep(layer.size, 16 / (5 + layer.footprint), fill_costs)
        yield from meter.sweep(layer.size, 3, fill_moves)
        layer.typical_cost = typical_cost(layer.array("costs"))
