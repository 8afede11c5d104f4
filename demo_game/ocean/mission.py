"""The player's aim: bring each cargo to its port before the time runs out."""

import math
from collections.abc import Sequence

import numpy as np

from demo_game.ocean.boats import Boat
from demo_game.ocean.clock import Clock
from demo_game.ocean.islands import Port

DOCKING_RANGE = 6
_CARGOES = ("tea", "silk", "spices", "timber", "oranges", "rum")
_NEARBY_PORTS = 6
_SLACK, _GRACE_SECONDS = 2.0, 10


class Mission:
    def __init__(
        self, flagship: Boat, ports: Sequence[Port], clock: Clock, random: np.random.Generator
    ) -> None:
        self._flagship, self._ports, self._clock, self._random = flagship, ports, clock, random
        self.delivered = self.missed = self.gold = 0
        self._take_contract()

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - self._clock.now, 0)

    async def run(self) -> None:
        while True:
            while self.seconds_left and self._distance(self.port) > DOCKING_RANGE:
                await self._clock.sleep(0.1)
            if self.seconds_left:
                self.delivered += 1
                self.gold += 50 + 10 * math.ceil(self.seconds_left)
            else:
                self.missed += 1
            self._take_contract()

    def _take_contract(self) -> None:
        others = sorted(self._ports, key=self._distance)[1 : 1 + _NEARBY_PORTS]
        self.port = others[self._random.integers(len(others))]
        self.cargo = _CARGOES[self._random.integers(len(_CARGOES))]
        sailing_time = self._distance(self.port) / self._flagship.kind.speed
        self.seconds_allowed = _GRACE_SECONDS + _SLACK * sailing_time
        self._deadline = self._clock.now + self.seconds_allowed

    def _distance(self, port: Port) -> float:
        return math.dist(self._flagship.unit.position, port.berth)
