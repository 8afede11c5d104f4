"""The outlines of the objects that block, in the map's pixels."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pytiled_parser import tiled_object
from pytiled_parser.parsers.json.tiled_object import parse as parse_object

from pathplugin.maps.shapes import Floats
from pathplugin.maps.tiled.documents import read_linked
from pathplugin.maps.tiled.geometry import Geometry
from pathplugin.maps.tiled.layers import Layer
from pathplugin.maps.tiled.nodes import Node, PlacedError, at
from pathplugin.maps.tiled.tiles import Tiles

_DEFAULTS = dict.fromkeys(("id", "x", "y", "width", "height", "rotation"), 0) | {
    "name": "",
    "visible": True,
}
_SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
_ANGLES = np.linspace(0, math.tau, 96, endpoint=False)
_CIRCLE = (1 + np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])) / 2


class _Object(NamedTuple):
    """An object, whose fields may lie in two files."""

    own: Node
    template: Node | None = None

    def holder(self, name: str) -> Node:
        if self.template and name in self.template and name not in self.own:
            return self.template
        return self.own

    def numbers(self, *names: str) -> list[Any]:
        return [_finite(self.holder(name), name, 0) for name in names]


class Obstacles:
    def __init__(self, folder: Path, tiles: Tiles, geometry: Geometry) -> None:
        self._folder, self._tiles, self._geometry = folder, tiles, geometry
        self._templates: dict[str, tuple[Node, Tiles]] = {}
        self.polygons: list[Floats] = []
        self.lines: list[Floats] = []

    def add_layer(self, layer: Layer, is_wall: bool) -> None:
        """Take all of a wall layer's shapes; of any other, the tiles that block by themselves."""
        for raw in layer.raw.children("objects"):
            with at(raw):
                template, tiles = None, self._tiles
                if "template" in raw:
                    template, own_tiles = self._template(raw["template"])
                    tiles = tiles if "gid" in raw else own_tiles
                source, fields = _Object(raw, template), (template or {}) | raw
                if "text" not in fields and (is_wall or tiles.blocks(*source.numbers("gid"))):
                    self._add(source, fields, tiles, layer.offset)

    def _template(self, name: str) -> tuple[Node, Tiles]:
        # The parser would let a template's size and rotation override those of its instances.
        if name not in self._templates:
            path = self._folder / name
            template = read_linked(path, "template")
            tilesets = [template.child("tileset")] if "tileset" in template else []
            tiles = Tiles(tilesets, path.parent, self._tiles.rules)
            self._templates[name] = template.child("object"), tiles
        return self._templates[name]

    def _add(
        self, source: _Object, fields: dict[str, Any], tiles: Tiles, offset: tuple[float, float]
    ) -> None:
        line = "polygon" if fields.get("polygon") else "polyline"
        corners = source.holder(line).children(line) if fields.get(line) else []
        wanted: Any = _DEFAULTS | fields | {"template": None, "properties": None}
        shape = parse_object(wanted, "utf-8")
        if isinstance(shape, tiled_object.Polygon | tiled_object.Polyline):
            points = np.array([(_finite(each, "x"), _finite(each, "y")) for each in corners])
            solid = isinstance(shape, tiled_object.Polygon)
        elif isinstance(shape, tiled_object.Tile):
            points, solid = self._tile_outline(source, shape, tiles), True
        else:
            outline = _CIRCLE if isinstance(shape, tiled_object.Ellipse) else _SQUARE
            size = source.numbers("width", "height")
            points, solid = outline * size, min(size) > 0
        *corner, rotation = source.numbers("x", "y", "rotation")
        cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
        placed = points @ [(cos, sin), (-sin, cos)] + corner + self._unprojected(offset)
        if not np.isfinite(placed).all():
            raise ValueError("the object, with its layer's offset, is not at a finite place")
        (self.polygons if solid else self.lines).append(placed)

    def _tile_outline(self, source: _Object, shape: tiled_object.Tile, tiles: Tiles) -> Floats:
        with at(source.holder("gid")):
            tileset, node, _ = tiles.source_of(*source.numbers("gid"))
        if all(shape.size):
            width, height = source.numbers("width", "height")
        else:
            width, height = node.number("tilewidth"), node.number("tileheight")
        if self._geometry.isometric:  # it stands on its footprint's nearest corner
            return _scaled_square((1, 1), width * self._geometry.tile[1] / self._geometry.tile[0])
        with at(node):
            alignment = (tileset.alignment or "unspecified").replace("unspecified", "bottomleft")
        anchor = [
            0 if low in alignment else 1 if high in alignment else 0.5
            for low, high in (("left", "right"), ("top", "bottom"))
        ]
        return _scaled_square(anchor, (width, height))

    def _unprojected(self, offset: tuple[float, float]) -> tuple[float, float]:
        """A layer's offset is on the screen, even where its objects' coordinates are isometric."""
        if not self._geometry.isometric:
            return offset
        sideways = offset[0] * self._geometry.tile[1] / self._geometry.tile[0]
        return offset[1] + sideways, offset[1] - sideways


def _finite(node: Node, name: str, default: float | None = None) -> Any:
    if not math.isfinite(value := node.number(name, default)):
        raise PlacedError(node.place, f"{name} must be finite, not {value}")
    return value


def _scaled_square(anchor: ArrayLike, size: ArrayLike) -> Floats:
    corners: Floats = np.multiply(np.subtract(_SQUARE, anchor), size)
    return corners
