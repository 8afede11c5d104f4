"""The lab without its window: a map, the options, and the searches that run on them."""

import functools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from demo_game.lab.maps import (
    DANGER,
    DANGER_COST,
    EAST_WALL,
    LARGEST,
    ROAD,
    SOUTH_WALL,
    TILES,
    WALL,
    Cell,
    Map,
)
from demo_game.lab.presets import PRESETS
from pathplugin import (
    DistanceField,
    ExtraCosts,
    Grid,
    PathStatus,
    Search,
    Snapshot,
    World,
    distance_field,
    find_path,
)

ALGORITHMS = {
    "astar": "A*",
    "dijkstra": "Dijkstra",
    "greedy": "Greedy",
    "bfs": "Flood fill",
    "dfs": "Depth first",
}
_HEURISTICS_REFUSED = {"astar": (), "greedy": ("zero",)}


@dataclass(frozen=True)
class Settings:
    algorithm: str = "astar"
    heuristic: str = "auto"
    diagonal: str = "no_corners"
    accelerate: bool = False

    @property
    def heuristic_in_use(self) -> str:
        """The choice is kept while an algorithm that cannot use it is on."""
        if self.algorithm not in _HEURISTICS_REFUSED:
            return "zero"
        return "auto" if self.heuristic in _HEURISTICS_REFUSED[self.algorithm] else self.heuristic

    def search_options(self) -> dict[str, Any]:
        heuristic = None if self.heuristic_in_use == "auto" else self.heuristic_in_use
        return {"algorithm": self.algorithm, "heuristic": heuristic, "accelerate": self.accelerate}


class Run:
    """One search, and what it looks like now."""

    def __init__(
        self, world: World, start: Any, goal: Any, settings: Settings, **options: Any
    ) -> None:
        self.name = ALGORITHMS[settings.algorithm]
        self._search = Search(world, start, goal, **settings.search_options(), **options)
        self.result = self._search.result

    @functools.cached_property
    def snapshot(self) -> Snapshot:
        return self._search.snapshot()

    @property
    def finished(self) -> bool:
        return self.result.status != PathStatus.IN_PROGRESS

    @property
    def status(self) -> str:
        reason = f": {self.result.reason}" if self.result.reason else ""
        return f"{self.result.status}{reason}".replace("_", " ")

    def expand(self, nodes: float) -> None:
        """Expand that many more nodes. A jump is several units of work, so this counts them."""
        if self.finished:
            return
        target = self.result.expanded + nodes
        while not self.finished and (left := target - self.result.expanded) > 0:
            self._search.step(None if left == math.inf else int(left))
            self.result = self._search.result
        vars(self).pop("snapshot", None)


class Playback(ABC):
    """Any change to the world or the settings starts the searches again."""

    def __init__(self) -> None:
        self.settings = Settings()
        self.rate = 12
        """Nodes a second, while playing."""
        self.playing = True
        self.runs: list[Run] = []
        self._owed = 0.0

    @abstractmethod
    def restart(self) -> None:
        """Make new `runs`."""

    @property
    def finished(self) -> bool:
        return all(run.finished for run in self.runs)

    def choose(self, **settings: Any) -> None:
        self.settings = replace(self.settings, **settings)
        self.refresh()

    def toggle_acceleration(self) -> None:
        self.choose(accelerate=not self.settings.accelerate)

    def step(self) -> None:
        self.playing = False
        self._expand(1)

    def finish(self) -> None:
        self._expand(math.inf)

    def toggle_play(self) -> None:
        self.playing = self.finished or not self.playing
        if self.finished:
            self.restart()

    def update(self, dt: float) -> None:
        if self.playing:
            nodes, self._owed = divmod(self._owed + self.rate * dt, 1)
            if nodes:
                self._expand(nodes)

    def _expand(self, nodes: float) -> None:
        for run in self.runs:
            run.expand(nodes)

    def refresh(self) -> None:
        """Start again. A finished search stays finished, so its path follows the edits."""
        finished = self.finished
        self.restart()
        if finished:
            self.finish()


