"""The view of the world that each kind of body searches, and its record for the kernels."""

import ctypes
import dataclasses
from typing import Any
from weakref import WeakValueDictionary

from numpy.typing import NDArray

from pathplugin.crowd import grid_ground  # noqa: F401  # its kernels replace the general ones
from pathplugin.crowd.ground import Ground
from pathplugin.crowd.seams import Seams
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
        ground.seams = Seams(view.topology)
        ground.terrain, ground.terrain_costs = view.terrain()
        ground.fringe, ground.pays_for_footprint = view.topology.overhang(), profile.size > 1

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
