"""Tiled's XML files, restated in the form of its JSON ones, so that one reader serves both."""

import io
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pathplugin.maps.tiled.boxes import Extent
from pathplugin.maps.tiled.nodes import Node, Place, PlacedError

_WHOLE = ("id", "gid", "firstgid", "hexsidelength", "tilewidth", "tileheight", "infinite")
_REAL = ("x", "y", "width", "height", "rotation", "offsetx", "offsety")
_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "imagelayer": "imagelayer",
    "group": "group",
}


class _Element(Element):
    place: Place


class _Reader:
    """Checks a map's size as soon as it is read, and turns `<tile>` elements in tile data into CSV.

    An element for each cell would take some 300 bytes. ElementTree's own parser tells no lines.
    """

    def __init__(self, file: str) -> None:
        self._file, self._extent = file, Extent()
        self._ids: io.StringIO | None = None  # while in tile data
        self._tree = TreeBuilder(element_factory=_Element)
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.CharacterDataHandler = self._text
        self._parser.EndElementHandler = self._end

    def read(self, path: Path) -> Element:
        try:
            with path.open("rb") as raw:
                self._parser.ParseFile(raw)
        except PlacedError:
            raise
        except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: an encoding
            cause = str(error).partition(": line ")[0]
            raise PlacedError(self._place(), f"this is not well-formed XML: {cause}") from None
        finally:
            del self._parser  # its handlers refer to us, which would keep the tree in memory
        return self._tree.close()

    def _place(self) -> Place:
        return Place(self._file, self._parser.CurrentLineNumber)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "tile" and self._ids:
            self._ids.write("," + attributes.get("gid", "0"))
            return
        self._ids = io.StringIO() if tag in ("data", "chunk") else None
        element: Any = self._tree.start(tag, attributes)
        element.place = self._place()
        if tag in ("map", "chunk"):
            self._extent.add(Node({"width": 0, "height": 0} | _node(element), element.place))

    def _text(self, text: str) -> None:
        if not (self._ids and self._ids.tell()):
            self._tree.data(text)

    def _end(self, tag: str) -> None:
        if self._ids:
            if tag == "tile":
                return
            self._tree.data(self._ids.getvalue()[1:])
            self._ids = None
        self._tree.end(tag)


def read_xml(path: Path, file: str) -> Node:
    root = _Reader(file).read(path)
    document = _tileset(root) if root.tag == "tileset" else _node(root)
    if root.tag == "map":
        document.update(tilesets=[*map(_tileset, root.findall("tileset"))], layers=_layers(root))
    elif root.tag == "template":
        document |= {child.tag: _object(child) for child in root}
    document["type"] = root.tag
    return document


def _node(element: Any, **more: Any) -> Node:
    node = Node(element.attrib | more, element.place)
    for name, text in element.attrib.items():
        try:
            if name in _WHOLE or name in _REAL:
                node[name] = int(text) if name in _WHOLE else float(text)
        except ValueError:
            cause = f"<{element.tag}> has {name}={text!r}, which is no number"
            raise PlacedError(node.place, cause) from None
    return node


def _tileset(element: Element) -> Node:
    parts = {child.tag: _node(child) for child in element if child.tag in ("tileoffset", "grid")}
    return _node(element, tiles=[*map(_tile, element.findall("tile"))], **parts)


def _tile(element: Element) -> Node:
    tile = _node(element, properties=_properties(element))
    if (image := element.find("image")) is not None:
        tile |= {f"image{name}": value for name, value in _node(image).items()}
    if (shapes := element.find("objectgroup")) is not None:
        tile["objectgroup"] = _layer(shapes)
    return tile


def _properties(element: Element) -> list[Node]:
    found = element.findall("properties/property")
    return [_node(item, value=item.get("value", item.text)) for item in found]


def _layers(parent: Element) -> list[Node]:
    return [_layer(element) for element in parent if element.tag in _LAYER_TYPES]


def _layer(element: Element) -> Node:
    objects = [*map(_object, element.findall("object"))]
    layer = _node(element, type=_LAYER_TYPES[element.tag], layers=_layers(element), objects=objects)
    layer["properties"] = _properties(element)
    if (data := element.find("data")) is not None:
        layer |= data.attrib
        chunks = [_node(chunk, data=chunk.text or "") for chunk in data.findall("chunk")]
        layer |= {"chunks": chunks} if chunks else {"data": _node(data, text=data.text)}
    return layer


def _object(element: Element) -> Node:
    shape = _node(element)
    for child in element:
        if child.tag in ("polygon", "polyline"):
            shape[child.tag] = _points(_node(child))
        elif child.tag in ("ellipse", "capsule", "point", "text"):
            shape[child.tag] = True
        elif child.tag == "properties":
            shape["properties"] = _properties(element)
    return shape


def _points(line: Node) -> list[Node]:
    points = []
    for pair in line["points"].split():
        try:
            x, y = map(float, pair.split(","))
        except ValueError:
            raise PlacedError(line.place, f"the point {pair!r} is not two numbers") from None
        points.append(Node({"x": x, "y": y}, line.place))
    return points
