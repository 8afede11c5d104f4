"""The whole simulation. It draws nothing, and needs no window."""

import numpy as np
from numpy.typing import ArrayLike

from demo_game.ocean.boats import DINGHY, FLAGSHIP, GALLEON, SCHOONER, Boat
from demo_game.ocean.clock import Clock
from demo_game.ocean.mission import Mission
from demo_game.ocean.seascape import Seascape
from pathplugin import Crowd, FrameLoop

_FLEET_MIX = (DINGHY, SCHOONER, DINGHY, GALLEON, DINGHY, SCHOONER, DINGHY)
_WAKE_PUSH, _WAKE_FOAM = 4.0, 0.75  # for each cell sailed, and each of the boat's width


class Game:
    """`loop` and `crowd` are an `ArcadePlugin` and its crowd, or any others on the sea's grid."""

    def __init__(
        self, sea: Seascape, loop: FrameLoop, crowd: Crowd, boats: int, random: np.random.Generator
    ) -> None:
        self.sea, self.crowd, self.clock = sea, crowd, Clock()
        ports, water = sea.islands.ports, sea.islands.open_water
        home = water[np.hypot(*(water - sea.islands.size * np.array([0.55, 0.45])).T).argmin()]
        self.flagship = Boat(crowd, FLAGSHIP, home)
        self.boats = [self.flagship]
        """In the order of the crowd's arrays."""
        for index, position in enumerate(random.choice(water, boats, replace=False)):
            self.boats.append(Boat(crowd, _FLEET_MIX[index % len(_FLEET_MIX)], position))
            loop.spawn(self.boats[-1].trade(ports, self.clock, random))
        self.widths = np.array([boat.kind.profile.size for boat in self.boats])
        self.mission = Mission(self.flagship, ports, self.clock, random)
        loop.spawn(self.mission.run())

    def update(self, dt: float) -> None:
        self.clock.advance(dt)
        velocities = self.crowd.velocities
        sterns = self.crowd.positions - velocities * self.widths[:, None] * 0.1
        churn = np.hypot(*velocities.T) * self.widths * min(dt, 0.1)
        self.sea.waves.disturb(
            sterns * self.sea.nodes_per_cell, churn * _WAKE_PUSH, churn * _WAKE_FOAM
        )
        self.sea.update(dt)

    def boats_within(self, corner: ArrayLike, opposite: ArrayLike) -> list[int]:
        positions = self.crowd.positions
        low, high = np.minimum(corner, opposite), np.maximum(corner, opposite)
        return np.flatnonzero(((positions >= low) & (positions <= high)).all(axis=1)).tolist()

    def order(self, fleet: list[int], point: ArrayLike) -> None:
        """Send some boats to a point, or to the nearest one on the map."""
        target = np.clip(np.asarray(point, float), 0.5, self.sea.islands.size - 0.5)
        for index in fleet:
            self.boats[index].command(target)
