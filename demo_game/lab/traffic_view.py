"""The lab's traffic scene: its controls, and how it looks."""

import math
from functools import partial
from typing import ClassVar

import numpy as np
from arcade import key
from arcade.types import LBWH, Rect

from demo_game import theme
from demo_game.camera import MapCamera, Point
from demo_game.lab import drawing
from demo_game.lab.maps import WALL
from demo_game.lab.traffic_model import ERRANDS, HEIGHT, PRESETS, WIDTH, TrafficLab
from demo_game.lab.view import brushes
from demo_game.options import Options
from demo_game.scene import Scene
from demo_game.widgets import Button, Heading, Panel, Slider, choices, title
from pathplugin.arcade import Canvas

_PANEL_WIDTH, _STATUS_HEIGHT, _MARGIN = 270, 40, 14
_EASTWARD, _WESTWARD = theme.ACCENT, (255, 160, 96)
_DIAGONALS = {"never": "Four ways", "no_corners": "Eight ways"}


class TrafficView(Scene):
    HELP: ClassVar = {
        "Drag": "paint, or move P",
        "Point": "see an agent's goal",
        "Wheel": "zoom",
        "N": "one turn",
        "Space": "play",
        "R": "restart",
        "T": "grid",
    }

    def __init__(self, canvas: Canvas, options: Options) -> None:
        super().__init__(canvas)
        self.lab = lab = TrafficLab()
        self.tile = WALL
        self.camera = MapCamera((WIDTH, HEIGHT), closest_zoom=80)
        self.panels = [self._controls()]
        self.shortcuts = {key.N: lab.step, key.SPACE: lab.toggle_play, key.R: lab.restart}
        self._holds_player = False
        self._last_point: Point = np.zeros(2)

    def arrange(self, rect: Rect) -> None:
        self.panels[0].place(rect.resize(width=_PANEL_WIDTH).align_right(rect.right))
        width, height = rect.width - _PANEL_WIDTH - 2 * _MARGIN, rect.height - _STATUS_HEIGHT
        self.camera.rect = LBWH(_MARGIN, rect.bottom + _MARGIN, width, height - _MARGIN)
        self.camera.look_at(self.camera.extent / 2, 0)

    def on_update(self, delta_time: float) -> None:
        super().on_update(delta_time)
        self.lab.update(delta_time)

    def draw_map(self) -> None:
        canvas, lab, pane = self.canvas, self.lab, self.camera.rect
        canvas.look_through(self.camera)
        drawing.draw_tiles(canvas, lab.grid, lab.tiles)
        places, goals = canvas.project(lab.places), canvas.project(lab.grid.to_world(lab.goals))
        radius, is_home = 0.36 * canvas.zoom, lab.at_home
        colours = np.where(goals[:, :1] > places[:, :1], _EASTWARD, _WESTWARD)
        colours[is_home] = theme.TEXT
        if lab.player:
            colours[:] = theme.ALARM
        canvas.discs(goals[~is_home], radius / 3, colours[~is_home])
        canvas.discs(places, radius + 1.5, theme.BACKDROP)
        canvas.discs(places, radius, colours)
        pointed = np.hypot(*(places - self.mouse).T) < canvas.zoom / 2
        canvas.lines(places[pointed], goals[pointed], theme.GOLD, 2)
        canvas.discs(goals[pointed], radius, theme.GOLD, stroke=2)
        if lab.player:
            centre = canvas.project(lab.grid.to_world(lab.player))
            drawing.draw_badge(canvas, "P", centre, theme.GOLD)
        canvas.draw(clip=pane)
        figures = {"cross": f"{is_home.sum()} at home", "roam": f"{lab.arrivals:,} trips made"}
        y = pane.top + 17
        canvas.text(f"Turn {lab.turn:,}", (pane.left, y), theme.TEXT, 15, bold=True)
        status = f"{len(places)} agents    {figures.get(lab.errand, 'drag P to lead them')}"
        canvas.text(status, (pane.right, y), theme.MUTED, align=1)

    def press_map(self, point: Point) -> None:
        self._holds_player, self._last_point = (
            self.lab.grid.to_cell(point) == self.lab.player,
            point,
        )
        self.drag_map(point)

    def drag_map(self, point: Point) -> None:
        start, self._last_point = self._last_point, point
        cells = self.lab.grid.to_cell(
            np.linspace(start, point, 2 + int(3 * math.dist(start, point)))
        )
        cells = cells[((cells >= 0) & (cells < self.camera.extent)).all(axis=1)]
        if len(cells) and self._holds_player and self.lab.player:
            self.lab.lead_player(tuple(cells[-1].tolist()))
        elif len(cells):
            self.lab.paint(cells, self.tile)

    def _controls(self) -> Panel:
        lab = self.lab
        return Panel(
            title("traffic"),
            [Button(name, partial(lab.open_preset, name)) for name in PRESETS],
            Heading("Agents"),
            choices(ERRANDS, lambda: lab.errand, partial(lab.choose, "errand")),
            choices(_DIAGONALS, lambda: lab.diagonal, partial(lab.choose, "diagonal")),
            Slider("How many", 1, 1000, lambda: lab.count, partial(lab.choose, "count")),
            Heading("Paint"),
            *brushes(self),
            Heading("Run"),
            [
                Button("Step", lab.step),
                Button("Play", lab.toggle_play, lambda: lab.playing),
                Button("Restart", lab.restart),
            ],
            Slider("Turns a second", 1, 120, lambda: lab.rate, partial(setattr, lab, "rate")),
        )
