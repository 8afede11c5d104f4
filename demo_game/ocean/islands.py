"""Seeded islands, held as one elevation a cell: roughly, how many cells inland it lies."""

import enum
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from demo_game.ocean.noise import smooth_noise
from pathplugin import Grid, reachable

Area = tuple[slice, slice]

SHELF = -3.0
"""Between this elevation and 0 lie the shallows."""
SEABED = -14.0
_ROOMY = SHELF - 2.5  # deep enough that the largest boat fits
_RIM = 3  # cells along each edge in which the largest boat does not fit
_COASTAL_LANE = 9  # cells of open water along each edge
_STEMS = ("Amber", "Gull", "Coral", "Salt", "Pearl", "Kelp", "Tern", "Anchor", "Drift", "Palm")
_ENDINGS = ("Bay", "Quay", "Haven", "Cove", "Point", "Wharf", "Sound", "Reach", "Landing")


class Terrain(enum.IntEnum):
    DEEP = 0
    SHALLOWS = 1
    LAND = 2
    STORM = 3
    SURF = 4
    """Shallows under the storm. Were they calm, all the traffic would squeeze along them."""


@dataclass(frozen=True, eq=False)
class Port:
    name: str
    shore: NDArray[np.float64]
    berth: NDArray[np.float64]
    anchorage: NDArray[np.float64]
    """Points near the berth where any boat can lie."""


class Islands:
    def __init__(self, size: int, random: np.random.Generator) -> None:
        self.size = size
        self.elevation = np.full((size, size), SEABED, np.float32)
        self.lagoons: list[NDArray[np.float64]] = []
        """The middle of each ring of land that shuts some water in."""
        self._random = random
        self._scale = (size / 192) ** 0.4
        self._roughness = smooth_noise(random, size, 22 * self._scale) * 1.2 * self._scale
        self._roughness += smooth_noise(random, size, 7) * 0.4
        middles = self._build_islands()
        self._open_sea = self._find_open_sea()
        self.open_water = np.argwhere(self._open_sea)[:, ::-1] + 0.5
        """Points from which any boat can reach any port."""
        self.ports = [self._build_port(*site) for site in zip(middles, _names(), strict=False)]

    def terrain(self, area: Area = np.s_[:, :]) -> NDArray[np.int64]:
        return np.digitize(self.elevation[area], (SHELF, 0))

    def is_roomy(self, points: NDArray[np.float64]) -> NDArray[np.bool_]:
        """For each point, whether any boat can lie there."""
        inside = points.clip(_RIM, self.size - _RIM)
        x, y = inside.astype(int).T
        roomy: NDArray[np.bool_] = (points == inside).all(axis=1) & (self.elevation[y, x] < _ROOMY)
        return roomy

    def around(self, point: ArrayLike, reach: float) -> tuple[Area, NDArray[np.float64]]:
        """The square of cells within `reach` of a point, and how far each one is from it."""
        x, y = np.asarray(point)
        left, bottom, right, top = np.clip(
            [x - reach, y - reach, x + reach + 1, y + reach + 1], 0, self.size
        ).astype(int)
        distance = np.hypot(np.arange(left, right) + 0.5 - x, np.c_[bottom:top] + 0.5 - y)
        return np.s_[bottom:top, left:right], distance

    def raise_land(self, point: ArrayLike, radius: float) -> Area:
        area, distance = self.around(point, radius - SEABED)
        self.elevation[area] = np.maximum(self.elevation[area], radius - distance)
        return area

    def sink_land(self, point: ArrayLike, radius: float) -> Area:
        area, distance = self.around(point, radius - SEABED)
        self.elevation[area] = np.minimum(self.elevation[area], 2 * (distance - radius) + SHELF)
        return area

    def _build_islands(self) -> list[NDArray[np.float64]]:
        """One island, atoll or skerry in each square of a loose lattice."""
        random, middles = self._random, []
        across = max(round(self.size / (48 * self._scale)), 2)
        pitch = (self.size - 2 * _COASTAL_LANE) / across
        for row, column in itertools.product(range(across), repeat=2):
            place = column + 0.5 + (row % 2 - 0.5) * 0.3, row + 0.5
            middle = _COASTAL_LANE + pitch * (place + random.uniform(-0.13, 0.13, 2))
            if (column % 4, row % 4) == (1, 1):
                self._add_ring(middle, pitch * 0.21, 2.6, roughness=0.8)
                self.lagoons.append(middle)
                continue
            radius = pitch * random.uniform(0.135, 0.19)
            self._add_ring(middle, 0, radius)
            for offset in random.uniform(-radius, radius, (3, 2)) * 0.85:
                self._add_ring(middle + offset, 0, radius * random.uniform(0.5, 0.8))
            middles.append(middle)
            if random.random() < 0.4:
                self._add_ring(middle + pitch / 2, 0, pitch * 0.05)
        inland = np.minimum(np.arange(self.size), np.arange(self.size)[::-1]) - _COASTAL_LANE
        np.minimum(self.elevation, np.minimum.outer(inland, inland), out=self.elevation)
        return middles

    def _add_ring(
        self, middle: ArrayLike, radius: float, half_width: float, roughness: float = 1
    ) -> None:
        area, distance = self.around(middle, radius + half_width - 2 * SEABED)
        inland = half_width - abs(distance + self._roughness[area] * roughness - radius)
        self.elevation[area] = np.maximum(self.elevation[area], inland)

    def _find_open_sea(self) -> NDArray[np.bool_]:
        sea = reachable(Grid(self.elevation < _ROOMY), (0, 0), self.size**2)
        open_sea: NDArray[np.bool_] = sea.costs < math.inf
        rim = np.r_[:_RIM, -_RIM:0]
        open_sea[rim, :] = open_sea[:, rim] = False
        return open_sea

    def _build_port(self, middle: NDArray[np.float64], name: str) -> Port:
        inwards = math.atan2(*(self.size / 2 - middle)[::-1]) + self._random.uniform(-1.6, 1.6)
        towards = middle + 9 * self._scale * np.array([math.cos(inwards), math.sin(inwards)])
        berth = self._near(towards, self._open_sea, 40 * self._scale)[0]
        shore = self._near(berth, self.elevation > 0.5, 40 * self._scale)[0]
        return Port(name, shore, berth, self._near(berth, self._open_sea, 10 * self._scale))

    def _near(
        self, point: NDArray[np.float64], cells: NDArray[np.bool_], reach: float
    ) -> NDArray[np.float64]:
        """The centres of those cells that are within reach, nearest first."""
        area, distance = self.around(point, reach)
        chosen = cells[area] & (distance < reach)
        centres: NDArray[np.float64] = np.add(cells_in(area, chosen), 0.5)
        return centres[distance[chosen].argsort(kind="stable")]


def cells_in(area: Area, chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The map's `(x, y)` of each cell that is chosen in an area."""
    return np.argwhere(chosen)[:, ::-1] + (area[1].start, area[0].start)


def _names() -> Iterator[str]:
    return itertools.cycle(
        f"{stem} {_ENDINGS[(lap + index) % len(_ENDINGS)]}"
        for lap in range(len(_ENDINGS))
        for index, stem in enumerate(_STEMS)
    )
