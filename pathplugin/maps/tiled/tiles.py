"""What a map's tilesets say of each tile: its meaning, its size and its collision shapes."""

import bisect
import functools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pathplugin.maps.canvas import Meaning
from pathplugin.maps.shapes import Floats
from pathplugin.maps.tiled.documents import read_linked
from pathplugin.maps.tiled.geometry import Outline, projection
from pathplugin.maps.tiled.nodes import Node, at
from pathplugin.maps.tiled.objects import MapObject, ReadTemplate
from pathplugin.maps.tiled.rules import Rules, class_of, properties_of
from pathplugin.runtime import checks

GID_MASK = 0x0FFFFFFF  # the top bits flip and turn a tile


class Tileset:
    def __init__(
        self, reference: Node, folder: Path, rules: Rules, read_template: ReadTemplate
    ) -> None:
        self.node, self.folder = reference, folder
        self.rules, self.read_template = rules, read_template
        with at(reference):
            self.first_gid = reference.number("firstgid")
            if "source" in reference:
                path = folder / reference["source"]
                self.node, self.folder = read_linked(path, "tileset"), path.parent
        with at(node := self.node):
            self.tile_size = node.number("tilewidth"), node.number("tileheight")
            offset = node.child("tileoffset") if "tileoffset" in node else Node({}, node.place)
            self.offset = np.array([offset.number(axis, 0) for axis in "xy"], float)
            self.plain_tile = Tile(self, Node({}, node.place))
            self.listed: dict[int, Tile] = {}
            for tile in _listed_tiles(node):
                with at(tile, f"tile {tile.get('id')} of the tileset {node.get('name', '')!r}"):
                    if not 0 <= tile.number("id") <= GID_MASK:
                        raise ValueError("its id is out of range")
                    self.listed[tile["id"]] = Tile(self, tile)


class Tile:
    def __init__(self, tileset: Tileset, node: Node) -> None:
        self.tileset, self._node = tileset, node
        self.properties = properties_of(node)
        rules, kind = tileset.rules, class_of(node)
        self.meaning: Meaning = rules.meaning(kind, self.properties)
        undecided = self.meaning.blocks is None and kind not in rules.legend
        if rules.tile_shapes and undecided and self.shapes:
            self.meaning = self.meaning._replace(blocks=True)

    @functools.cached_property
    def size(self) -> Floats:
        """In a collection of images, each tile has its own, which may be a part of its image."""
        node, usual = self._node, zip(("width", "height"), self.tileset.tile_size, strict=True)
        sides = [node.number(side, 0) or node.number(f"image{side}", 0) or n for side, n in usual]
        return np.array(sides, float).clip(min=1)

    @functools.cached_property
    def shapes(self) -> list[Outline]:
        """Its collision shapes, from its top left corner. Points there are only markers."""
        if not self._node.get("objectgroup"):
            return []
        tileset, (to_screen, corner), shapes = self.tileset, self._shape_grid(), []
        for node in self._node.child("objectgroup").children("objects"):
            with at(node):
                shape = MapObject(node, tileset.folder, tileset.read_template)
                outline = shape.outline(to_screen).moved(corner)
                is_solid = shape.shape != "text" and np.ptp(outline.points, axis=0).any()
                if is_solid and tileset.rules.blocks(shape.properties) is not False:
                    shapes.append(outline._replace(loose=True))
        return shapes

    def _shape_grid(self) -> tuple[Floats, Any]:
        """An isometric tileset has shapes drawn on a diamond at the bottom of each tile."""
        grid = self.tileset.node.get("grid") or {}
        if grid.get("orientation") != "isometric":
            return np.eye(2), 0
        with at(grid):
            width, height = (checks.positive(side, grid[side]) for side in ("width", "height"))
        return projection("isometric", width, height), (width // 2, self.size[1] - height)


class Tiles:
    """The tiles of some tilesets, by global id."""

    def __init__(self, tilesets: Iterable[Tileset]) -> None:
        self._tilesets = sorted(tilesets, key=lambda each: each.first_gid)
        self._first_gids = [each.first_gid for each in self._tilesets]

    def __iter__(self) -> Iterator[Tile]:
        """Those of which a tileset says anything."""
        for tileset in self._tilesets:
            yield from tileset.listed.values()

    def find(self, gid: int) -> Tile | None:
        """An id is the last tileset's that starts at or before it, however long the others are."""
        place = bisect.bisect(self._first_gids, gid & GID_MASK)
        if place == 0:
            return None
        tileset = self._tilesets[place - 1]
        return tileset.listed.get((gid & GID_MASK) - tileset.first_gid, tileset.plain_tile)

    def class_costs(self, default_cost: float) -> dict[Any, float]:
        """Every class, at the cost of its first tile."""
        costs: dict[Any, float] = {}
        for name, cost, blocks in (tile.meaning for tile in self):
            if name:
                costs.setdefault(name, math.inf if blocks else cost or default_cost)
        return costs


def _listed_tiles(tileset: Node) -> list[Node]:
    """Before version 1.2, Tiled kept tiles and their properties in two tables, by id."""
    tiles, properties = tileset.get("tiles", {}), tileset.get("tileproperties", {})
    if not isinstance(tiles, dict):
        return tileset.children("tiles")
    listed = []
    for key, node in (tiles | properties).items():
        with at(node):
            fields = tiles.get(key, {}) | {"id": int(key), "properties": properties.get(key, {})}
            listed.append(Node(fields, node.place))
    return listed
