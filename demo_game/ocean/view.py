"""The ocean's window side: the plugin, the controls, and the order of drawing."""

import math
from functools import partial
from typing import ClassVar

import numpy as np
from arcade import key
from arcade.types import Rect

from demo_game import theme
from demo_game.camera import MapCamera, Point
from demo_game.ocean import hud
from demo_game.ocean.game import Game
from demo_game.ocean.renderer import Renderer
from demo_game.ocean.seascape import Seascape
from demo_game.ocean.tuning import Tuning
from demo_game.options import Options
from demo_game.scene import Scene
from demo_game.widgets import Button, Custom, Heading, Panel, Slider, choices, draw_paragraph, title
from pathplugin import PathScheduler, SchedulerConfig
from pathplugin.arcade import ArcadePlugin, Canvas, TickGraphs, draw_routes, draw_waiting

_PANEL_WIDTH, _FIRST_ZOOM = 290, 8
_BRUSH_PIXELS, _CLICK_PIXELS = 28, 6
_POLICIES = {"balanced": "Balanced", "round_robin": "Round robin", "fifo": "FIFO"}
_WORKERS = {"0": "No threads", "1": "1 worker", "2": "2 workers"}
_TOOLS = {"sail": "Sail", "raise": "Raise land", "sink": "Sink land"}
_HINTS = "Ringed boats wait for a path. Try No budget with Textbook A* for the worst spike."
_FLAGSHIP = 0  # its place among the boats


