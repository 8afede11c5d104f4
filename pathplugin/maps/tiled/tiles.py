"""What a map's tilesets say of each tile: its terrain, its cost, and whether it blocks."""

import bisect
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pytiled_parser import Tile, Tileset
from pytiled_parser.parsers.json.tileset import parse as parse_tileset

from pathplugin import checks
from pathplugin.maps.sheet import Legend, located
from pathplugin.maps.tiled.documents import read_linked
from pathplugin.maps.tiled.layers import GID_MASK
from pathplugin.maps.tiled.tmx import Document
from pathplugin.worlds.terrain import Terrain

# The parser insists on these. Older versions of Tiled omit some, and none matters to a path.
_UNUSED_FIELDS = dict.fromkeys(("tilecount", "spacing", "margin"), 0)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Meaning(NamedTuple):
    terrain: str | None = None
    cost: float | None = None
    blocks: bool | None = None


class Rules(NamedTuple):
    """How to read a tile."""

    blocked_property: str
    cost_property: str
    legend: Legend

    def meaning(self, tile: Tile) -> Meaning:
        terrain, properties = tile.class_ or None, tile.properties or {}
        if terrain in self.legend:
            return Meaning(terrain, _cost("the legend's cost", self.legend[terrain]))
        cost, blocks = properties.get(self.cost_property), properties.get(self.blocked_property)
        if blocks is not None and str(blocks).lower() not in _TRUTHS:
            raise ValueError(f"{self.blocked_property} must be true or false, not {blocks!r}")
        return Meaning(
            terrain,
            None if cost is None else _cost(self.cost_property, cost),
            None if blocks is None else _TRUTHS[str(blocks).lower()],
        )


class Tiles:
    """The tiles of some tilesets, by global id."""

    def __init__(self, references: list[Document], folder: Path, rules: Rules) -> None:
        self._tilesets = sorted(
            (_read_tileset(reference, folder) for reference in references),
            key=lambda tileset: tileset.firstgid,
        )
        self.rules = rules
        self.meanings: dict[int, Meaning] = {}
        """Only the tiles that mean anything."""
        for tileset, tile in self._tiles():
            with located(f"tile {tile.id} of the tileset {tileset.name!r}"):
                if (meaning := rules.meaning(tile)) != Meaning():
                    self.meanings[tileset.firstgid + tile.id] = meaning

    def terrain(self) -> Terrain:
        """Every class, at the cost of its first tile."""
        costs: dict[str, float] = {}
        for name, cost, blocks in self.meanings.values():
            if name:
                costs.setdefault(name, math.inf if blocks else cost or 1.0)
        for name in self.rules.legend.keys() - costs.keys():
            raise ValueError(f"the legend has an {checks.unknown('tile class', name, costs)}")
        return Terrain(costs)

    def say_what_blocks(self) -> bool:
        return any(
            blocks is not None or cost == math.inf for _, cost, blocks in self.meanings.values()
        )

    def property_names(self) -> list[str]:
        return sorted({name for _, tile in self._tiles() for name in tile.properties or {}})

    def blocks(self, gid: int) -> bool:
        meaning = self.meanings.get(gid & GID_MASK, Meaning())
        return bool(meaning.blocks) or meaning.cost == math.inf

    def tileset_of(self, gid: int) -> Tileset:
        place = bisect.bisect(self._tilesets, gid & GID_MASK, key=lambda each: each.firstgid)
        if place == 0:
            raise ValueError(f"the tile {gid & GID_MASK} is in no tileset")
        return self._tilesets[place - 1]

    def _tiles(self) -> Iterator[tuple[Tileset, Tile]]:
        for tileset in self._tilesets:
            for tile in (tileset.tiles or {}).values():
                yield tileset, tile


def _read_tileset(reference: Document, folder: Path) -> Tileset:
    raw = reference
    if "source" in reference:
        raw = read_linked(folder / reference["source"], "tileset")
    wanted: Any = _UNUSED_FIELDS | {
        "name": raw.get("name", ""),
        "tilewidth": raw["tilewidth"],
        "tileheight": raw["tileheight"],
        "objectalignment": raw.get("objectalignment"),
        "tiles": [*map(_wanted_of_tile, _listed_tiles(raw))],
    }
    return parse_tileset(wanted, reference["firstgid"], "utf-8")


def _listed_tiles(tileset: Document) -> list[Document]:
    """Before version 1.2, Tiled kept tiles and their properties in two tables, by id."""
    tiles, properties = tileset.get("tiles", {}), tileset.get("tileproperties", {})
    if isinstance(tiles, list):
        return tiles
    return [
        tiles.get(key, {}) | {"id": int(key), "properties": properties.get(key, {})}
        for key in tiles | properties
    ]


def _wanted_of_tile(tile: Document) -> Document:
    """Without the art and the types of properties: the parser raises on an unset colour."""
    properties = tile.get("properties", {})
    if isinstance(properties, list):
        properties = {item["name"]: item.get("value") for item in properties}
    return {key: tile.get(key) for key in ("id", "type", "class")} | {"properties": properties}


def _cost(name: str, value: Any) -> float:
    try:
        number = np.float64(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    return float(checks.cell_costs(name, number))
