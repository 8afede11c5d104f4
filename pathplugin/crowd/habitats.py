"""The view of the world that each kind of body searches, and its record for the kernels."""

import copy
import ctypes
import dataclasses
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from numpy.typing import NDArray

from pathplugin.crowd import grid_ground  # noqa: F401  # its kernels replace the general ones
from pathplugin.crowd.ground import Ground
from pathplugin.crowd.seams import Seams
from pathplugin.worlds.overlays import overlaid
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World

_PLAIN = Profile()


class Habitat:
    """Shared by all the units that fit the same gaps, and pay the same costs."""

    def __init__(self, view: View, profile: Profile, side: float) -> None:
        self.view, self.profile = view, profile
        self.clearance: float | None = None  # if the view says what its units keep
        self.version = view.version  # when its edits were last looked at
        self.ground = ground = Ground(ways=ctypes.addressof(view.topology), side=side)
        ground.habitat = ground.ways
        ground.seams = Seams(view.topology)
        ground.terrain, ground.terrain_costs = view.terrain()
        ground.fringe, ground.pays_for_footprint = view.topology.overhang(), profile.size > 1
        self._overlaid: WeakSet[View] = WeakSet()
        self._record = bytes(view.topology)

    def for_order(self, world: World, options: dict[str, Any]) -> "Habitat":
        """As the options `avoid` and `extra_costs` change it."""
        view = overlaid(self.view, world.views.plain, world.numbering, options)
        if view is self.view:
            return self
        habitat = copy.copy(self)
        habitat.view, habitat.ground = view, self.ground.clone()
        habitat.ground.ways = ctypes.addressof(view.topology)
        vars(habitat.ground)["view"] = view  # whoever keeps the ground keeps what it points to
        self._overlaid.add(view)
        return habitat

    def refresh_overlays(self) -> None:
        """Each has a clone of the topology's record, which few edits change."""
        record = bytes(self.view.topology)
        if record != self._record:
            for view in self._overlaid:
                view.settle()
            self._record = record

    def with_barriers(self, barriers: NDArray[Any]) -> Ground:
        """The ground for a detour."""
        ground = self.ground.clone()
        ground.barriers = barriers.take(barriers["x"].argsort(kind="stable"))
        ground.widest_barrier = barriers["reach"].max(initial=0)
        return ground


class Habitats:
    def __init__(self, world: World) -> None:
        self._world, self.side = world, world.views.plain.topology.spacing()
        self.in_use: WeakValueDictionary[tuple[View, bool], Habitat] = WeakValueDictionary()
        self.plain = self.find(None, 0.0)

    def find(self, profile: Profile | None, clearance: float) -> Habitat:
        profile = _with_clearance(profile or _PLAIN, clearance)
        view = self._world.views.kept(profile)
        habitat = self.in_use.get(key := (view, profile.size > 1))
        if habitat is None:
            habitat = self.in_use[key] = self.make(view, profile)
        return habitat

    def make(self, view: View, profile: Profile) -> Habitat:
        return Habitat(view, profile, self.side)

    def mend(self) -> None:
        """After an edit, see that kernels can read the views."""


def _with_clearance(profile: Profile, clearance: float) -> Profile:
    if profile.clearance == clearance:
        return profile
    return dataclasses.replace(profile, clearance=clearance)
