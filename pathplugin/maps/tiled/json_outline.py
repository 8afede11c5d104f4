"""A walk over the objects in a JSON file's bytes, which keeps none of them.

It knows tile data and sizes by the keys that lead to them, so a custom property called "data" or
"width" is neither. It judges no syntax: `json` does that afterwards.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pathplugin.maps.tiled.tile_data import Bytes, Listed

# Possessive, or `re` would keep a way back from each escape. An unclosed string ends the file.
STRING = r'"[^"\\]*+(?:\\[\s\S][^"\\]*+)*+"?'

_NUMBER = r"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?"
_TOKEN = re.compile(
    rf'\{{|\}}|"(?P<key>\w{{1,16}})"\s*+:\s*+(?P<number>{_NUMBER})?|{STRING}'.encode()
)
_SIDES = (b"x", b"y", b"width", b"height")
_ROLES = {
    ("map", b"layers"): "layer",
    ("layer", b"layers"): "layer",
    ("layer", b"chunks"): "chunk",
}


@dataclass(slots=True)
class JsonObject:
    start: int
    role: str | None
    """A map, a layer, a chunk, or none of them."""
    key: bytes | None = None
    """That of the value being read."""
    sides: dict[str, float] = field(default_factory=dict)
    has_data: bool = False
    array: Listed | None = None
    """What lies between the brackets of its tile data."""

    @property
    def takes_cells(self) -> bool:
        sized = "width" in self.sides and "height" in self.sides
        return sized and (self.has_data or self.role == "map")


def objects_in(source: Bytes) -> Iterator[JsonObject]:
    """Each object as it closes, which is the order in which `json` makes them."""
    around: list[JsonObject] = []
    position = 0
    while token := _TOKEN.search(source, position):
        start, position = token.span()
        if source[start] == ord("{"):
            role = _role_in(around[-1]) if around else "map"
            around.append(JsonObject(start, role))
        elif not around:
            return  # the file is no object, so none of Tiled's
        elif source[start] == ord("}"):
            yield around.pop()
        elif (inner := around[-1]).role:
            inner.key = token["key"]
            if inner.key in _SIDES and token["number"]:
                inner.sides[token["key"].decode()] = float(token["number"])
            elif inner.key == b"data" and inner.role != "map":
                position = _pass_data(source, position, inner)


def _role_in(parent: JsonObject) -> str | None:
    return _ROLES.get((parent.role or "", parent.key or b""))


def _pass_data(source: Bytes, start: int, owner: JsonObject) -> int:
    """Where to go on from. `find` leaps tile data many times faster than `re` walks it."""
    owner.has_data, owner.array = True, None
    opener = source[start : start + 1]
    if opener == b'"':
        stop = source.find(b'"', start + 1)
        if stop > 0 and source[stop - 1] != ord("\\"):
            return stop + 1
    elif opener == b"[":
        stop = source.find(b"]", start)
        if stop > 0 and source.find(b'"', start, stop) == source.find(b"{", start, stop) == -1:
            owner.array = Listed(source, start + 1, stop)
            return stop + 1
    return start