class Lab(Playback):
    def __init__(self) -> None:
        super().__init__()
        self.shows_sight = self.shows_flight = False
        self.open_preset(next(iter(PRESETS)))

    def open_preset(self, name: str) -> None:
        preset = PRESETS[name]
        self.beside_flood_fill = preset.beside_flood_fill
        if preset.beside_flood_fill:
            self.settings = replace(self.settings, algorithm="astar")
        self.open(Map.from_text(preset.text), preset.gates)
        self.playing = True

    def open(self, new: Map, gates: dict[str, Cell] | None = None) -> None:
        # The map is a corner of a larger sheet, so shrinking and growing it again loses nothing.
        self._sheet = np.full((LARGEST, LARGEST), ROAD)
        height, width = new.tiles.shape
        self._sheet[:height, :width] = new.tiles
        self._marks = np.zeros((LARGEST, LARGEST), np.uint8)
        self._marks[:height, :width] = new.marks
        self.map = self._corner(width, height, new.start, new.goal)
        self.gates = gates or {}
        self.restart()

    def resize(self, width: int, height: int) -> None:
        def inside(cell: Cell) -> Cell:
            return min(cell[0], width - 1), min(cell[1], height - 1)

        self.map = self._corner(width, height, inside(self.map.start), inside(self.map.goal))
        self.gates = {}
        self.refresh()

    def paint(self, cells: NDArray[np.int64], tile: str) -> None:
        self.map.tiles[cells[:, 1], cells[:, 0]] = tile
        self.refresh()

    def mark(self, cells: NDArray[np.int64], marks: ArrayLike, *, erases: bool = False) -> None:
        """Give cells a mark, or one each; or take those away. Cells outside the map are skipped."""
        is_inside = ((cells >= 0) & (cells < self.map.marks.shape[::-1])).all(axis=1)
        bits, where = (
            np.full(len(cells), marks, np.uint8)[is_inside],
            tuple(cells[is_inside].T[::-1]),
        )
        if erases:
            np.bitwise_and.at(self.map.marks, where, ~bits)
        else:
            np.bitwise_or.at(self.map.marks, where, bits)
        self.refresh()

    @functools.cached_property
    def flight(self) -> DistanceField:
        """Away from the goal."""
        return distance_field(self.grid, self.map.goal, extra_costs=self._danger).flee()

    def move(self, end: str, cell: Cell) -> None:
        """Put the `"start"` or the `"goal"` on a cell."""
        setattr(self.map, end, cell)
        self.refresh()

    def toggle_flood_fill(self) -> None:
        self.beside_flood_fill = not self.beside_flood_fill
        self.refresh()

    def restart(self) -> None:
        self.grid, danger = self._grid(self.map.tiles), self.map.marks & DANGER > 0
        self._danger = ExtraCosts(DANGER_COST * danger) if danger.any() else None
        vars(self).pop("flight", None)
        if self.settings.accelerate:
            self.grid.prepare()
        flood_fill = [replace(self.settings, algorithm="bfs")] * self.beside_flood_fill
        self.runs = [
            Run(self.grid, self.map.start, self.map.goal, settings, extra_costs=self._danger)
            for settings in (self.settings, *flood_fill)
        ]
        self.tunnel_costs = {name: self._cost_through(name) for name in self.gates}

    def _corner(self, width: int, height: int, start: Cell, goal: Cell) -> Map:
        return Map(self._sheet[:height, :width], start, goal, self._marks[:height, :width])

    def _grid(self, tiles: NDArray[np.str_]) -> Grid:
        costs = {letter: tile.cost for letter, tile in TILES.items()}
        grid = Grid.from_terrain(tiles, costs, diagonal=self.settings.diagonal, flip_y=True)
        for mark, step in ((EAST_WALL, (1, 0)), (SOUTH_WALL, (0, 1))):
            cells = self.map.cells_with(mark)
            cells = cells[(cells + step < tiles.shape[::-1]).all(axis=1)]
            if len(cells):
                grid.close_edge(cells, cells + step)
        return grid

    def _cost_through(self, tunnel: str) -> float:
        """The cheapest trip with the other tunnels walled up."""
        tiles = self.map.tiles.copy()
        for name, (x, y) in self.gates.items():
            if name != tunnel:
                tiles[y, x] = WALL
        path = find_path(self._grid(tiles), self.map.start, self.map.goal, extra_costs=self._danger)
        return path.cost if path.status == PathStatus.COMPLETE else math.inf
