"""The lab's mesh scene without its window: polygons, a radius, and a search among them."""

from typing import Any

import numpy as np
import shapely
from shapely import affinity

from demo_game.lab.model import Playback, Run
from pathplugin import NavMesh

SIZE = 1000, 800
Shape = Any  # a Shapely geometry


def _yard() -> list[Shape]:
    def wall(x: float, y: float, width: float, height: float, angle: float) -> Shape:
        return affinity.rotate(shapely.box(x, y, x + width, y + height), angle)

    hook = [(640, 120), (860, 120), (860, 420), (700, 420), (700, 370), (810, 370), (810, 170)]
    return [
        *(wall(130, 250, 40, 330, 20), wall(230, 130, 300, 36, -15), wall(590, 520, 330, 36, 25)),
        *(wall(330, 560, 110, 110, 35), wall(470, 610, 36, 220, -10), wall(560, 250, 90, 90, 12)),
        shapely.Point(400, 370).buffer(85, quad_segs=4),
        shapely.Polygon([*hook, (640, 170)]),
    ]


def _clutter() -> list[Shape]:
    random = np.random.default_rng(3)
    centres = random.uniform((110, 30), (890, 770), (70, 1, 2))
    return [*shapely.convex_hull(shapely.multipoints(centres + random.normal(0, 17, (70, 5, 2))))]


PRESETS: dict[str, Any] = {"Yard": _yard, "Clutter": _clutter, "Empty": list}


class MeshLab(Playback):
    def __init__(self) -> None:
        super().__init__()
        self.rate, self.radius = 4, 12
        self.ends = {"S": (50.0, 90.0), "G": (940.0, 740.0)}
        self.open_preset("Yard")

    def open_preset(self, name: str) -> None:
        self.mesh = NavMesh(shapely.box(0, 0, *SIZE), PRESETS[name](), radius=self.radius)
        self.playing = True
        self.restart()

    def set_radius(self, radius: int) -> None:
        self.radius = radius
        self.mesh = NavMesh(self.mesh.outline, self.mesh.obstacles.values(), radius=radius)
        self.refresh()

    def move_end(self, name: str, point: Any) -> None:
        x, y = np.clip(point, 0, SIZE).tolist()
        self.ends[name] = x, y
        self.refresh()

    def obstacle_at(self, point: Any, reach: float) -> int | None:
        """The handle of the topmost."""
        spot, shapes = shapely.Point(point), reversed([*self.mesh.obstacles.items()])
        return next((handle for handle, shape in shapes if shape.dwithin(spot, reach)), None)

    def replace(self, handle: int | None, shape: Shape | None) -> int | None:
        """Remove an obstacle, add one, or both. Returns the new handle."""
        if handle is not None:
            self.mesh.remove_obstacle(handle)
        handle = None if shape is None else self.mesh.add_obstacle(shape)
        self.refresh()
        return handle

    def restart(self) -> None:
        if self.settings.accelerate:
            self.mesh.prepare()
        self.runs = [Run(self.mesh, self.ends["S"], self.ends["G"], self.settings)]
