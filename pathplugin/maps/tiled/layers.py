"""A map's layers, out of their groups, and the tile ids in them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.maps.tiled.boxes import Box
from pathplugin.maps.tiled.nodes import Node, at
from pathplugin.maps.tiled.tile_data import decode


class Layer(NamedTuple):
    raw: Node
    groups: tuple[Node, ...]
    """Those around it."""
    offset: tuple[float, float]
    """On the screen, with that of its groups."""

    @property
    def name(self) -> Any:
        return self.raw.get("name", "")


def flatten(
    parent: Node, groups: tuple[Node, ...] = (), offset: tuple[float, float] = (0, 0)
) -> Iterator[Layer]:
    """Every layer and group, from the bottom up."""
    with at(parent):
        for raw in parent.children("layers"):
            moved = offset[0] + raw.number("offsetx", 0), offset[1] + raw.number("offsety", 0)
            yield Layer(raw, groups, moved)
            yield from flatten(raw, (*groups, raw), moved)


def pieces(layer: Layer, infinite: bool) -> list[Node]:
    """The rectangles of tile data that make up a layer."""
    if layer.raw["type"] != "tilelayer":
        return []
    if infinite or "chunks" in layer.raw:
        return layer.raw.children("chunks")
    return [layer.raw]


def read_gids(layer: Layer, parts: list[Node], box: Box) -> NDArray[np.uint32]:
    """A tile layer's ids over `box`, with the bits that flip them; 0 where it has no tile."""
    gids = np.zeros(box.shape, np.uint32)
    room = gids.size
    for part in parts:
        with at(part), at(data := part["data"]):
            place = Box.of(part)
            height, width = place.shape
            if (room := room - width * height) < 0:
                raise ValueError("its chunks overlap")
            gids[place.within(box)] = decode(data, layer.raw, width, height)
    return gids
