"""Reading any of Tiled's files: maps, tilesets and object templates, in XML or JSON."""

import json
from pathlib import Path

from pathplugin.maps.sheet import located
from pathplugin.maps.text import numbered_lines
from pathplugin.maps.tiled.tmx import Document, read_xml

_JSON_EXTENSIONS = (".json", ".tmj", ".tsj", ".tj")


def read_document(path: Path, expected: str) -> Document:
    """A file's contents in Tiled's JSON form. `expected` is the type that it must have."""
    document = _read_json(path) if path.suffix.lower() in _JSON_EXTENSIONS else read_xml(path)
    found = document.get("type") or _type_of_old(document)
    if found == "tileset" and expected == "map":
        raise ValueError("this is a Tiled tileset, not a map: load a map that uses it")
    if found != expected:
        raise ValueError(f"this is not a Tiled {expected}: its type is {found or 'missing'}")
    return document


def read_linked(path: Path, expected: str) -> Document:
    """The same for a file that a map refers to."""
    with located(f"its {expected} {path}"):
        try:
            return read_document(path, expected)
        except OSError as error:
            raise ValueError(error.strerror) from None


def _read_json(path: Path) -> Document:
    try:
        document = json.loads("".join(line for _, line in numbered_lines(path)))
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: this is not JSON: {error.msg}") from None
    return document if isinstance(document, dict) else {}


def _type_of_old(document: Document) -> str | None:
    """Before version 1.0, Tiled wrote no type."""
    if "tilewidth" not in document:
        return None
    return "map" if "layers" in document else "tileset"
