"""A map's layers, out of their groups, and the tile ids in them.

Tile data is decoded here because pytiled-parser inflates it with no limit, and a byte at a time.
"""

import base64
import io
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from pathplugin import checks
from pathplugin.maps.tiled.tmx import Document
from pathplugin.worlds.cells import check_size

GID_MASK = 0x0FFFFFFF  # the top bits flip and turn a tile

_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


class Layer(NamedTuple):
    raw: Document
    names: tuple[str, ...]
    """Those of the groups around it, then its own."""
    offset: tuple[float, float]

    @property
    def label(self) -> str:
        return f"layer {self.names[-1]!r}"


class Box(NamedTuple):
    """A rectangle of Tiled's own cell coordinates, which on an infinite map may be negative."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, raw: Document) -> "Box":
        left, top = int(raw.get("x", 0)), int(raw.get("y", 0))
        width, height = (int(checks.at_least(side, raw[side], 0)) for side in ("width", "height"))
        return cls(left, top, left + width, top + height)

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Where this lies in an array that covers `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )


def flatten(
    parent: Document, names: tuple[str, ...] = (), offset: tuple[float, float] = (0, 0)
) -> Iterator[Layer]:
    """Every layer and group, from the bottom up."""
    for raw in parent.get("layers", []):
        moved = offset[0] + raw.get("offsetx", 0), offset[1] + raw.get("offsety", 0)
        layer = Layer(raw, (*names, raw.get("name", "")), moved)
        yield layer
        yield from flatten(raw, layer.names, moved)


def pieces(layer: Layer, infinite: bool) -> list[Document]:
    """The rectangles of tile data that make up a layer."""
    if layer.raw["type"] != "tilelayer":
        return []
    if infinite or "chunks" in layer.raw:
        return [*layer.raw.get("chunks", [])]
    return [layer.raw]


def checked_box(boxes: Iterable[Box]) -> Box:
    box = Box.around(boxes)
    check_size(*box.shape[::-1])
    return box


def read_gids(layer: Layer, parts: list[Document], box: Box) -> NDArray[np.uint32]:
    """A tile layer's ids over `box`; 0 where it has no tile."""
    gids = np.zeros(box.shape, np.uint32)
    room = gids.size
    for part in parts:
        place = Box.of(part)
        height, width = place.shape
        if (room := room - width * height) < 0:
            raise ValueError("its chunks overlap")
        values = _decode(part["data"], layer.raw, width * height)
        if values.size != width * height:
            found = "more" if values.size > width * height else values.size
            raise ValueError(f"it should hold {width} × {height} tiles, but holds {found}")
        gids[place.within(box)] = values.reshape(height, width)
    gids &= GID_MASK
    return gids


def _decode(data: Any, layer: Document, count: int) -> NDArray[np.uint32]:
    try:
        if not isinstance(data, str) or not data.strip():
            return np.array(data if isinstance(data, list) else [], np.uint32)
        if layer.get("encoding") != "base64":
            row = " ".join(data.splitlines())
            return np.loadtxt([row], np.uint32, delimiter=",", comments=None, ndmin=1)
        # One id too many shows that there are more, without inflating them all.
        packed = _inflate(base64.b64decode(data), layer.get("compression"), 4 * (count + 1))
        return np.frombuffer(packed, "<u4")
    except (ValueError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        raise ValueError(f"its tile data is damaged ({error})") from None


def _inflate(data: bytes, compression: str | None, limit: int) -> bytes:
    if not compression:
        return data
    if checks.one_of("compression", compression, ("zlib", "gzip", "zstd")) == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(limit)
    return zlib.decompressobj(_ZLIB_OR_GZIP).decompress(data, limit)
