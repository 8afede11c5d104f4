"""The debug overlay: `DebugOverlay(plugin)` turns it on, and F3 hides and shows it."""

import arcade
from arcade.types import LBWH

from pathplugin.arcade.canvas import Camera, Canvas
from pathplugin.arcade.drawing import (
    draw_mesh,
    draw_path,
    draw_routes,
    draw_search,
    draw_thin_walls,
    draw_waiting,
)
from pathplugin.arcade.graphs import TickGraphs
from pathplugin.arcade.plugin import ArcadePlugin
from pathplugin.search.results import PathResult
from pathplugin.search.search import Search
from pathplugin.worlds.cell_world import CellWorld

_WIDTH, _HEIGHT, _MARGIN = 270, 280, 10


class DebugOverlay:
    """Draws the units' routes, who is waiting, and the scheduler's graphs over every frame.

    Args:
        camera: The camera that the game draws its world with, if it has one.
        key: Hides and shows the overlay; None for no key.
    """

    def __init__(
        self, plugin: ArcadePlugin, camera: Camera | None = None, *, key: int | None = arcade.key.F3
    ) -> None:
        if not isinstance(plugin, ArcadePlugin):
            raise TypeError(f"plugin must be an ArcadePlugin, not {plugin!r}")
        self.camera = camera
        self.visible = True
        self.floor: int | None = None
        """Which of a world's `Floors` to show; None for all of them at once."""
        self.paths: list[PathResult] = []
        """Paths to draw, for agents that the game moves itself."""
        self.searches: list[Search] = []
        """Searches of the scheduler's world, to draw with their open and closed nodes."""
        self.graphs = TickGraphs(plugin.scheduler)
        self._plugin, self._key, self._canvas = plugin, key, Canvas(plugin.window)
        # A window holds its handlers' objects weakly, so these closures keep the overlay alive.
        self._handlers = {
            "on_refresh": lambda dt: self.draw(),  # it follows on_draw, so this lands on top
            "on_key_press": lambda symbol, modifiers: self._press(symbol),
        }
        plugin.window.push_handlers(**self._handlers)

    def draw(self) -> None:
        """Draw now. The window's own loop calls this after each `on_draw`."""
        if self._plugin.closed:
            return
        self.graphs.record()
        if not self.visible:
            return
        canvas, crowd = self._canvas, self._plugin.crowd
        world, floor = self._plugin.scheduler.world, self.floor
        canvas.look_through(self.camera)
        if isinstance(world, CellWorld):
            draw_thin_walls(canvas, world, floor=floor)
        elif hasattr(world, "triangles"):  # to name its class would import it
            draw_mesh(canvas, world)  # type: ignore[arg-type]
        for search in self.searches:
            draw_search(canvas, world, search.snapshot(), search.result.waypoints, floor=floor)
        for path in self.paths:
            draw_path(canvas, path.waypoints, world=world, floor=floor)
        draw_routes(canvas, crowd, (255, 255, 255, 150), floor=floor)
        draw_waiting(canvas, crowd, floor=floor)
        right, top = canvas.window.width - _MARGIN, canvas.window.height - _MARGIN
        self.graphs.draw(canvas, LBWH(right - _WIDTH, top - _HEIGHT, _WIDTH, _HEIGHT))
        canvas.draw()

    def close(self) -> None:
        """Take the overlay off the window."""
        self._plugin.window.remove_handlers(**self._handlers)

    def _press(self, symbol: int) -> None:
        if symbol == self._key:
            self.visible = not self.visible
