"""The whole simulation. It draws nothing, and needs no window."""

import numpy as np
from numpy.typing import ArrayLike

from demo_game.ocean.boats import DINGHY, FLAGSHIP, GALLEON, SCHOONER, Boat
from demo_game.ocean.clock import Clock
from demo_game.ocean.formation import ranks
from demo_game.ocean.mission import Mission
from demo_game.ocean.seascape import Seascape
from demo_game.ocean.waves import LONGEST_FRAME
from pathplugin import Crowd, FrameLoop

_FLEET_MIX = (DINGHY, SCHOONER, DINGHY, GALLEON, DINGHY, SCHOONER, DINGHY)
_WAKE_PUSH, _WAKE_FOAM = 0.65, 0.155  # for each cell sailed, and each of the boat's length


class Game:
    """`loop` and `crowd` are an `ArcadePlugin` and its crowd, or any others on the sea's grid."""

    def __init__(
        self, sea: Seascape, loop: FrameLoop, crowd: Crowd, boats: int, random: np.random.Generator
    ) -> None:
        self.sea, self.crowd, self.clock, self._random = sea, crowd, Clock(), random
        ports, water = sea.islands.ports, sea.islands.open_water
        home = water[np.hypot(*(water - sea.islands.size * np.array([0.55, 0.47])).T).argmin()]
        self.flagship = Boat(crowd, FLAGSHIP, home)
        self.boats = [self.flagship]
        """In the order of the crowd's arrays."""
        for index, position in enumerate(random.choice(water, boats, replace=False)):
            self.boats.append(Boat(crowd, _FLEET_MIX[index % len(_FLEET_MIX)], position))
            loop.spawn(self.boats[-1].trade(ports, self.clock, random))
        self.lengths = np.array([boat.kind.length for boat in self.boats])
        self.mission = Mission(self.flagship, ports, random)

    def update(self, dt: float) -> None:
        self.clock.advance(dt)
        self.mission.update(dt)
        self._leave_wakes(min(dt, LONGEST_FRAME))
        self.sea.update(dt)

    def boats_within(self, corner: ArrayLike, opposite: ArrayLike) -> list[int]:
        positions = self.crowd.positions
        low, high = np.minimum(corner, opposite), np.maximum(corner, opposite)
        return np.flatnonzero(((positions >= low) & (positions <= high)).all(axis=1)).tolist()

    def order(self, fleet: list[int], point: ArrayLike) -> None:
        """Send some boats in formation to a point, or to the nearest one on the map."""
        target = np.clip(np.asarray(point, float), 0.5, self.sea.islands.size - 0.5)
        units = [self.boats[index].unit for index in fleet]
        if len(units) == 1:
            order = units[0].go_to(target)
        else:
            hull = self.lengths[fleet].max()
            offsets = ranks(self.crowd.positions[fleet], target, hull, self.sea.islands)
            order = self.crowd.move(units, target, formation=offsets)
        for index in fleet:
            self.boats[index].command(order, target)
        self.mission.start()

    def new_voyage(self) -> None:
        """Begin again, from where the flagship lies."""
        self.flagship.unit.stop()
        self.flagship.target = None
        self.mission = Mission(self.flagship, self.sea.islands.ports, self._random)

    def _leave_wakes(self, dt: float) -> None:
        """Bows lift as much water as sterns press down, so the sea keeps its level."""
        crowd, scale = self.crowd, self.sea.nodes_per_cell
        positions, headings = crowd.positions, crowd.headings
        ahead = np.column_stack([np.cos(headings), np.sin(headings)]) * self.lengths[:, None] * 0.35
        churn = np.hypot(*crowd.velocities.T) * self.lengths * dt * scale**2
        self.sea.waves.disturb(
            np.concatenate([positions + ahead, positions - ahead]) * scale,
            push=np.concatenate([-churn, churn]) * _WAKE_PUSH,
            foam=np.concatenate([churn / 8, churn]) * _WAKE_FOAM,
        )
