"""The views of a grid: their costs and moves, kept in step with the ground."""

import threading
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.costs import clean_costs
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import Meter, Steps, Task
from pathplugin.topology import cell_costs
from pathplugin.topology.base import typical_cost
from pathplugin.topology.edges import Edges
from pathplugin.topology.edits import Edit
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.numbering import Nodes
from pathplugin.topology.sides import PLAIN_SIDES
from pathplugin.worlds.profile import ProfileKey
from pathplugin.worlds.terrain import Terrain
from pathplugin.worlds.view import LinkDetails, View

_NO_TERRAIN = Terrain({})
_NONE_CLOSED = np.empty(0, np.int16)
_filling = threading.RLock()


class Ground:
    """What a grid's user has said of its cells, in flat arrays."""

    def __init__(self, blank: Lattice, costs: ArrayLike) -> None:
        self.blank = blank  # has the grid's shape and placement, but no cells
        plane = checks.new_floats("costs", costs)
        self.first_range = clean_costs("costs", plane)
        self.costs = plane.reshape(-1)
        self.terrain = _NO_TERRAIN
        self.codes = zeros(blank.size, np.int16)
        self.closed = _NONE_CLOSED  # as in `Sides`, with `has_ledges`
        self.has_ledges = False
        self.links: Edges | None = None
        self.link_details: dict[tuple[int, int], LinkDetails] = {}
        self.relinked = 0  # times


class CellView(View):
    topology: Lattice

    def __init__(self, ground: Ground, footprint: int, clearance: float = 0.0) -> None:
        topology = ground.blank.clone()
        topology.footprint = footprint
        if clearance:
            topology.keep_clear(clearance)
        super().__init__(topology)
        self._ground, self._marks = ground, zeros(ground.blank.size, np.bool_)
        self._take_links()
        self.take_sides()

    def link_details(self) -> tuple[Mapping[tuple[int, int], LinkDetails], int]:
        return self._ground.link_details, self._ground.relinked

    def write(self, nodes: Nodes, costs: NDArray[np.float64]) -> bool:
        """Give nodes new costs, and return whether that changed any."""
        edit = cell_costs.write(self.topology, nodes, costs, self._marks)
        if len(edit.changed):
            self.note(edit)
        return len(edit.changed) > 0

    def relink(self, edit: Edit) -> None:
        """Follow a change of the links."""
        self._take_links()
        self.note(edit)

    def refence(self, cells: Nodes, closes: bool) -> None:
        """Follow the closing, or the opening, of edges between these cells."""
        self.take_sides()
        nodes = cell_costs.nearby(self.topology, cells, 1 - self.topology.footprint, 0, self._marks)
        self.note(cell_costs.refence(self.topology, nodes, closes, self._marks))

    def invalidate(self) -> None:
        super().invalidate()
        self._take_links()
        self.take_sides()

    def take_sides(self) -> None:
        ground, topology = self._ground, self.topology
        if ground.blank.sides is PLAIN_SIDES and ground.closed is _NONE_CLOSED:
            return
        if topology.sides is ground.blank.sides:
            own = topology.sides.clone()
            own.irregular, own.are_plain = zeros(topology.size, np.uint8), False
            topology.sides = own
        topology.sides.closed, topology.sides.has_ledges = ground.closed, ground.has_ledges

    def _take_links(self) -> None:
        if self._ground.links is not None and not self.topology.has_edges:
            self.topology.edges = self._ground.links
            self.topology.has_edges = True


class PlainView(CellView):
    """Its costs are the ground's own array."""

    def __init__(self, ground: Ground) -> None:
        super().__init__(ground, 1)
        self.topology.costs, self.topology.moves = ground.costs, np.empty(len(ground.costs), "u1")
        self._follow_costs(*ground.first_range)

    def invalidate(self) -> None:
        super().invalidate()
        self._follow_costs(*clean_costs("costs", self._ground.costs))

    def _follow_costs(self, lowest: float, highest: float) -> None:
        topology = self.topology
        topology.min_cost, topology.max_cost = lowest, highest
        topology.typical_cost = lowest if lowest == highest else typical_cost(self._ground.costs)
        cell_costs.find_all_moves(topology)


