"""Reading any of Tiled's files: maps, tilesets and object templates, in XML or JSON."""

from pathlib import Path

from pathplugin.maps.tiled.nodes import Node, PlacedError
from pathplugin.maps.tiled.tmj import read_json
from pathplugin.maps.tiled.tmx import read_xml

_JSON_EXTENSIONS = (".json", ".tmj", ".tsj", ".tj")


def read_document(path: Path, expected: str, file: str = "") -> Node:
    """A file's contents in Tiled's JSON form. `expected` is the type that it must have."""
    read = read_json if path.suffix.lower() in _JSON_EXTENSIONS else read_xml
    return _of_type(read(path, file), expected)


def read_linked(path: Path, expected: str) -> Node:
    """The same for a file that a map refers to."""
    file = f"its {expected} {path}"
    try:
        return read_document(path, expected, file)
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
