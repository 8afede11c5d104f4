"""Tile ids, out of each of Tiled's encodings. Nothing is inflated beyond its layer's size."""

import base64
import mmap
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from pathplugin.maps.tiled.nodes import Node
from pathplugin.runtime import checks

Bytes = bytes | mmap.mmap

BLOCK = 1 << 18  # bytes of a file to copy at a time

_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


class Listed(NamedTuple):
    """Where ids lie as text, parted by commas."""

    source: Bytes
    start: int
    stop: int

    def blocks(self) -> Iterator[bytes]:
        """The text in pieces, less the commas at which it is cut."""
        start = self.start
        while (comma := self.source.find(b",", start + BLOCK, self.stop)) >= 0:
            yield self.source[start:comma]
            start = comma + 1
        yield self.source[start : self.stop]


def decode(data: Any, layer: Node, width: int, height: int) -> NDArray[np.uint32]:
    """The value of a layer's or a chunk's `data`, as an array `[y, x]`."""
    count = width * height
    try:
        ids = _ids(data, layer, count + 1)  # one too many shows that there are more
    except (ValueError, TypeError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        cause = str(error).partition(" at row ")[0]  # NumPy's rows are not the file's
        raise ValueError(f"its tile data is damaged ({cause})") from None
    if ids.size != count:
        found = "more" if ids.size > count else ids.size
        raise ValueError(f"it should hold {width} × {height} tiles, but holds {found}")
    return ids.reshape(height, width)


def _ids(data: Any, layer: Node, enough: int) -> NDArray[np.uint32]:
    if isinstance(data, Node):  # a <data> element
        data = data.get("text")
    if isinstance(data, Listed):
        return _read_listed(data, enough)
    if not isinstance(data, str) or not data.strip():
        return np.array(data if isinstance(data, list) else [], np.uint32)
    if layer.get("encoding") != "base64":
        text = data.encode()
        return _read_listed(Listed(text, 0, len(text)), enough)
    packed = _inflate(base64.b64decode(data), layer.get("compression"), 4 * enough)
    return np.frombuffer(packed, "<u4")


def _read_listed(listed: Listed, enough: int) -> NDArray[np.uint32]:
    """By blocks, since `loadtxt` takes tens of bytes for each number in a row."""
    parts = []
    for block in listed.blocks():
        row = " ".join(block.decode().splitlines()).strip() or " "  # it skips an empty row
        if "." in row:  # NumPy 2.0 would round it, and wrap an id that is out of range
            raise ValueError("an id is not a whole number")
        ids = np.loadtxt([row], np.int64, delimiter=",", comments=None, ndmin=1)
        if (ids >> 32).any():
            raise ValueError(f"the id {ids[ids >> 32 != 0][0]} is out of range")
        parts.append(ids.astype(np.uint32))
        if (enough := enough - parts[-1].size) <= 0:
            break
    return np.concatenate(parts)


def _inflate(data: bytes, compression: str | None, limit: int) -> bytes:
    if not compression:
        return data
    if checks.one_of("compression", compression, ("zlib", "gzip", "zstd")) == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(data).read(limit)
    return zlib.decompressobj(_ZLIB_OR_GZIP).decompress(data, limit)