class ProfileView(CellView):
    """Its costs are worked out a slice at a time."""

    def __init__(self, ground: Ground, key: ProfileKey) -> None:
        blank = ground.blank
        if key.size > blank.MOST_FOOTPRINT:
            raise ValueError(
                f"this grid has no square footprints: size must be 1 in {key.profile()}"
            )
        widest = max(blank.width, blank.placement.rows)
        super().__init__(ground, min(key.size, widest + 1), key.clearance)
        self.key, self.is_filled = key, False
        self._overrides = ground.terrain.overrides(dict(key.terrain_costs))
        self.topology.costs = zeros(blank.size, np.float64)
        self.topology.moves = zeros(blank.size, np.uint8)
        self._filling: Task[None] | None = None

    def terrain(self) -> tuple[NDArray[np.int16], NDArray[np.float64]]:
        return (self._ground.codes, self._overrides) if self._overrides.any() else super().terrain()

    def fill(self, budget: int) -> int:
        with _filling:
            if self.is_filled:
                return 0
            # The task is put back only if nothing interrupts it.
            task, self._filling = self._filling, None
            task = task or Task(_fill, self.topology, self._ground, self._overrides)
            work = task.advance(budget)
            self.is_filled, self._filling = task.done, None if task.done else task
            return work

    def fill_around(self, nodes: Nodes) -> None:
        around = cell_costs.nearby(self.topology, nodes, -1, 1, self._marks)
        if self._ground.links:
            around = self._ground.links.with_far_ends(around)
        _fill_costs(self.topology, self._ground, self._overrides, around)
        cell_costs.find_moves(self.topology, nodes)

    def reprice(self, edited: Nodes) -> None:
        """Follow a change of the ground."""
        topology = self.topology
        low, high = 1 - topology.footprint - topology.margin, topology.margin
        covering = cell_costs.nearby(topology, edited, low, high, self._marks)
        self.write(covering, _price(topology, self._ground, self._overrides, covering))

    def refence(self, cells: Nodes, closes: bool) -> None:
        super().refence(cells, closes)
        self.reprice(cells)

    def invalidate(self) -> None:
        self.is_filled, self._filling = False, None
        super().invalidate()


def _fill(
    meter: Meter, topology: Lattice, ground: Ground, overrides: NDArray[np.float64]
) -> Steps[None]:
    def fill_costs(first: int, last: int) -> None:
        _fill_costs(topology, ground, overrides, np.arange(first, last, dtype=np.int32))

    def fill_moves(first: int, last: int) -> None:
        cell_costs.find_moves(topology, np.arange(first, last, dtype=np.int32))

    is_fenced, area = len(ground.closed) > 0, (topology.footprint + 2 * topology.margin) ** 2
    margin = area if topology.margin or is_fenced else 0
    yield from meter.sweep(topology.size, 16 / (5 + topology.footprint + margin), fill_costs)
    yield from meter.sweep(
        topology.size, 8 / (6 + topology.footprint**2) if is_fenced else 3, fill_moves
    )
    topology.typical_cost = typical_cost(topology.array("costs"))


def _fill_costs(
    topology: Lattice, ground: Ground, overrides: NDArray[np.float64], nodes: Nodes
) -> None:
    costs = _price(topology, ground, overrides, nodes)
    cell_costs.write_costs(topology, nodes, costs, *np.empty((2, len(nodes)), np.int32))


def _price(
    topology: Lattice, ground: Ground, overrides: NDArray[np.float64], nodes: Nodes
) -> NDArray[np.float64]:
    costs = np.empty(len(nodes))
    cell_costs.price_footprints(topology, ground.costs, ground.codes, overrides, nodes, costs)
    return costs
