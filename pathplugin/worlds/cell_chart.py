"""The chart of a grid for one profile: its costs and moves, kept in step with the ground."""

import copy
import math

import numpy as np
from numpy.typing import NDArray

from pathplugin.chores import Chore, Meter, Steps
from pathplugin.kernels.layer import SQUARE, Layer, find_moves, list_nearby, price_footprints
from pathplugin.workspace import Nodes
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.edges import Edges
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.tables import Edit, Table, typical_cost
from pathplugin.worlds.terrain import Terrain

_NO_TERRAIN = Terrain({})


class Ground:
    """What a grid's user has said of its cells, in flat arrays."""

    def __init__(self, costs: NDArray[np.float64]) -> None:
        self.costs = costs
        self.terrain = _NO_TERRAIN
        self.codes = np.zeros(len(costs), np.int16)
        self.links: Edges | None = None
        self.marks = np.zeros(len(costs), np.uint8)  # scratch

    def copy(self) -> "Ground":
        return copy.deepcopy(self)


class CellChart(Chart):
    """With no profile, its costs are the ground's own. With one, they are filled in by slices."""

    def __init__(self, layer: Layer, ground: Ground, profile: Profile | None = None) -> None:
        super().__init__(layer)
        self._ground = ground
        layer.moves = np.zeros(layer.size, np.uint8)
        if ground.links:
            ground.links.lend_to(layer)
            self.has_links = True
        if profile is None:
            layer.costs = self.costs = ground.costs
            layer.min_cost = min(float(ground.costs.min()), 1e100)
            layer.typical_cost = typical_cost(ground.costs)
            find_moves(layer, np.arange(layer.size, dtype=np.int32))
            return
        if profile.size > 1 and layer.shape != SQUARE:
            raise ValueError(f"hex grids have no square footprints: size must be 1 in {profile}")
        self.footprint = min(profile.size, max(layer.width, layer.height) + 1)
        self._pricer = _Pricer(layer, ground, self.footprint, profile)
        layer.costs = self.costs = np.zeros(layer.size)
        layer.min_cost, layer.typical_cost = 1e100, 1.0
        self.groundwork = Table(layer)
        self.groundwork.building = Chore(self._pricer.fill_layer)

    def write(self, nodes: Nodes, costs: NDArray[np.float64]) -> None:
        """Give nodes new costs."""
        layer, before = self.layer, self.costs[nodes]
        self.costs[nodes] = costs
        after = self.costs[nodes]  # where a node is listed twice, the last cost holds
        differs = before != after
        changed = nodes[differs]
        if len(changed) == 0:
            return
        before, after = before[differs], after[differs]
        layer.min_cost = min(layer.min_cost, float(after.min()))
        around = self._nearby(changed, -1, 1)
        if self._ground.links:
            around = self._ground.links.with_far_ends(around)
        closed = bool(after.max() == math.inf)
        if closed or before.max() == math.inf:
            find_moves(layer, around)
        self.note(Edit(changed, around, eased=bool((after < before).any()), closed=closed))

    def reprice(self, cells: Nodes) -> None:
        """Follow a change of the ground."""
        covering = self._nearby(cells, 1 - self.footprint, 0)
        self.write(covering, self._pricer.price(covering))

    def relink(self, edit: Edit) -> None:
        """Follow a change of the links."""
        assert self._ground.links is not None
        if not self.has_links:
            self.has_links = True
            self.discard_landmarks()  # they measure differently where there are links
        self._ground.links.lend_to(self.layer)
        self.note(edit)

    def _nearby(self, nodes: Nodes, low: int, high: int) -> Nodes:
        size, most = self.layer.size, len(nodes) * (high - low + 1) ** 2
        if most > 8 * size:
            return np.arange(size, dtype=np.int32)
        nearby = np.empty(min(most, size), np.int32)
        count = list_nearby(self.layer, nodes, low, high, self._ground.marks, nearby)
        return nearby[:count].copy()


class _Pricer:
    """Works out what a profile pays at each node."""

    def __init__(self, layer: Layer, ground: Ground, footprint: int, profile: Profile) -> None:
        self._layer, self._ground, self._footprint = layer, ground, footprint
        self._overrides = ground.terrain.overrides(profile.terrain_costs)

    def price(self, nodes: Nodes) -> NDArray[np.float64]:
        ground, costs = self._ground, np.empty(len(nodes))
        price_footprints(
            self._layer, ground.costs, ground.codes, self._overrides, self._footprint, nodes, costs
        )
        return costs

    def fill_layer(self, meter: Meter) -> Steps[None]:
        layer = self._layer

        def fill_costs(first: int, last: int) -> None:
            costs = self.price(np.arange(first, last, dtype=np.int32))
            layer.array("costs")[first:last] = costs
            layer.min_cost = min(layer.min_cost, float(costs.min()))

        def fill_moves(first: int, last: int) -> None:
            find_moves(layer, np.arange(first, last, dtype=np.int32))

        yield from meter.sweep(layer.size, 16 / (5 + self._footprint), fill_costs)
        yield from meter.sweep(layer.size, 3, fill_moves)
        layer.typical_cost = typical_cost(layer.array("costs"))
