"""The lab's controls."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from arcade import key
from arcade.types import LBWH, Rect
from numpy.typing import NDArray

from demo_game import theme
from demo_game.camera import MapCamera, Point
from demo_game.lab import drawing
from demo_game.lab.maps import (
    DANGER,
    DANGER_COST,
    EAST_WALL,
    LARGEST,
    SMALLEST,
    SOUTH_WALL,
    TILES,
    WALL,
    Map,
)
from demo_game.lab.model import ALGORITHMS, Lab, Playback
from demo_game.lab.presets import PRESETS
from demo_game.options import Options
from demo_game.scene import Scene
from demo_game.widgets import (
    Button,
    Custom,
    Heading,
    Panel,
    Slider,
    Widget,
    choices,
    draw_paragraph,
    title,
)
from pathplugin.arcade import Canvas

_EDITOR_WIDTH, _INSPECTOR_WIDTH, _STATUS_HEIGHT, _MARGIN = 190, 270, 40, 14
_THIN_WALL, _DANGER, _ERASER = "Thin wall", f"Danger, +{DANGER_COST}", "Erase those two"
_HEURISTICS = {name: name.title() for name in ("auto", "octile", "manhattan", "euclidean", "zero")}
_DIAGONALS = {
    name: name.replace("_", " ").capitalize()
    for name in ("never", "no_corners", "one_corner", "always")
}


class LabView(Scene):
    HELP: ClassVar = {
        "Drag": "paint, or move S and G",
        "Wheel": "zoom in for g, h and f",
        "Right-drag": "pan",
        "N": "step",
        "Space": "play",
        "Enter": "finish",
        "R": "restart",
        "M": "mesh",
        "T": "traffic",
        "Tab": "ocean",
    }

    def __init__(self, canvas: Canvas, options: Options) -> None:
        super().__init__(canvas)
        self.lab = lab = Lab()
        self.file = options.map
        self.tile = WALL
        self.note: tuple[str, theme.Colour] = f"The file is {self.file}", theme.MUTED
        self.camera = MapCamera((1, 1), closest_zoom=110)
        self.panels = [self._editor(), self._inspector()]
        self.shortcuts = playback_keys(lab)
        self._stage = LBWH(0, 0, 1, 1)
        self._fitted_to: object = None
        self._held_end: str | None = None
        self._has_drawn = False
        self._last_point: Point = np.zeros(2)

    def arrange(self, rect: Rect) -> None:
        editor, inspector = self.panels
        editor.place(rect.resize(width=_EDITOR_WIDTH).align_left(rect.left))
        inspector.place(rect.resize(width=_INSPECTOR_WIDTH).align_right(rect.right))
        left, right = editor.rect.right + _MARGIN, inspector.rect.left - _MARGIN
        self._stage = LBWH(left, rect.bottom + _MARGIN, right - left, rect.height - _MARGIN)
        self._fit()

    def on_update(self, delta_time: float) -> None:
        super().on_update(delta_time)
        self.lab.update(delta_time)

    def draw_map(self) -> None:
        self._fit()
        aimed_at = self.camera.rect
        for run, pane in zip(self.lab.runs, self._panes(), strict=True):
            self.camera.rect = pane
            self.canvas.look_through(self.camera)
            drawing.draw_run(self.canvas, self.lab, run)
            self.canvas.draw(clip=pane)
            drawing.draw_status(self.canvas, LBWH(pane.left, pane.top, pane.width, 34), run)
            self.canvas.draw()
        self.camera.rect = aimed_at

    def aim_camera(self) -> bool:
        self._fit()
        for pane in self._panes():
            if pane.point_in_rect(self.mouse):
                self.camera.rect = pane
        return super().aim_camera()

    def press_map(self, point: Point) -> None:
        ends = {self.lab.map.start: "start", self.lab.map.goal: "goal"}
        self._held_end, self._last_point = ends.get(self.lab.grid.to_cell(point)), point
        self._has_drawn = False
        self.drag_map(point)

    def drag_map(self, point: Point) -> None:
        start, self._last_point = self._last_point, point
        stroke = np.linspace(start, point, 2 + int(8 * math.dist(start, point)))  # with no gaps
        cells = self.lab.grid.to_cell(stroke)
        cells = cells[((cells >= 0) & (cells < self.camera.extent)).all(axis=1)]
        if self._held_end:
            if len(cells):
                self.lab.move(self._held_end, tuple(cells[-1].tolist()))
        elif self.tile == _THIN_WALL:
            self._draw_along_edges(stroke)
        elif self.tile == _ERASER:
            edges, sides = self._edges_near(stroke)
            self.lab.mark(np.vstack([cells, edges]), [*[DANGER] * len(cells), *sides], erases=True)
        elif self.tile == _DANGER:
            self.lab.mark(cells, DANGER)
        elif len(cells):
            self.lab.paint(cells, self.tile)

    def release_map(self, point: Point) -> None:
        if self.tile == _THIN_WALL and not (self._held_end or self._has_drawn):
            self.lab.mark(*self._edges_near(point[None]))

    def save(self) -> None:
        try:
            self.lab.map.save(self.file)
            self.note = f"Saved {self.file}", theme.GOOD
        except OSError as error:
            self.note = f"Could not save {self.file}: {error.strerror}", theme.ALARM

    def load(self) -> None:
        try:
            self.lab.open(Map.load(self.file))
            self.note = f"Loaded {self.file}", theme.GOOD
        except OSError as error:
            self.note = f"Could not load {self.file}: {error.strerror}", theme.ALARM
        except ValueError as error:
            self.note = str(error), theme.ALARM

    def _draw_along_edges(self, stroke: NDArray[np.float64]) -> None:
        """Join the corners that are nearest to its points, across and then up or down."""
        corners = stroke.round()
        bends = np.column_stack([corners[1:, 0], corners[:-1, 1]])
        middles = np.vstack([corners[:-1] + bends, bends + corners[1:]]) / 2
        middles = middles[(middles % 1).any(axis=1)]
        if len(middles):
            self._has_drawn = True
            self.lab.mark(*self._edges_near(middles))

    def _edges_near(
        self, points: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each point, the cell and the mark that stand for the nearest edge."""
        is_upright = np.less(*abs(points - points.round()).T)
        cells = self.lab.grid.to_cell(points + np.where(is_upright[:, None], (-0.5, 0), (0, 0.5)))
        return cells, np.where(is_upright, EAST_WALL, SOUTH_WALL)

    def _panes(self) -> list[Rect]:
        stage, count = self._stage, len(self.lab.runs)
        pitch = stage.height // count
        return [
            LBWH(stage.left, stage.top - pitch * (row + 1), stage.width, pitch - _STATUS_HEIGHT)
            for row in range(count)
        ]

    def _fit(self) -> None:
        """Show the whole map again whenever its size or its pane's has changed."""
        extent, pane = (self.lab.grid.width, self.lab.grid.height), self._panes()[0]
        if self._fitted_to != (extent, pane):
            self._fitted_to = extent, pane
            self.camera.extent, self.camera.rect = np.array(extent, float), pane
            self.camera.look_at(self.camera.extent / 2, 0)

    def _editor(self) -> Panel:
        lab = self.lab

        def tool(name: str) -> Button:
            return Button(name, partial(setattr, self, "tile", name), lambda: self.tile == name)

        def side(label: str) -> Slider:
            def resize(cells: int) -> None:
                sides = {"Width": lab.grid.width, "Height": lab.grid.height} | {label: cells}
                lab.resize(*sides.values())

            return Slider(
                label, SMALLEST, LARGEST, lambda: getattr(lab.grid, label.lower()), resize
            )

        return Panel(
            title("lab"),
            Heading("Presets"),
            *(Button(name, partial(lab.open_preset, name)) for name in PRESETS),
            Heading("Paint"),
            *brushes(self),
            [tool(_THIN_WALL), tool(_DANGER)],
            tool(_ERASER),
            side("Width"),
            side("Height"),
            [Button("Save", self.save), Button("Load", self.load)],
            Custom(lambda canvas, rect: draw_paragraph(canvas, rect, *self.note)),
        )

    def _inspector(self) -> Panel:
        lab = self.lab

        def setting(name: str, labels: dict[str, str], shown: str = "") -> list[Widget]:
            return choices(
                labels,
                lambda: getattr(lab.settings, shown or name),
                lambda value: lab.choose(**{name: value}),
            )

        def switch(label: str, name: str) -> Button:
            is_on = partial(getattr, lab, name)
            return Button(label, lambda: setattr(lab, name, not is_on()), is_on)

        algorithms = setting("algorithm", ALGORITHMS)
        heuristics = setting("heuristic", _HEURISTICS, shown="heuristic_in_use")
        diagonals = setting("diagonal", _DIAGONALS)
        accelerate = Button("Accelerate", lab.toggle_acceleration, lambda: lab.settings.accelerate)
        beside = Button("Beside flood fill", lab.toggle_flood_fill, lambda: lab.beside_flood_fill)
        return Panel(
            Heading("Algorithm", height=16),
            *(algorithms[:3], algorithms[3:], [accelerate, beside]),
            Heading("Heuristic"),
            *(heuristics[:3], heuristics[3:]),
            Heading("Diagonal steps"),
            *(diagonals[:2], diagonals[2:]),
            Heading("Show"),
            [switch("Sight line", "shows_sight"), switch("Flee field", "shows_flight")],
            *playback_controls(lab),
        )


