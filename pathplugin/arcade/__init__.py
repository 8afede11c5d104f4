"""pathplugin in an Arcade game. The rest of the library works without Arcade."""

from pathplugin.arcade.canvas import Canvas
from pathplugin.arcade.drawing import (
    CLOSED,
    OPEN,
    PATH,
    WAITING,
    draw_mesh,
    draw_path,
    draw_routes,
    draw_search,
    draw_thin_walls,
    draw_waiting,
)
from pathplugin.arcade.graphs import TickGraphs
from pathplugin.arcade.overlay import DebugOverlay
from pathplugin.arcade.plugin import ArcadePlugin
from pathplugin.arcade.walls import grid_from_sprites, navmesh_from_sprites

__all__ = [
    "CLOSED",
    "OPEN",
    "PATH",
    "WAITING",
    "ArcadePlugin",
    "Canvas",
    "DebugOverlay",
    "TickGraphs",
    "draw_mesh",
    "draw_path",
    "draw_routes",
    "draw_search",
    "draw_thin_walls",
    "draw_waiting",
    "grid_from_sprites",
    "navmesh_from_sprites",
]