class OceanView(Scene):
    HELP: ClassVar = {
        "Click": "sail the red flagship",
        "Drag": "select a fleet",
        "Esc": "back to the flagship",
        "1 2 3": "sail, raise, sink",
        "Right-drag": "pan",
        "Wheel": "zoom",
        "Space": "pause",
        "N": "new voyage",
        "R": "reroute",
        "B": "no budget",
        "P": "paths",
        "Tab": "lab",
    }

    def __init__(self, canvas: Canvas, options: Options) -> None:
        super().__init__(canvas)
        random = np.random.default_rng(options.seed)
        sea = Seascape(options.size, random)
        scheduler = PathScheduler(sea.grid, SchedulerConfig.load(options.config_file))
        self.plugin = ArcadePlugin(self.window, scheduler)
        self.config_file = self.plugin.watch_config(options.config_file)
        self.game = Game(sea, self.plugin, self.plugin.crowd, options.boats, random)

        self.tuning, self.graphs = Tuning(scheduler), TickGraphs(scheduler)
        self.renderer = Renderer(self.window, self.game)
        self.camera = MapCamera((options.size, options.size), closest_zoom=40)
        self.camera.centre, self.camera.zoom = (
            np.array(self.game.flagship.unit.position),
            _FIRST_ZOOM,
        )
        self.tool, self.paused, self.shows_routes = "sail", False, True
        self.fleet = [_FLAGSHIP]
        """The boats that a click sends."""
        self._anchor: Point | None = None
        self.panels = [self._panel()]
        self.shortcuts = {
            key.SPACE: self.toggle_pause,
            key.N: self.new_voyage,
            key.R: self.game.crowd.replan,
            key.B: self.toggle_budget,
            key.P: self.toggle_routes,
            key.ESCAPE: self.back_to_flagship,
            **{
                key.KEY_1 + index: partial(self.pick_tool, tool)
                for index, tool in enumerate(_TOOLS)
            },
        }

    def on_show_view(self) -> None:
        super().on_show_view()
        self.plugin.paused = self.paused

    def on_hide_view(self) -> None:
        self.plugin.paused = True

    def on_update(self, delta_time: float) -> None:
        super().on_update(delta_time)
        self.graphs.record()
        if not self.paused:
            self.game.update(delta_time)
            self.camera.follow(self.game.flagship.unit.position, delta_time)

    def toggle_pause(self) -> None:
        self.paused = self.plugin.paused = not self.paused

    def toggle_budget(self) -> None:
        """Reroute too, so that the graphs show the same work done each way."""
        self.tuning.toggle_limit()
        self.game.crowd.replan()

    def toggle_routes(self) -> None:
        self.shows_routes = not self.shows_routes

    def toggle_acceleration(self) -> None:
        options = self.game.crowd.options
        options["accelerate"] = not options.get("accelerate", True)

    def pick_tool(self, tool: str) -> None:
        self.tool, self._anchor = tool, None

    def new_voyage(self) -> None:
        self.game.new_voyage()
        self.back_to_flagship()

    def back_to_flagship(self) -> None:
        self.fleet = [_FLAGSHIP]
        self.pick_tool("sail")
        self.camera.look_at(self.game.flagship.unit.position, self.camera.zoom)

    def press_map(self, point: Point) -> None:
        self._anchor, self.camera.following = point, False
        self.drag_map(point)

    def drag_map(self, point: Point) -> None:
        if self.tool == "sail" or self._anchor is None:
            return
        sea, radius = self.game.sea, self._brush_radius()
        brush = sea.raise_land if self.tool == "raise" else sea.sink_land
        dabs = 1 + int(2 * math.dist(self._anchor, point) / radius)
        for dab in np.linspace(point, self._anchor, dabs, endpoint=False):
            brush(dab, radius)
        self._anchor = point

    def release_map(self, point: Point) -> None:
        anchor, self._anchor = self._anchor, None
        if self.tool != "sail" or anchor is None:
            return
        if math.dist(anchor, point) * self.camera.zoom > _CLICK_PIXELS:
            self.fleet = self.game.boats_within(anchor, point) or [_FLAGSHIP]
        else:
            self.game.order(self.fleet, point)
            self.camera.following = self.fleet == [_FLAGSHIP]

    def arrange(self, rect: Rect) -> None:
        self.panels[0].place(rect.resize(width=_PANEL_WIDTH).align_right(rect.right))
        self.camera.rect = rect.resize(width=rect.width - _PANEL_WIDTH).align_left(rect.left)
        self.camera.look_at(self.camera.centre, self.camera.zoom)

    def draw_map(self) -> None:
        canvas, game, view = self.canvas, self.game, self.camera.rect
        canvas.look_through(self.camera)
        self.renderer.draw_sea(self.camera)
        if self.shows_routes:
            # The more boats, the fainter each route, so that only busy lanes stand out.
            draw_routes(
                canvas, game.crowd, (255, 255, 255, max(4, 7000 // (len(game.boats) + 150)))
            )
        hud.draw_order(canvas, game.boats[self.fleet[0]])
        rings = np.maximum(game.lengths[self.fleet] * 0.65 * canvas.zoom, 7)
        canvas.discs(
            canvas.project(game.crowd.positions[self.fleet]), rings, theme.GOOD, stroke=1.5
        )
        canvas.draw()
        self.renderer.draw_sprites(self.camera)
        draw_waiting(canvas, game.crowd, max(1.7 * canvas.zoom, 4))
        hud.draw_ports(canvas, game, view)
        hud.draw_shortfall(canvas, game.boats[self.fleet[0]], view)
        self._draw_tool()
        hud.draw_contract(canvas, game.mission, view, self.paused)
        hud.draw_verdict(canvas, game.mission, view)
        if self.config_file.error:
            hud.draw_config_error(canvas, self.config_file.error, view)

    def _draw_tool(self) -> None:
        if self.tool != "sail":
            self.canvas.discs(self.mouse, self._brush_radius() * self.camera.zoom, theme.TEXT, 2)
        elif self._anchor is not None:
            corner = self.camera.project(self._anchor)
            self.canvas.boxes(corner, self.mouse, (*theme.GOOD, 40))
            self.canvas.boxes(corner, self.mouse, theme.GOOD, stroke=1.5)

    def _brush_radius(self) -> float:
        return min(max(_BRUSH_PIXELS / self.camera.zoom, 1.5), 12)

    def _panel(self) -> Panel:
        tuning, crowd = self.tuning, self.game.crowd
        hints = f"Save {self.config_file.path.name} to apply it live. {_HINTS}"
        return Panel(
            title("ocean"),
            choices(_TOOLS, lambda: self.tool, self.pick_tool),
            Heading("Scheduler"),
            Slider("Node budget a tick", 100, 1_000_000, tuning.budget, tuning.set_budget),
            choices(_POLICIES, tuning.policy, tuning.set_policy),
            choices(_WORKERS, tuning.workers, tuning.set_workers),
            [
                Button("No budget", self.toggle_budget, lambda: tuning.unlimited, theme.ALARM),
                Button(
                    "Textbook A*",
                    self.toggle_acceleration,
                    lambda: not crowd.options.get("accelerate", True),
                ),
            ],
            Button(f"Reroute all {len(crowd):,} boats", crowd.replan, lambda: True, theme.GOLD),
            Custom(self.graphs.draw),
            Custom(lambda canvas, rect: draw_paragraph(canvas, rect, hints, theme.MUTED), 64),
        )
