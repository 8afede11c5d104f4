"""The outlines of the objects that block, in the map's pixels."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pytiled_parser import tiled_object
from pytiled_parser.parsers.json.tiled_object import parse as parse_object

from pathplugin.maps.shapes import Floats
from pathplugin.maps.tiled.documents import read_linked
from pathplugin.maps.tiled.geometry import Geometry
from pathplugin.maps.tiled.layers import Layer
from pathplugin.maps.tiled.tiles import Tiles
from pathplugin.maps.tiled.tmx import Document

_DEFAULTS = dict.fromkeys(("id", "x", "y", "width", "height", "rotation"), 0) | {
    "name": "",
    "visible": True,
}
_SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
_ANGLES = np.linspace(0, math.tau, 96, endpoint=False)
_CIRCLE = (1 + np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])) / 2


class Obstacles:
    def __init__(self, folder: Path, tiles: Tiles, geometry: Geometry) -> None:
        self._folder, self._tiles, self._geometry = folder, tiles, geometry
        self._templates: dict[str, tuple[Document, Tiles]] = {}
        self.polygons: list[Floats] = []
        self.lines: list[Floats] = []

    def add_layer(self, layer: Layer, is_wall: bool) -> None:
        """Take all of a wall layer's shapes; of any other, the tiles that block by themselves."""
        for raw in layer.raw.get("objects", []):
            tiles = self._tiles
            if "template" in raw:
                template, own_tiles = self._template(raw["template"])
                tiles, raw = tiles if "gid" in raw else own_tiles, template | raw
            if "text" not in raw and (is_wall or tiles.blocks(raw.get("gid", 0))):
                wanted: Any = _DEFAULTS | raw | {"template": None, "properties": None}
                self._add(parse_object(wanted, "utf-8"), tiles, layer.offset)

    def _template(self, name: str) -> tuple[Document, Tiles]:
        # The parser would let a template's size and rotation override those of its instances.
        if name not in self._templates:
            path = self._folder / name
            template = read_linked(path, "template")
            tilesets = [template["tileset"]] if "tileset" in template else []
            tiles = Tiles(tilesets, path.parent, self._tiles.rules)
            self._templates[name] = template["object"], tiles
        return self._templates[name]

    def _add(
        self, shape: tiled_object.TiledObject, tiles: Tiles, offset: tuple[float, float]
    ) -> None:
        if isinstance(shape, tiled_object.Polygon | tiled_object.Polyline):
            points, solid = np.array(shape.points), isinstance(shape, tiled_object.Polygon)
        elif isinstance(shape, tiled_object.Tile):
            points, solid = self._tile_outline(shape, tiles), True
        else:
            outline = _CIRCLE if isinstance(shape, tiled_object.Ellipse) else _SQUARE
            points, solid = outline * shape.size, min(shape.size) > 0
        cos, sin = math.cos(math.radians(shape.rotation)), math.sin(math.radians(shape.rotation))
        placed = points @ [(cos, sin), (-sin, cos)] + shape.coordinates + self._unprojected(offset)
        (self.polygons if solid else self.lines).append(placed)

    def _tile_outline(self, shape: tiled_object.Tile, tiles: Tiles) -> Floats:
        tileset = tiles.tileset_of(shape.gid)
        width, height = shape.size if all(shape.size) else (tileset.tile_width, tileset.tile_height)
        if self._geometry.isometric:  # it stands on its footprint's nearest corner
            return _scaled_square((1, 1), width * self._geometry.tile[1] / self._geometry.tile[0])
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


def _scaled_square(anchor: ArrayLike, size: ArrayLike) -> Floats:
    corners: Floats = np.multiply(np.subtract(_SQUARE, anchor), size)
    return corners
