"""The slots of a crowd: the arrays that kernels work on, and what Python keeps for each."""

import functools
import heapq
import math
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.crowd import commands, detours, readings, records, stepping
from pathplugin.crowd.contacts import Contact
from pathplugin.crowd.dwelling import TRACK
from pathplugin.crowd.flows import LOOKAHEAD
from pathplugin.crowd.ground import Barrier
from pathplugin.crowd.habitats import Habitat, Habitats
from pathplugin.crowd.neighbours import Neighbours, Pair, Snapshot, Spot, Threat
from pathplugin.crowd.settings import Label, Settings
from pathplugin.runtime import checks
from pathplugin.search.options import make_plan
from pathplugin.topology.numbering import is_plain_pair
from pathplugin.worlds import cells
from pathplugin.worlds.floors import Floors
from pathplugin.worlds.world import World

Point = tuple[float, float, float]
Slots = NDArray[np.int32]

_RECORDS = {
    "traits": records.Traits,
    "bodies": records.Body,
    "moods": records.Moods,
    "gaits": records.Gait,
    "footings": records.Footing,
    "courses": records.Course,
    "tasks": records.Task,
    "crossings": records.Crossing,
}
_FIRST_CAPACITY = 64
_PAIRS_EACH, _CONTACTS_EACH = 32, 16
_MOST_THREATS = 48


def as_slots(slots: Sequence[int]) -> Slots:
    return np.array(slots, np.int32)


