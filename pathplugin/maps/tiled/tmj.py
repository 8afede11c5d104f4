"""Tiled's JSON files, as nodes that know their lines."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pathplugin.maps.tiled.nodes import Node, Place, PlacedError

_TILE_IDS = re.compile(r'("data"\s*:\s*)\[([0-9, \t\n]*+)\]')
_TO_NEXT_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])')


def read_json(path: Path, file: str) -> Node:
    try:
        # Quoted, tile ids need no Python object each, and wait until the map's size is checked.
        text = _TILE_IDS.sub(r'\1"\2"', path.read_text("utf-8-sig"))
        places = (Place(file, line) for line in _opening_lines(text))
        document = json.loads(text, strict=False, object_hook=lambda raw: Node(raw, next(places)))
    except UnicodeDecodeError as error:
        place = Place(file, len(error.object[: error.end].splitlines()))
        raise PlacedError(place, "this is not UTF-8 text: save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        cause = error.msg if error.doc else "the file is empty"
        raise PlacedError(Place(file, error.lineno), f"this is not JSON: {cause}") from None
    return document if isinstance(document, Node) else Node({}, Place(file, 1))


def _opening_lines(text: str) -> Iterator[int]:
    """The line on which each object opens, in the order in which they close. `json` tells none."""
    opened, line = [], 1
    for token in _TO_NEXT_BRACE.finditer(text):
        line += text.count("\n", *token.span())
        if token[1] == "{":
            opened.append(line)
        else:
            yield opened.pop()
