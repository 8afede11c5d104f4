"""What a map's tilesets say of each tile: its terrain, its cost, and whether it blocks."""

import bisect
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pytiled_parser import Tile, Tileset
from pytiled_parser.parsers.json.tileset import parse as parse_tileset

from pathplugin import checks
from pathplugin.maps.sheet import Legend
from pathplugin.maps.tiled.documents import read_linked
from pathplugin.maps.tiled.layers import GID_MASK
from pathplugin.maps.tiled.nodes import Node, at
from pathplugin.worlds.terrain import Terrain

# The parser insists on these. Older versions of Tiled omit some, and none matters to a path.
_UNUSED_FIELDS = dict.fromkeys(("tilecount", "spacing", "margin"), 0)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}

_Value = TypeVar("_Value")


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
        terrain = tile.class_ or None
        if terrain in self.legend:
            return Meaning(terrain, _cost("the legend's cost", self.legend[terrain]))
        return Meaning(
            terrain,
            _read_property(tile, self.cost_property, _cost),
            _read_property(tile, self.blocked_property, _truth),
        )


class Source(NamedTuple):
    """A tileset, with the nodes that it and its tiles were parsed from."""

    tileset: Tileset
    node: Node
    tile_nodes: dict[int, Node]


class Tiles:
    """The tiles of some tilesets, by global id."""

    def __init__(self, references: list[Node], folder: Path, rules: Rules) -> None:
        self._sources = sorted(
            (_read_tileset(reference, folder) for reference in references), key=_first_gid
        )
        self.rules = rules
        self.meanings: dict[int, Meaning] = {}
        """Only the tiles that mean anything."""
        for (tileset, _, nodes), tile in self._tiles():
            node = nodes[tile.id]
            with at(node, f"tile {tile.id} of the tileset {tileset.name!r}"):
                if (meaning := rules.meaning(tile)) != Meaning():
                    gid = tileset.firstgid + node.number("id")
                    if not 0 <= gid < 2**32:
                        raise ValueError(f"its global id, {gid}, is out of range")
                    self.meanings[gid] = meaning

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

    def source_of(self, gid: int) -> Source:
        place = bisect.bisect(self._sources, gid & GID_MASK, key=_first_gid)
        if place == 0:
            raise ValueError(f"the tile {gid & GID_MASK} is in no tileset")
        return self._sources[place - 1]

    def _tiles(self) -> Iterator[tuple[Source, Tile]]:
        for source in self._sources:
            for tile in (source.tileset.tiles or {}).values():
                yield source, tile


def _first_gid(source: Source) -> int:
    return source.tileset.firstgid


def _read_tileset(reference: Node, folder: Path) -> Source:
    raw = reference
    if "source" in reference:
        with at(reference):
            raw = read_linked(folder / reference["source"], "tileset")
    with at(raw):
        tiles = _listed_tiles(raw)
        wanted: Any = _UNUSED_FIELDS | {
            "name": raw.get("name", ""),
            "tilewidth": raw["tilewidth"],
            "tileheight": raw["tileheight"],
            "objectalignment": raw.get("objectalignment"),
            "tiles": [*map(_wanted_of_tile, tiles)],
        }
        tileset = parse_tileset(wanted, reference.number("firstgid"), "utf-8")
    return Source(tileset, raw, {tile.get("id"): tile for tile in tiles})


def _listed_tiles(tileset: Node) -> list[Any]:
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


def _wanted_of_tile(tile: Node) -> dict[str, Any]:
    """Without the art and the types of properties: the parser raises on an unset colour.

    Each property stays a node, which the parser hands on as it is, so that it keeps its line.
    """
    with at(tile):
        given = tile.get("properties") or []
        if isinstance(given, Node):  # before version 1.2
            properties = {name: Node({"value": given[name]}, given.place) for name in given}
        else:
            properties = {item["name"]: item for item in given and tile.children("properties")}
    return {key: tile.get(key) for key in ("id", "type", "class")} | {"properties": properties}


def _read_property(tile: Tile, name: str, read: Callable[[str, Any], _Value]) -> _Value | None:
    node: Any = (tile.properties or {}).get(name, {})
    with at(node):
        return None if node.get("value") is None else read(name, node["value"])


def _truth(name: str, value: Any) -> bool:
    if str(value).lower() not in _TRUTHS:
        raise ValueError(f"{name} must be true or false, not {value!r}")
    return _TRUTHS[str(value).lower()]


def _cost(name: str, value: Any) -> float:
    try:
        number = np.float64(value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a number, not {value!r}") from None
    return float(checks.cell_costs(name, number))