class Roster:
    """A removed unit's slot is used again, so the order of slots is not that of the units."""

    def __init__(self, world: World, habitats: Habitats | None = None) -> None:
        self.world = cast("Any", world)
        self.topology, self.habitats = world.views.plain.topology, habitats or Habitats(world)
        self.has_floors = isinstance(world, Floors)
        self.free_axes: int = self.world.positions.shape[1] if self.world.is_graph else 2
        self.axes = self.free_axes + self.has_floors  # of a point; a velocity has no floor
        self.handles: dict[int, Any] = {}  # each slot's `Unit`, oldest first
        self.settings: dict[int, Settings] = {}
        self.habitat_of: dict[int, Habitat] = {}
        self.units = records.Units(frame=records.STEP)
        self.units.links = self.links = records.Links()
        self.units.chain = np.empty(LOOKAHEAD + 1, np.int32)
        self.links.taken = records.LinkTaken.zeros(1)
        self._labels: dict[Label, int] = {}
        self._free: list[int] = []  # a heap
        self._slots: Slots | None = None
        self._retired: Habitat | None = None
        self._capacity = 0
        self.reserve(_FIRST_CAPACITY)

    @property
    def slots(self) -> Slots:
        """Those of `handles`."""
        if self._slots is None:
            self._slots = np.fromiter(self.handles, np.int32, len(self.handles))
        return self._slots

    def column(self, record: str, field: str) -> NDArray[Any]:
        """One field of every slot, which can be written to."""
        return self.units.array(record)[field]

    def read_point(self, point: Any) -> Point:
        """One that the game has given, in the crowd's own plane (see seams.py)."""
        if self.axes == 2 and is_plain_pair(point):
            return (*cells.pair("a point", point), 0.0)
        checked = checks.points("a point", point, self.axes)
        if checked.ndim != 1:
            raise ValueError(f"expected one point, not an array of the shape {checked.shape}")
        checked = self.world.views.plain.topology.fold(checked) if self.has_floors else checked
        x, y, z = (*checked.tolist(), 0.0)[:3]
        return x, y, z

    def locate(self, point: ArrayLike) -> Point:
        """Check that a point lies in the world."""
        x, y, z = self.read_point(point)
        world = self.world
        if not world.is_graph:
            given = tuple(np.ravel(point).tolist()) if self.has_floors else (x, y)
            column, row = world.to_cell(given)[:2]
            if not (0 <= column < world.width and 0 <= row < world.height):
                raise ValueError(
                    f"the point {given} is outside the world: it lies in the cell {(column, row)} "
                    f"of a {world.width} × {world.height} grid"
                )
        return x, y, z

    def node_near(self, point: Point) -> int:
        """On a graph. On a grid, kernels find nodes for themselves."""
        return self.world.nearest(point[: self.axes]) if self.world.is_graph else 0

    def describe(self, node: int) -> Any:
        """The end of a link, as the game gave it."""
        return self.world.numbering.describe(node)

    def check_plan(self, options: dict[str, Any]) -> None:
        make_plan(self.habitats.plain.view.traits, options)

    def habitat_for(self, settings: Settings) -> Habitat:
        return self.habitats.find(settings.profile, settings.kept_clearance())

    def free_slot(self) -> int:
        return heapq.heappop(self._free) if self._free else self.units.count

    def add(
        self, slot: int, handle: Any, point: Point, settings: Settings, habitat: Habitat
    ) -> None:
        self.reserve(slot + 1)
        self.configure(slot, settings, habitat)
        commands.enter(self.units, slot, *point, self.node_near(point))
        self.handles[slot], self._slots = handle, None

    def configure(self, slot: int, settings: Settings, habitat: Habitat) -> None:
        numbers = commands.Numbers(
            settings.speed,
            settings.acceleration or math.inf,
            settings.turn_rate or math.inf,
            settings.kept_clearance() if habitat.clearance is None else habitat.clearance,
            settings.kept_mass(self.habitats.side),
            settings.priority,
            settings.radius,
            self._labels.setdefault(settings.team, len(self._labels)),
            self._labels.setdefault(settings.layer, len(self._labels)),
            settings.driven,
        )
        # The kernels hold the address of one or the other, wherever this is interrupted.
        self._retired, self.habitat_of[slot] = self.habitat_of.get(slot), habitat
        commands.configure(self.topology, self.units, slot, habitat.ground, numbers)
        self.settings[slot], self._retired = settings, None

    def remove(self, slot: int) -> None:
        commands.leave(self.units, slot)
        del self.handles[slot], self.settings[slot], self.habitat_of[slot]
        self._slots = None
        heapq.heappush(self._free, slot)

    def keep_free(self, slots: Iterable[int]) -> None:
        self._free = sorted(slots)

    def advance(self, seconds: float) -> Slots:
        """Returns the slots that have events."""
        scratch = self.near, self._contacts, seconds, self._ready
        return self._ready[: stepping.advance(self.topology, self.units, *scratch)]

    def positions(self, slots: Slots) -> NDArray[np.float64]:
        points = np.empty((len(slots), self.axes))
        readings.list_positions(self.units, slots, self.axes, points)
        return points

    def ways(self, slots: Slots) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """As `readings.list_ways` writes them."""
        points, walked = np.empty((0, 3)), np.empty(0, np.bool_)
        count = readings.list_ways(self.topology, self.units, slots, points, walked)
        points, walked = np.empty((count, 3)), np.empty(count, np.bool_)
        readings.list_ways(self.topology, self.units, slots, points, walked)
        return points, walked

    def barriers(self, slot: int) -> NDArray[Any]:
        list_into = functools.partial(
            detours.list_barriers, self.topology, self.units, self.near, slot
        )
        barriers = Barrier.zeros(list_into(Barrier.zeros(0)))
        list_into(barriers)
        return barriers

    def reserve(self, count: int) -> None:
        if count <= self._capacity:
            return
        capacity, units, near = 1 << (count - 1).bit_length(), self.units, Neighbours()
        kinds = {name: record.zeros(capacity) for name, record in _RECORDS.items()}
        kinds |= {name: np.zeros(capacity, np.int32) for name in ("awake", "eventful")}
        for name, grown in kinds.items():
            if self._capacity:
                kept = units.array(name).view(np.uint8)
                grown.view(np.uint8)[: len(kept)] = kept
            setattr(units, name, grown)
        near.tracks = Spot.zeros(TRACK * capacity)
        self.links.taken = np.resize(self.links.array("taken"), capacity)
        near.seams = self.habitats.plain.ground.seams
        near.side = 1 << capacity.bit_length() // 2
        near.entries, near.starts = Snapshot.zeros(capacity), np.zeros(near.side**2 + 1, np.int32)
        near.found, near.pairs = (
            np.empty(capacity + 1, np.int32),
            Pair.zeros(_PAIRS_EACH * capacity),
        )
        near.threats = Threat.zeros(_MOST_THREATS)
        self.near, self._contacts = near, Contact.zeros(_CONTACTS_EACH * capacity)
        self._ready = np.empty(capacity + 1, np.int32)
        self._capacity, units.shuffled = capacity, True
