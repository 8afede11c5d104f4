"""The islands, the storm and the waves, kept in step with the grid that boats find paths on."""

import math

import numpy as np
from numpy.typing import ArrayLike

from demo_game.ocean.boats import COSTS, KINDS
from demo_game.ocean.islands import Area, Islands, Terrain, cells_in
from demo_game.ocean.waves import LONGEST_FRAME, Waves
from pathplugin import Grid

_MOST_WAVE_NODES = 448  # a side
_STORM_SPEED = 1.5
_STORM_STRIDE = 2.0  # cells between edits: each one replans the boats that it catches
_GUSTS, _GUST_STRENGTH = 60, 42


class Seascape:
    def __init__(self, size: int, random: np.random.Generator) -> None:
        self.islands = Islands(size, random)
        self.terrain = self.islands.terrain()
        self.grid = Grid.from_terrain(self.terrain, COSTS)
        self.storm_radius = 18 * math.sqrt(size / 192)
        self.storm = self._charted_storm = np.array([0.68, 0.56]) * size
        self.edits = 0
        """How many times the land has changed."""
        self._random, self._storm_course = random, np.array([-0.96, -0.28])
        nodes = min(2 * size, _MOST_WAVE_NODES)
        self.waves, self.nodes_per_cell = Waves(nodes, nodes), nodes / size
        self._cell_under_node = ((np.arange(nodes) + 0.5) / self.nodes_per_cell).astype(int)
        self._reshape(np.s_[0:size, 0:size])
        for kind in KINDS:
            self.grid.prepare(kind.profile)

    def update(self, dt: float) -> None:
        self._drift_storm(dt)
        gusts = self.storm + self._random.normal(0, self.storm_radius / 2.2, (_GUSTS, 2))
        strength = _GUST_STRENGTH * math.sqrt(min(dt, LONGEST_FRAME))  # as for any random walk
        self.waves.disturb(gusts * self.nodes_per_cell, self._random.normal(0, strength, _GUSTS), 0)
        self.waves.update(dt)

    def raise_land(self, point: ArrayLike, radius: float) -> None:
        self._reshape(self.islands.raise_land(point, radius))

    def sink_land(self, point: ArrayLike, radius: float) -> None:
        self._reshape(self.islands.sink_land(point, radius))

    def _reshape(self, area: Area) -> None:
        self.edits += 1
        self._chart(area)
        under = self._cell_under_node
        rows, columns = (slice(*under.searchsorted([span.start, span.stop])) for span in area)
        self.waves.water[rows, columns] = (
            self.islands.elevation[np.ix_(under[rows], under[columns])] < 0
        )

    def _drift_storm(self, dt: float) -> None:
        self.storm = self.storm + self._storm_course * _STORM_SPEED * dt
        inwards = self.islands.size / 2 - self.storm
        at_edge = abs(inwards) > self.islands.size / 2 - self.storm_radius
        self._storm_course[at_edge] = np.copysign(self._storm_course, inwards)[at_edge]
        if (moved := math.dist(self.storm, self._charted_storm)) >= _STORM_STRIDE:
            self._charted_storm = self.storm
            self._chart(self.islands.around(self.storm, self.storm_radius + moved)[0])

    def _chart(self, area: Area) -> None:
        """Tell the grid of the cells that have changed. The crowd sees to the rest."""
        terrain, (x, y) = self.islands.terrain(area), self._charted_storm - 0.5
        rows, columns = np.ogrid[area]
        stormy = np.hypot(columns - x, rows - y) < self.storm_radius
        terrain[stormy & (terrain == Terrain.DEEP)] = Terrain.STORM
        terrain[stormy & (terrain == Terrain.SHALLOWS)] = Terrain.SURF
        changed = terrain != self.terrain[area]
        if changed.any():
            self.terrain[area] = terrain
            self.grid.set_terrain(cells_in(area, changed), terrain[changed])
