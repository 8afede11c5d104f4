"""From a Tiled map's layers to one cost and one terrain for each cell."""

import itertools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin import checks
from pathplugin.maps.shapes import Shapes
from pathplugin.maps.sheet import Legend, Sheet, checked_legend, look_up
from pathplugin.maps.tiled.boxes import Box, Extent
from pathplugin.maps.tiled.documents import open_document
from pathplugin.maps.tiled.geometry import Geometry
from pathplugin.maps.tiled.layers import Layer, flatten, pieces, read_gids
from pathplugin.maps.tiled.nodes import Node, at
from pathplugin.maps.tiled.objects import Obstacles
from pathplugin.maps.tiled.tiles import Meaning, Rules, Tiles

# A tile replaces one below it unless that has a higher rank. So decoration never opens a wall, and
# a wall with no class stays shut to a profile that may cross the terrain under or over it.
_SILENT, _GROUND, _WALL_OF_A_CLASS, _PLAIN_WALL = range(4)


def read_tiled(
    path: Path,
    blocked_layers: Iterable[str] | None = None,
    blocked_property: str = "blocked",
    cost_property: str = "cost",
    legend: Legend | None = None,
    scaling: float | None = None,
    cell_size: Any = None,
    origin: Any = (0, 0),
    flip_y: bool = True,
) -> Sheet:
    rules = Rules(blocked_property, cost_property, checked_legend(legend))
    if blocked_layers is not None:
        blocked_layers = [blocked_layers] if isinstance(blocked_layers, str) else [*blocked_layers]
    # What is wrong with the options, or with the map as a whole, has no line.
    with at(None), open_document(path, "map") as document:
        with at(document):
            geometry = Geometry(document)
        sheet, box = _read_cells(document, path.parent, geometry, rules, blocked_layers)
    sheet.options = geometry.world_options(box, scaling, cell_size, origin, flip_y)
    return sheet


def _read_cells(
    document: Node, folder: Path, geometry: Geometry, rules: Rules, walls: list[str] | None
) -> tuple[Sheet, Box]:
    extent, layers = Extent(), [*flatten(document)]
    parts = [pieces(layer, bool(document.get("infinite"))) for layer in layers]
    box = declared = extent.add(document)
    for part in itertools.chain(*parts):
        box = extent.add(part)
    tiles = Tiles(document.children("tilesets"), folder, rules)
    canvas, obstacles = _Canvas(box, tiles), Obstacles(folder, tiles, geometry)
    _check_walls(walls, layers, tiles)
    used = [declared]
    for layer, each in zip(layers, parts, strict=True):
        is_wall = any(name in layer.names for name in walls or ())
        with at(layer.raw, layer.label):
            obstacles.add_layer(layer, is_wall)
            if each:
                gids = read_gids(layer, each, box)
                canvas.paint(gids, is_wall)
                used += _painted(gids, box)
    if obstacles.polygons or obstacles.lines:
        canvas.block(geometry.covered(box, *map(Shapes.of, (obstacles.polygons, obstacles.lines))))
    kept = Box.around(used)  # chunks are padded with empty cells
    return canvas.sheet(kept.within(box)), kept


def _check_walls(walls: list[str] | None, layers: list[Layer], tiles: Tiles) -> None:
    names = [layer.names[-1] for layer in layers if layer.raw["type"] != "imagelayer"]
    for name in walls or ():
        if name not in names:
            raise ValueError(checks.unknown("tile or object layer", name, names))
    if walls is None and not tiles.say_what_blocks():
        properties = tiles.property_names()
        raise ValueError(
            f"nothing says what blocks. Give blocked_layers=[...] from {names}, or "
            f"blocked_layers=[] if nothing does; or set the property "
            f"{tiles.rules.blocked_property!r} on tiles"
            + (f", or give a blocked_property from {properties}" if properties else "")
        )


def _painted(gids: NDArray[np.uint32], box: Box) -> list[Box]:
    """The box around a layer's tiles, if it has any."""
    columns = (np.flatnonzero(gids.any(axis=0)) + box.left).tolist()
    rows = (np.flatnonzero(gids.any(axis=1)) + box.top).tolist()
    return [Box(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)] if rows else []


class _Canvas:
    """The cells' costs and terrain, as the layers so far leave them."""

    def __init__(self, box: Box, tiles: Tiles) -> None:
        self._costs = np.ones(box.shape)
        self._codes = np.zeros(box.shape, np.int16)
        self._ranks = np.full(box.shape, _GROUND, np.int8)
        self._terrain = tiles.terrain()
        # Tables by a tile's place in `_gids`, from 1. Place 0 is for tiles that mean nothing.
        self._gids = np.array([*tiles.meanings], np.uint32)
        self._meanings = [Meaning(), *tiles.meanings.values()]
        self._tile_codes = np.array(
            [self._terrain.code(name) if name else 0 for name, _, _ in self._meanings], np.int16
        )

    def paint(self, gids: NDArray[np.uint32], is_wall: bool) -> None:
        if not is_wall and not len(self._gids):
            return
        ranks = np.array([_rank(meaning, is_wall) for meaning in self._meanings], np.int8)
        costs = np.where(ranks > _GROUND, math.inf, [cost or 0 for _, cost, _ in self._meanings])
        places = look_up(gids, self._gids)
        wins = (ranks[places] >= self._ranks) & (gids != 0)
        np.copyto(self._ranks, ranks[places], where=wins)
        np.copyto(self._codes, self._tile_codes[places], where=wins)
        np.copyto(self._costs, costs[places], where=wins & (costs > 0)[places])

    def block(self, mask: NDArray[np.bool_]) -> None:
        self._costs[mask], self._codes[mask] = math.inf, 0

    def sheet(self, kept: tuple[slice, slice]) -> Sheet:
        return Sheet(self._costs[kept], self._terrain, np.ascontiguousarray(self._codes[kept]))


def _rank(meaning: Meaning, in_wall_layer: bool) -> int:
    if in_wall_layer or meaning.blocks:
        return _WALL_OF_A_CLASS if meaning.terrain else _PLAIN_WALL
    return _GROUND if meaning.terrain or meaning.cost else _SILENT
