"""Reading any of Tiled's files: maps, tilesets and object templates, in XML or JSON."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pathplugin.maps.tiled.nodes import Node, PlacedError
from pathplugin.maps.tiled.tmj import open_json
from pathplugin.maps.tiled.tmx import read_xml

_JSON_EXTENSIONS = (".json", ".tmj", ".tsj", ".tj")


@contextlib.contextmanager
def open_document(path: Path, expected: str, file: str = "") -> Iterator[Node]:
    """A file's contents in Tiled's JSON form. `expected` is the type that it must have."""
    if path.suffix.lower() in _JSON_EXTENSIONS:
        with open_json(path, file) as document:
            yield _of_type(document, expected)
    else:
        yield _of_type(read_xml(path, file), expected)


def read_linked(path: Path, expected: str) -> Node:
    """The same for a file that a map refers to, which holds no tile data."""
    file = f"its {expected} {path}"
    try:
        with open_document(path, expected, file) as document:
            return document
    except OSError as error:
        raise ValueError(f"{file}: {error.strerror}") from None


def _of_type(document: Node, expected: str) -> Node:
    found = document.get("type") or _type_of_old(document)
    if found == expected:
        return document
    cause = f"this is not a Tiled {expected}: its type is {found or 'missing'}"
    if found == "tileset" and expected == "map":
        cause = "this is a Tiled tileset, not a map: load a map that uses it"
    elif "jsonVersion" in document:
        cause = "this is an LDtk project: give the format 'ldtk'"
    raise PlacedError(document.place, cause)


def _type_of_old(document: Node) -> str | None:
    """Before version 1.0, Tiled wrote no type."""
    if "tilewidth" not in document:
        return None
    return "map" if "layers" in document else "tileset"
