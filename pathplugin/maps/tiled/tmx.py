"""Tiled's XML files, restated in the form of its JSON ones, so that one reader serves both."""

import io
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pathplugin.worlds.cells import check_size

Document = dict[str, Any]

_WHOLE = ("id", "gid", "firstgid", "hexsidelength", "tilewidth", "tileheight", "infinite")
_REAL = ("x", "y", "width", "height", "rotation", "offsetx", "offsety")
_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}


class _Builder(ElementTree.TreeBuilder):
    """Checks a map's size as soon as it is read, and turns `<tile>` elements in tile data into CSV.

    An element for each cell would take some 300 bytes.
    """

    _ids: io.StringIO | None = None  # while in tile data

    def start(self, tag: str, attributes: dict[str, str]) -> Any:
        if tag == "tile" and self._ids:
            return self._ids.write("," + attributes.get("gid", "0"))
        if tag == "map":
            size = _attributes(Element(tag, attributes))
            check_size(int(size.get("width", 0)), int(size.get("height", 0)))
        self._ids = io.StringIO() if tag in ("data", "chunk") else None
        return super().start(tag, attributes)

    def data(self, data: str) -> None:
        if not (self._ids and self._ids.tell()):
            super().data(data)

    def end(self, tag: str) -> Any:
        if self._ids:
            if tag == "tile":
                return None
            super().data(self._ids.getvalue()[1:])
            self._ids = None
        return super().end(tag)


def read_xml(path: Path) -> Document:
    try:
        root = ElementTree.parse(path, ElementTree.XMLParser(target=_Builder())).getroot()
    except (ElementTree.ParseError, LookupError) as error:  # the latter for an unknown encoding
        raise ValueError(f"this is not well-formed XML: {error}") from None
    document = _tileset(root) if root.tag == "tileset" else _attributes(root)
    if root.tag == "map":
        document.update(tilesets=[*map(_tileset, root.findall("tileset"))], layers=_layers(root))
    elif root.tag == "template":
        document |= {child.tag: _object(child) for child in root}
    return document | {"type": root.tag}


def _attributes(element: Element) -> Document:
    values: Document = dict(element.attrib)
    for name, text in element.attrib.items():
        try:
            if name in _WHOLE or name in _REAL:
                values[name] = int(text) if name in _WHOLE else float(text)
        except ValueError:
            raise ValueError(f"<{element.tag}> has {name}={text!r}, which is no number") from None
    return values


def _tileset(element: Element) -> Document:
    tiles = [_attributes(tile) | _properties(tile) for tile in element.findall("tile")]
    return _attributes(element) | {"tiles": tiles}


def _properties(element: Element) -> Document:
    found = element.findall("properties/property")
    return {"properties": {item.attrib["name"]: item.get("value", item.text) for item in found}}


def _layers(parent: Element) -> list[Document]:
    layers = []
    for element in parent:
        if element.tag in _LAYER_TYPES:
            layer = _attributes(element) | {
                "type": _LAYER_TYPES[element.tag],
                "layers": _layers(element),
                "objects": [*map(_object, element.findall("object"))],
            }
            if (data := element.find("data")) is not None:
                layer |= data.attrib
                chunks = [_attributes(chunk) | _data(chunk) for chunk in data.findall("chunk")]
                layer |= {"chunks": chunks} if chunks else _data(data)
            layers.append(layer)
    return layers


def _data(element: Element) -> Document:
    return {"data": element.text or ""}


def _object(element: Element) -> Document:
    shape = _attributes(element)
    for child in element:
        if child.tag in ("polygon", "polyline"):
            pairs = (pair.split(",") for pair in child.attrib["points"].split())
            shape[child.tag] = [{"x": float(x), "y": float(y)} for x, y in pairs]
        elif child.tag in ("ellipse", "point", "text"):
            shape[child.tag] = True
    return shape
