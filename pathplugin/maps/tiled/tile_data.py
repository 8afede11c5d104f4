"""Tile ids, out of each of Tiled's encodings. Nothing is inflated beyond its layer's size."""

import base64
import io
import zlib
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from pathplugin.maps.tiled.nodes import Node
from pathplugin.runtime import checks

BLOCK = 1 << 18  # characters to parse at a time

_ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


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
    if not isinstance(data, str) or not data or data.isspace():
        return np.array(data if isinstance(data, list) else [], np.uint32)
    if layer.get("encoding") != "base64":
        return _read_listed(data, enough)
    packed = _inflate(base64.b64decode(data), layer.get("compression"), 4 * enough)
    return np.frombuffer(packed, "<u4")


def _read_listed(text: str, enough: int) -> NDArray[np.uint32]:
    """By blocks, since splitting takes tens of bytes for each number in a row."""
    parts, start = [], 0
    while start <= len(text) and enough > 0:
        stop = comma if (comma := text.find(",", start + BLOCK)) >= 0 else len(text)
        row = " ".join(text[start:stop].splitlines()).strip() or " "  # it skips an empty row
        parts.append(np.array(row.split(","), np.uint32))
        start, enough = stop + 1, enough - parts[-1].size
    return np.concatenate(parts)


def _inflate(data: bytes, compression: str | None, limit: int) -> bytes:
    if not compression:
        return data
    if checks.one_of("compression", compression, ("zlib", "gzip", "zstd")) == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read(limit)
    return zlib.decompressobj(_ZLIB_OR_GZIP).decompress(data, limit)
