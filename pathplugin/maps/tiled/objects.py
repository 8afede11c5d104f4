"""Objects, in a map's layers or drawn on its tiles, and their outlines."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pathplugin.maps.shapes import SQUARE, Floats
from pathplugin.maps.tiled.geometry import Outline, turn
from pathplugin.maps.tiled.nodes import Node
from pathplugin.maps.tiled.rules import class_of, properties_of

ReadTemplate = Callable[[Path], Node]

_SHAPES = ("polygon", "polyline", "ellipse", "capsule", "point", "text")
_ANGLES = np.linspace(0, math.tau / 4, 25)
_ARC = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_CORNER_ARCS = np.array([_ARC @ turn(degrees) for degrees in (180, 270, 0, 90)])  # as in `SQUARE`


class MapObject:
    """An object, whose own fields override those of its template."""

    def __init__(self, own: Node, folder: Path, read_template: ReadTemplate) -> None:
        self.own, self._nodes = own, [own]
        self.template = folder / own["template"] if "template" in own else None
        self.properties = properties_of(own)
        if self.template:
            self._nodes.append(base := read_template(self.template).child("object"))
            self.properties = properties_of(base) | self.properties
        self.name = self.holder("name").get("name")
        self.kind = next(filter(None, map(class_of, self._nodes)), None)
        self.gid = self.holder("gid").number("gid", 0)
        shapes = (shape for node in self._nodes for shape in _SHAPES if node.get(shape))
        self.shape = next(shapes, "rectangle")

    def holder(self, name: str) -> Node:
        return self.own if name in self.own else self._nodes[-1]

    def numbers(self, *names: str) -> list[Any]:
        return [self.holder(name).number(name, 0) for name in names]

    def outline(self, to_screen: Floats) -> Outline:
        """That of an object that is no tile."""
        if self.shape in ("polygon", "polyline"):
            corners = self.holder(self.shape).children(self.shape)
            points = np.array([(each.number("x"), each.number("y")) for each in corners], float)
            return self.placed(Outline(points @ to_screen, self.shape == "polygon"), to_screen)
        size = np.array((0, 0) if self.shape == "point" else self.numbers("width", "height"), float)
        points = SQUARE * size
        if self.shape in ("ellipse", "capsule"):
            radii = (size if self.shape == "ellipse" else np.sign(size) * min(abs(size))) / 2
            centres = points + (1 - 2 * SQUARE) * radii
            points = (centres[:, None] + _CORNER_ARCS * radii).reshape(-1, 2)
        return self.placed(Outline(points @ to_screen, bool(size.all())), to_screen)

    def placed(self, outline: Outline, to_screen: Floats) -> Outline:
        """Turn an outline about the origin, and move that to where the object is."""
        x, y, rotation = self.numbers("x", "y", "rotation")
        return outline.mapped(turn(rotation), np.dot((x, y), to_screen))
