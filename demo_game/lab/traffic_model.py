"""The lab's traffic scene without its window: a map, and agents that take turns on it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from demo_game.lab.maps import ROAD, TILES, WALL
from pathplugin import Grid, Traffic, find_path

Tiles = NDArray[np.str_]
Cells = NDArray[np.int32]
WIDTH, HEIGHT = 49, 31
_MOST_TURNS_A_FRAME = 4


def _doors() -> Tiles:
    tiles = np.full((HEIGHT, WIDTH), ROAD)
    tiles[:, 22:27] = WALL
    tiles[[4, 14, 16, 26], 22:27] = ROAD
    return tiles


def _warehouse() -> Tiles:
    y, x = np.indices((HEIGHT, WIDTH))
    return np.where((y % 3 > 0) & (x % 8 > 0) & (x > 8) & (x < 40), WALL, ROAD)


def _dungeon() -> Tiles:
    y, x = np.indices((HEIGHT, WIDTH))
    is_wall = (x % 10 == 9) & (y % 8 != 3) | (y % 8 == 7) & (x % 10 != 4)
    return np.where(is_wall, WALL, np.where((x // 10 + y // 8) % 4 == 1, "f", ROAD))


class Preset(NamedTuple):
    draw: Callable[[], Tiles]
    agents: int
    errand: str


ERRANDS = {"cross": "Cross over", "roam": "Roam", "chase": "Chase"}
PRESETS = {
    "Doors": Preset(_doors, 160, "cross"),
    "Warehouse": Preset(_warehouse, 150, "roam"),
    "Dungeon": Preset(_dungeon, 80, "chase"),
}


class TrafficLab:
    def __init__(self) -> None:
        self.rate, self.playing = 8, True
        self.diagonal: Any = "never"
        self.open_preset("Doors")

    @property
    def places(self) -> NDArray[np.float64]:
        """Where the agents are seen, on their way from their last cells."""
        before, after = (self.grid.to_world(cells) for cells in (self._before, self.positions))
        places: NDArray[np.float64] = before + (after - before) * min(self._phase, 1)
        return places

    @property
    def at_home(self) -> NDArray[np.bool_]:
        is_home: NDArray[np.bool_] = (self.positions == self.goals).all(axis=1)
        return is_home

    def open_preset(self, name: str) -> None:
        draw, self.count, self.errand = PRESETS[name]
        self.tiles = draw()
        self.restart()

    def choose(self, name: str, value: object) -> None:
        setattr(self, name, value)
        self.restart()

    def restart(self) -> None:
        costs = np.vectorize(lambda letter: float(TILES[letter].cost))(self.tiles)
        self.grid = Grid(costs, diagonal=self.diagonal, flip_y=True)
        self._traffic, self._random = Traffic(self.grid), np.random.default_rng(0)
        cells = self._random.permutation(self._open_cells())
        if self.errand == "cross":
            cells = cells[np.argsort(abs(cells[:, 0] - WIDTH // 2) < 10, kind="stable")]
        self.player: tuple[int, int] | None = None
        if self.errand == "chase" and len(cells):
            self.player, cells = tuple(cells[0].tolist()), cells[1:]
        self._before = self.positions = cells[: self.count]
        self.goals = self.positions * (-1, 1) + (WIDTH - 1, 0)
        self.turn, self.arrivals, self._phase = 0, 0, 1.0
        self._set_goals(np.ones(len(self.goals), bool))

    def toggle_play(self) -> None:
        self.playing = not self.playing

    def update(self, dt: float) -> None:
        self._phase = min(self._phase + dt * self.rate, _MOST_TURNS_A_FRAME if self.playing else 1)
        while self.playing and self._phase >= 1:
            self._take_turn()
            self._phase -= 1

    def step(self) -> None:
        self._take_turn()
        self.playing, self._phase = False, 0.0

    def paint(self, cells: Cells, letter: str) -> None:
        self.tiles[cells[:, 1], cells[:, 0]] = letter
        self.grid.set_cost(cells, TILES[letter].cost)

    def lead_player(self, cell: tuple[int, int]) -> None:
        """Move the player as near to a cell as the walls allow."""
        x, y = find_path(self.grid, self.player, cell).nodes[-1].tolist()
        self.goals[:] = self.player = x, y

    def _take_turn(self) -> None:
        was_home, self._before = self.at_home, self.positions
        fixed = [self.player] if self.player else []
        self.positions = self._traffic.step(self.positions, self.goals, fixed=fixed)
        self.turn += 1
        self.arrivals += int((self.at_home & ~was_home).sum())
        self._set_goals(self.at_home)

    def _set_goals(self, are_idle: NDArray[np.bool_]) -> None:
        if self.player:
            self.goals[:] = self.player
        elif self.errand == "roam" and len(cells := self._open_cells()):
            self.goals[are_idle] = self._random.choice(cells, are_idle.sum())

    def _open_cells(self) -> Cells:
        return np.argwhere(self.tiles != WALL)[:, ::-1].astype(np.int32)
