"""The kinds of boat, and a trader's life."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from demo_game.ocean.clock import Clock
from demo_game.ocean.islands import Port, Terrain
from pathplugin import Crowd, Order, Outcome, Profile

COSTS = {
    Terrain.DEEP: 1,
    Terrain.SHALLOWS: 2,
    Terrain.LAND: math.inf,
    Terrain.STORM: 3,
    Terrain.SURF: 3,
}
"""What a boat pays for a cell, unless its profile says otherwise."""
_SECONDS_ON_STATION = 8


@dataclass(frozen=True)
class Kind:
    """Lengths are in cells, and the turn rate in radians a second.

    The clearance is a little over half the length, so the bow clears the shore in any turn.
    A galleon needs less, as it keeps its clearance from the shallows.
    """

    profile: Profile
    length: float
    speed: float
    turn_rate: float
    priority: float = 1


_DEEP_KEEL = {Terrain.SHALLOWS: math.inf, Terrain.SURF: math.inf, Terrain.STORM: 2.5}
_FLAT_KEEL = {Terrain.SHALLOWS: 1, Terrain.STORM: 3.5, Terrain.SURF: 3.5}
DINGHY = Kind(Profile(1, _FLAT_KEEL, clearance=1.25), 2, 7, 5)
SCHOONER = Kind(Profile(2, clearance=1.8), 3.1, 6, 3)
GALLEON = Kind(Profile(3, _DEEP_KEEL, clearance=1.5), 4.2, 4.8, 1.8)
FLAGSHIP = Kind(Profile(2, clearance=2.95), 5.4, 12, 4, priority=100)
KINDS = (DINGHY, SCHOONER, GALLEON, FLAGSHIP)


class Boat:
    def __init__(self, crowd: Crowd, kind: Kind, position: ArrayLike) -> None:
        self.kind = kind
        self.unit = crowd.add(
            position,
            speed=kind.speed,
            radius=kind.length * 0.4,
            turn_rate=kind.turn_rate,
            profile=kind.profile,
            priority=kind.priority,
        )
        self.voyages = 0
        self.target: NDArray[np.float64] | None = None
        """Where the player has sent it."""
        self._order: Order | None = None

    def command(self, order: Order, target: NDArray[np.float64]) -> None:
        """Take note of the player's order, which has ended the voyage under way as "replaced"."""
        self.target, self._order = target, order

    async def trade(self, ports: Sequence[Port], clock: Clock, random: np.random.Generator) -> None:
        """A trader's whole life. Paths, replanning and steering all happen behind `go_to`."""
        while True:
            if self._order:
                order, self._order = self._order, None
                if await order != Outcome.REPLACED:
                    await self._rest(clock, _SECONDS_ON_STATION)
                continue
            self.target = None
            anchorage = ports[random.choice(len(ports))].anchorage
            outcome = await self.unit.go_to(anchorage[random.integers(len(anchorage))])
            self.voyages += outcome == Outcome.ARRIVED
            await self._rest(clock, random.uniform(0.5, 2))

    async def _rest(self, clock: Clock, seconds: float) -> None:
        if not self._order:
            await clock.sleep(seconds)