def brushes(view: Any) -> list[Widget]:
    """A button for each kind of tile, which makes that the view's `tile`."""

    def brush(letter: str) -> Button:
        name, cost, colour = TILES[letter]
        label = name if cost == math.inf else f"{name}, cost {cost}"
        pick = partial(setattr, view, "tile", letter)
        return Button(label, pick, lambda: view.tile == letter, swatch=colour)

    return [*map(brush, TILES)]


def playback_keys(lab: Playback) -> dict[int, Callable[[], object]]:
    return {key.N: lab.step, key.SPACE: lab.toggle_play, key.ENTER: lab.finish, key.R: lab.restart}


def playback_controls(lab: Playback) -> list[Widget | list[Widget]]:
    return [
        Heading("Run"),
        [
            Button("Step", lab.step),
            Button("Play", lab.toggle_play, lambda: lab.playing and not lab.finished),
            Button("Finish", lab.finish),
            Button("Restart", lab.restart),
        ],
        Slider("Nodes a second", 1, 100_000, lambda: lab.rate, partial(setattr, lab, "rate")),
        Heading("Open list, lowest f first"),
        Custom(lambda canvas, rect: drawing.draw_open_list(canvas, rect, lab.runs[0])),
        Custom(drawing.draw_legend, height=16),
    ]
