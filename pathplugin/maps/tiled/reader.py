"""From a Tiled map's layers to one cost and one terrain for each cell."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pathplugin.maps.canvas import Canvas, Meaning
from pathplugin.maps.shapes import Indices
from pathplugin.maps.sheet import Legend, Sheet, checked_names
from pathplugin.maps.tiled import footprints
from pathplugin.maps.tiled.boxes import Box, Extent
from pathplugin.maps.tiled.documents import open_document, read_linked
from pathplugin.maps.tiled.fences import NO_SIDES
from pathplugin.maps.tiled.geometry import Geometry, Outline
from pathplugin.maps.tiled.layers import Layer, flatten, pieces, read_gids
from pathplugin.maps.tiled.nodes import Node, at
from pathplugin.maps.tiled.objects import MapObject
from pathplugin.maps.tiled.rules import Rules, properties_of
from pathplugin.maps.tiled.tiles import GID_MASK, Tile, Tiles, Tileset
from pathplugin.runtime import checks
from pathplugin.worlds.terrain import Terrain

Names = Iterable[str] | None


def read_tiled(
    path: Path,
    blocked_layers: Names = None,
    blocked_objects: Names = None,
    blocked_property: str = "blocked",
    passable_property: str | None = None,
    cost_property: str = "cost",
    tile_shapes: bool = False,
    legend: Legend | None = None,
    default_cost: float | None = None,
    keeps_shapes: bool = False,
) -> Sheet:
    tile_shapes, legend = checks.flag("tile_shapes", tile_shapes), legend or {}
    rules = Rules(blocked_property, passable_property, cost_property, tile_shapes, legend)
    # What is wrong with the options, or with the map as a whole, has no line.
    with at(None), open_document(path, "map") as document:
        level = _Level(document, path.parent, rules, keeps_shapes)
        if blocked_layers is None and blocked_objects is None and default_cost != math.inf:
            level.check_that_it_marks_walls()
        return level.paint(blocked_layers, blocked_objects, default_cost or 1.0)


class _Thing:
    """An object, with the tile that it shows, if any."""

    def __init__(self, item: MapObject, tile: Tile | None, rules: Rules) -> None:
        self.item, self.tile = item, tile
        self.own = rules.meaning(item.kind if item.kind in rules.legend else None, item.properties)
        self._of_tile = tile.meaning if tile else Meaning()
        self.names = [str(name) for name in (item.name, item.kind or self._of_tile.terrain) if name]

    def meaning(self, chosen: bool) -> Meaning:
        """The object's own word counts first, then the options that chose it, then its tile's."""
        terrain, cost, blocks = self.own
        if blocks is None:
            blocks = chosen or (terrain is None and self._of_tile.blocks)
        if cost is None and not (self.own.blocks is False and self._of_tile.impassable):
            cost = self._of_tile.cost
        if cost == math.inf and not blocks:
            return Meaning(terrain, blocks=True)
        return Meaning(blocks=True) if blocks else Meaning(terrain, cost)


class _Level:
    """A map, with the files that it refers to."""

    def __init__(self, document: Node, folder: Path, rules: Rules, keeps_shapes: bool) -> None:
        with at(document):
            self.geometry = Geometry(document, keeps_shapes)
        self._rules, self._layers, extent = rules, [*flatten(document)], Extent()
        self._infinite = bool(document.get("infinite"))
        self._parts = [pieces(layer, self._infinite) for layer in self._layers]
        self._box = self._declared = extent.add(document)
        for layer, parts in zip(self._layers, self._parts, strict=True):
            for part in parts:
                self._box = extent.add(part, self._growth(layer))
        self._read_template = functools.cache(lambda path: read_linked(path, "template"))
        self._tiles = self._read_tiles(document.children("tilesets"), folder)
        self._template_tiles: dict[Path, Tiles] = {}
        self._things = [[*self._read_things(layer, folder)] for layer in self._layers]

    def check_that_it_marks_walls(self) -> None:
        things = [*itertools.chain(*self._things)]
        meanings = [tile.meaning for tile in self._tiles] + [thing.own for thing in things]
        meanings += [thing.tile.meaning for thing in things if thing.tile]
        marked = any(each.blocks is not None or each.impassable for each in meanings)
        if marked or any(self._is_wall(layer, set()) for layer in self._layers):
            return
        holders = [tile.properties for tile in self._tiles]
        holders += [thing.item.properties for thing in things]
        holders += [properties_of(layer.raw) for layer in self._layers]
        properties, objects = sorted({*itertools.chain(*holders)}), self._object_names()
        ways = [
            f"Give blocked_layers=[...] from {self._layer_names()}",
            objects and f"blocked_objects=[...] from {objects[:40]}",
            properties and f"a blocked_property or a passable_property from {properties}",
            any(tile.shapes for tile in self._tiles) and "tile_shapes=True for collision shapes",
            "or blocked_layers=[] if nothing does",
        ]
        raise ValueError(
            f"nothing says what blocks. {'; '.join(str(way) for way in ways if way)}. Or set the "
            f"property {self._rules.blocked_property!r} in Tiled"
        )

    def paint(self, layers: Names, objects: Names, default_cost: float) -> Sheet:
        layers = checked_names("tile or object layer", layers, self._layer_names())
        objects = checked_names("object name or class", objects, self._object_names())
        canvas = Canvas(self._box.shape, self._terrain(default_cost), default_cost)
        used, sides = [self._declared], [NO_SIDES]
        for layer, parts, things in zip(self._layers, self._parts, self._things, strict=True):
            with at(layer.raw, f"layer {layer.name!r}"):
                is_wall = self._is_wall(layer, layers)
                sides += self._paint_objects(canvas, layer, things, is_wall, objects)
                if parts:
                    gids = read_gids(layer, parts, self._box)
                    self._paint_tiles(canvas, layer, gids, is_wall)
                    used += _painted(gids, self._box.moved(*self._growth(layer)))
        kept = Box.around(used)  # chunks are padded with empty cells
        sheet = canvas.sheet(kept.within(self._box))
        sheet.thin_walls = np.concatenate(sides) - kept[:2]
        sheet.first_centre = self.geometry.first_centre(kept)
        sheet.frame, sheet.layout = self.geometry.frame(kept), self.geometry.layout(kept)
        return sheet

    def _growth(self, layer: Layer) -> tuple[int, int]:
        """An infinite map follows a layer's tiles to where its offset puts them."""
        return self.geometry.whole_cells(layer.offset) if self._infinite else (0, 0)

    def _read_tiles(self, references: list[Node], folder: Path) -> Tiles:
        return Tiles(Tileset(each, folder, self._rules, self._read_template) for each in references)

    def _read_things(self, layer: Layer, folder: Path) -> Iterator[_Thing]:
        with at(layer.raw, f"layer {layer.name!r}"):
            for node in layer.raw.children("objects"):
                with at(node):
                    item = MapObject(node, folder, self._read_template)
                    if item.shape != "text":
                        yield _Thing(item, self._tile_of(item), self._rules)

    def _tile_of(self, item: MapObject) -> Tile | None:
        if not item.template or "gid" in item.own:
            return self._tiles.find(item.gid)
        if item.template not in self._template_tiles:  # whose ids count from its own tileset
            template = self._read_template(item.template)
            tilesets = [template.child("tileset")] if "tileset" in template else []
            self._template_tiles[item.template] = self._read_tiles(tilesets, item.template.parent)
        return self._template_tiles[item.template].find(item.gid)

    def _layer_names(self) -> list[str]:
        return [layer.name for layer in self._layers if layer.raw["type"] != "imagelayer"]

    def _object_names(self) -> list[str]:
        return sorted({name for thing in itertools.chain(*self._things) for name in thing.names})

    def _is_wall(self, layer: Layer, names: set[str]) -> bool:
        return any(
            node.get("name", "") in names or self._rules.blocks(properties_of(node))
            for node in (*layer.groups, layer.raw)
        )

    def _terrain(self, default_cost: float) -> Terrain:
        costs, legend = self._tiles.class_costs(default_cost), self._rules.legend
        kinds = [thing.item.kind for thing in itertools.chain(*self._things) if thing.item.kind]
        checked_names("class in the legend", legend, [*costs, *kinds])
        return Terrain({**costs, **legend})

    def _paint_tiles(
        self, canvas: Canvas, layer: Layer, gids: NDArray[np.uint32], is_wall: bool
    ) -> None:
        if not is_wall and not any(tile.meaning.matters for tile in self._tiles):
            return
        spreader = footprints.LayerFootprints(self.geometry, layer.offset)
        for gid, cells in _by_tile(gids):
            tile = self._tiles.find(gid)
            meaning = tile.meaning if tile else Meaning()
            meaning = meaning._replace(blocks=True) if is_wall else meaning
            if meaning.matters:
                y, x = np.divmod(cells, gids.shape[1])
                x, y = x + self._box.left, y + self._box.top
                is_whole = self.geometry.keeps_shapes and meaning.impassable
                if is_whole and (shapes := spreader.shapes(tile, gid, x, y)):
                    canvas.keep(shapes, meaning)
                    continue
                for batch in spreader.spread(tile, gid, meaning.impassable, x, y):
                    canvas.paint(self._box.numbers(*batch), meaning)

    def _paint_objects(
        self, canvas: Canvas, layer: Layer, things: list[_Thing], is_wall: bool, names: set[str]
    ) -> list[Indices]:
        """Returns the thin walls: the sides of cells along which walls' lines run."""
        outlines: dict[Meaning, list[Outline]] = defaultdict(list)
        thin_walls: list[Indices] = []
        for thing in things:
            meaning = thing.meaning(is_wall or not names.isdisjoint(thing.names))
            if meaning.matters:
                with at(thing.item.own):
                    drawn = self._outlines(thing, meaning.impassable)
                    moved = [outline.moved(layer.offset) for outline in drawn]
                    is_cut = not (thing.tile or moved[0].closed or self.geometry.keeps_shapes)
                    if meaning == Meaning(blocks=True) and is_cut:
                        sides, moved = self.geometry.part_line(moved[0], self._box)
                        thin_walls += sides
                    outlines[meaning] += moved
        for meaning, group in outlines.items():
            if self.geometry.keeps_shapes:
                canvas.keep([*map(self.geometry.grounded, group)], meaning)
            elif group:
                under = self.geometry.cells_under(group, self._box)
                canvas.paint(self._box.numbers(*under), meaning)
        return thin_walls

    def _outlines(self, thing: _Thing, is_wall: bool) -> list[Outline]:
        if thing.tile:
            return footprints.of_object(thing.item, thing.tile, is_wall, self.geometry)
        if gid := thing.item.gid & GID_MASK:
            with at(thing.item.holder("gid")):
                raise ValueError(f"the tile {gid} is in no tileset")
        return [thing.item.outline(self.geometry.to_screen)]


def _by_tile(gids: NDArray[np.uint32]) -> Iterator[tuple[int, Indices]]:
    """Each id in a layer, and the cells that hold it."""
    cells = np.flatnonzero(gids & GID_MASK)
    # Each id with its cell in the low bits, which sorts several times faster than `argsort`.
    pairs = np.sort(gids.reshape(-1)[cells].astype(np.int64) << 30 | cells)
    for group in np.split(pairs, np.flatnonzero(np.diff(pairs >> 30)) + 1):
        if len(group):
            yield int(group[0] >> 30), group & (1 << 30) - 1


def _painted(gids: NDArray[np.uint32], box: Box) -> list[Box]:
    """The box around a layer's tiles, if it has any."""
    columns = (np.flatnonzero(gids.any(axis=0)) + box.left).tolist()
    rows = (np.flatnonzero(gids.any(axis=1)) + box.top).tolist()
    return [Box(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)] if rows else []
