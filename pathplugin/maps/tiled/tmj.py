"""Tiled's JSON files, read without a Python object for each cell.

Tiled sorts keys, so a map's width follows all its tiles. Hence two passes over the mapped file:
one checks the size and keeps nothing; the other gives `json` all but the arrays of tile ids.
"""

import contextlib
import io
import json
import mmap
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pathplugin.maps.tiled.boxes import Extent
from pathplugin.maps.tiled.json_outline import STRING, objects_in
from pathplugin.maps.tiled.nodes import Node, Place, PlacedError
from pathplugin.maps.tiled.tile_data import BLOCK, Bytes, Listed

_STRING_OR_BRACE = re.compile(rf"{STRING}|(\{{)|(\}})")
_DIGIT = re.compile(rb"\d")


@contextlib.contextmanager
def open_json(path: Path, file: str) -> Iterator[Node]:
    """The file's outermost object, whose tile data can be decoded until the block ends."""
    if not path.stat().st_size:  # which cannot be mapped
        raise PlacedError(Place(file, 1), "this is not JSON: the file is empty")
    with path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as source:
        _check_size(source, file)
        yield _parse(source, file)


def _check_size(source: Bytes, file: str) -> None:
    extent = Extent()
    for each in objects_in(source):
        if each.takes_cells:
            try:
                extent.add(each.sides)
            except ValueError as error:
                raise PlacedError(Place(file, _line(source, each.start)), str(error)) from None


def _parse(source: Bytes, file: str) -> Node:
    rest, arrays = _without_arrays(source)
    try:
        text = io.TextIOWrapper(io.BytesIO(rest), "utf-8-sig").read()
        objects = enumerate(_opening_lines(text))

        def node(fields: dict[str, Any]) -> Node:
            index, line = next(objects)
            if index in arrays:
                fields["data"] = arrays[index]
            return Node(fields, Place(file, line))

        document = json.loads(text, object_hook=node)
    except UnicodeDecodeError as error:
        place = Place(file, _line(error.object, error.start))
        raise PlacedError(place, "this is not UTF-8 text: save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise PlacedError(Place(file, error.lineno), f"this is not JSON: {error.msg}") from None
    return document if isinstance(document, Node) else Node({}, Place(file, 1))


def _without_arrays(source: Bytes) -> tuple[bytes, dict[int, Listed]]:
    """The file with only the line ends of its arrays of ids, and those by their owner's number.

    An array of anything but whole numbers stays, for `json` to read or refuse.
    """
    found = [(each.array, index) for index, each in enumerate(objects_in(source)) if each.array]
    kept: list[bytes] = []
    arrays, position = {}, 0
    for array, index in sorted(found, key=lambda pair: pair[0].start):
        ends = b"".join(block.translate(None, b"0123456789, \t") for block in array.blocks())
        if _DIGIT.search(*array) and not ends.strip(b"\r\n"):
            kept += source[position : array.start], ends
            arrays[index], position = array, array.stop
    return b"".join([*kept, source[position:]]), arrays


def _opening_lines(text: str) -> Iterator[int]:
    """The line on which each object opens, in the order in which they close."""
    opened, line, position = [], 1, 0
    for token in _STRING_OR_BRACE.finditer(text):
        if token[1]:
            line, position = line + text.count("\n", position, token.start()), token.start()
            opened.append(line)
        elif token[2]:
            yield opened.pop()


def _line(source: Bytes, position: int) -> int:
    line = 1
    for start in range(0, position, BLOCK):
        block = source[start : min(start + BLOCK, position)]
        after_cr = source[start - 1 : start] == b"\r" and block.startswith(b"\n")
        line += block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n") - after_cr
    return line
