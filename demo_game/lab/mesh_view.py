"""The lab's mesh scene: its controls, and how it looks."""

import functools
import math
from typing import Any, ClassVar

import numpy as np
import shapely
from arcade import key
from arcade.types import LBWH, Rect
from shapely import affinity

from demo_game import theme
from demo_game.camera import MapCamera, Point
from demo_game.lab import drawing
from demo_game.lab.mesh_model import PRESETS, SIZE, MeshLab, Shape
from demo_game.lab.model import ALGORITHMS
from demo_game.lab.view import playback_controls, playback_keys
from demo_game.options import Options
from demo_game.scene import Scene
from demo_game.widgets import Button, Heading, Panel, Slider, choices, title
from pathplugin.arcade import Canvas, draw_mesh, draw_search

_PANEL_WIDTH, _STATUS_HEIGHT, _MARGIN = 270, 40, 14
_GRIP, _STROKE = 12, 22  # pixels: within which the mouse holds a point, and between freehand ones
_HATCHING, _TURN = 9, 15  # world units, and degrees
_WALL = (214, 170, 120)


class MeshView(Scene):
    HELP: ClassVar = {
        "Click or drag": "draw a polygon",
        "Drag": "move one, or S and G",
        "Q, E": "turn it",
        "Delete": "remove it",
        "N": "step",
        "Space": "play",
        "Enter": "finish",
        "M": "grid",
    }

    def __init__(self, canvas: Canvas, options: Options) -> None:
        super().__init__(canvas)
        self.lab = MeshLab()
        self.draft: list[Point] = []
        self.camera = MapCamera(SIZE, closest_zoom=8)
        self.panels = [self._controls()]
        self.shortcuts = playback_keys(self.lab) | {
            key.Q: lambda: self._change(lambda shape: affinity.rotate(shape, _TURN, "centroid")),
            key.E: lambda: self._change(lambda shape: affinity.rotate(shape, -_TURN, "centroid")),
            key.DELETE: lambda: self._change(lambda shape: None),
            key.BACKSPACE: lambda: self._change(lambda shape: None),
            key.ESCAPE: self.draft.clear,
        }
        self._held: str | int | None = None  # an end's name, or an obstacle's handle
        self._last_point: Point = np.zeros(2)
        self._is_freehand = False

    def arrange(self, rect: Rect) -> None:
        self.panels[0].place(rect.resize(width=_PANEL_WIDTH).align_right(rect.right))
        width, height = rect.width - _PANEL_WIDTH, rect.height - _STATUS_HEIGHT
        self.camera.rect = LBWH(
            _MARGIN, rect.bottom + _MARGIN, width - 2 * _MARGIN, height - _MARGIN
        )
        self.camera.look_at(self.camera.extent / 2, 0)

    def on_update(self, delta_time: float) -> None:
        super().on_update(delta_time)
        self.lab.update(delta_time)

    def draw_map(self) -> None:
        canvas, lab, pane, run = self.canvas, self.lab, self.camera.rect, self.lab.runs[0]
        canvas.look_through(self.camera)
        canvas.boxes(canvas.project((0, 0)), canvas.project(SIZE), theme.PANEL)
        draw_mesh(canvas, lab.mesh)
        for shape in lab.mesh.obstacles.values():
            for lines, colour, width in zip(
                _lines_of(shape), ((*_WALL, 90), _WALL), (1, 2), strict=True
            ):
                canvas.lines(canvas.project(lines[0]), canvas.project(lines[1]), colour, width)
        draw_search(canvas, lab.mesh, run.snapshot, run.result.waypoints)
        if self.draft:
            points = np.vstack([canvas.project(self.draft), self.mouse])
            canvas.lines(points[:-1], points[1:], theme.ACCENT, 2)
            canvas.discs(points[0], _GRIP / 2, theme.ACCENT)
        for (letter, point), colour in zip(lab.ends.items(), (theme.GOOD, theme.GOLD), strict=True):
            canvas.discs(canvas.project(point), lab.radius * canvas.zoom, (*colour, 70))
            drawing.draw_badge(canvas, letter, canvas.project(point), colour)
        canvas.draw(clip=pane)
        drawing.draw_status(canvas, LBWH(pane.left, pane.top, pane.width, 34), run)

    def press_map(self, point: Point) -> None:
        reach, self._last_point, self._is_freehand = _GRIP / self.camera.zoom, point, False
        ends = [name for name, end in self.lab.ends.items() if math.dist(end, point) < reach]
        self._held = None if self.draft else ends[0] if ends else self._under(point)
        if self.draft and math.dist(self.draft[0], point) < reach:
            self._close_draft()
        elif self._held is None:
            self.draft.append(point)

    def drag_map(self, point: Point) -> None:
        shift, self._last_point = point - self._last_point, point
        if isinstance(self._held, str):
            self.lab.move_end(self._held, point)
        elif self._held is not None and self._held in self.lab.mesh.obstacles:
            moved = affinity.translate(self.lab.mesh.obstacles[self._held], *shift)
            self._held = self.lab.replace(self._held, moved)
        elif self.draft and math.dist(self.draft[-1], point) * self.camera.zoom > _STROKE:
            self.draft.append(point)
            self._is_freehand = True

    def release_map(self, point: Point) -> None:
        self._held = None
        if self._is_freehand:
            self._close_draft()

    def _close_draft(self) -> None:
        """Two points make a thin wall."""
        if len(self.draft) > 1:
            self.lab.replace(None, self.draft)
        self.draft.clear()

    def _under(self, point: Point) -> int | None:
        return self.lab.obstacle_at(point, _GRIP / 3 / self.camera.zoom)

    def _change(self, change: Any) -> None:
        """The obstacle under the mouse."""
        if (handle := self._under(self.camera.unproject(self.mouse))) is not None:
            changed = self.lab.replace(handle, change(self.lab.mesh.obstacles[handle]))
            self._held = changed if self._held == handle else self._held

    def _controls(self) -> Panel:
        lab = self.lab
        algorithms = {name: ALGORITHMS[name] for name in ("astar", "dijkstra", "greedy")}
        return Panel(
            title("mesh"),
            [Button(name, functools.partial(lab.open_preset, name)) for name in PRESETS],
            Slider("Radius", 0, 60, lambda: lab.radius, lab.set_radius),
            Heading("Algorithm"),
            choices(algorithms, lambda: lab.settings.algorithm, lambda a: lab.choose(algorithm=a)),
            Button("Accelerate", lab.toggle_acceleration, lambda: lab.settings.accelerate),
            *playback_controls(lab),
        )


@functools.lru_cache(maxsize=1024)
def _lines_of(shape: Shape) -> list[Any]:
    """The starts and ends of its hatching, and of its outline."""
    left, bottom, right, top = shape.bounds
    xs = np.arange(left - (top - bottom), right, _HATCHING)
    slants = shapely.MultiLineString([[(x, bottom), (x + top - bottom, top)] for x in xs])
    outlines = [part.boundary if part.area else part for part in shapely.get_parts(shape)]
    found = []
    for lines in (shapely.intersection(shape, slants), outlines):
        points, owners = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
        found.append(np.stack([points[:-1], points[1:]])[:, owners[:-1] == owners[1:]])
    return found
