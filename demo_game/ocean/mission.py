"""The player's aim: bring enough cargoes to their ports, each before its time runs out."""

import enum
import math
from collections.abc import Sequence

import numpy as np

from demo_game.ocean.boats import Boat
from demo_game.ocean.islands import Port

DOCKING_RANGE = 6
CARGOES_TO_WIN, MISSES_TO_LOSE = 5, 3
_CARGOES = ("tea", "silk", "spices", "timber", "oranges", "rum")
_NEARBY_PORTS = 6
_SLACK, _GRACE_SECONDS = 2.0, 10


class Stage(enum.Enum):
    WAITING = enum.auto()
    """For the first order. The clock stands still."""
    SAILING = enum.auto()
    WON = enum.auto()
    LOST = enum.auto()


class Mission:
    """One voyage."""

    seconds_left: float

    def __init__(self, flagship: Boat, ports: Sequence[Port], random: np.random.Generator) -> None:
        self._flagship, self._ports, self._random = flagship, ports, random
        self.stage = Stage.WAITING
        self.delivered = self.missed = self.gold = 0
        self._take_contract()

    @property
    def is_over(self) -> bool:
        return self.stage in (Stage.WON, Stage.LOST)

    def start(self) -> None:
        if self.stage is Stage.WAITING:
            self.stage = Stage.SAILING

    def update(self, dt: float) -> None:
        if self.stage is not Stage.SAILING:
            return
        self.seconds_left = max(self.seconds_left - dt, 0)
        if not self.seconds_left:
            self.missed += 1
        elif self._distance(self.port) <= DOCKING_RANGE:
            self.delivered += 1
            self.gold += 50 + 10 * math.ceil(self.seconds_left)
        else:
            return
        if self.delivered == CARGOES_TO_WIN:
            self.stage = Stage.WON
        elif self.missed == MISSES_TO_LOSE:
            self.stage = Stage.LOST
        else:
            self._take_contract(self.port)

    def _take_contract(self, last: Port | None = None) -> None:
        ports = sorted(self._ports, key=self._distance)[1 : 1 + _NEARBY_PORTS]
        others = [port for port in ports if port is not last]
        self.port = others[self._random.integers(len(others))]
        self.cargo = _CARGOES[self._random.integers(len(_CARGOES))]
        sailing_time = self._distance(self.port) / self._flagship.kind.speed
        self.seconds_allowed = _GRACE_SECONDS + _SLACK * sailing_time
        self.seconds_left = self.seconds_allowed

    def _distance(self, port: Port) -> float:
        return math.dist(self._flagship.unit.position, port.berth)
