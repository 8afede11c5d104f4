"""The parts of a Tiled file, XML or JSON, and how a complaint about one gets its line.

Both formats are read into `Node`s. Code that reads a node does so inside `at(node)`, and raises
as it would anywhere. The innermost node gives the place; those around it only add their labels.
"""

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn

_ODD = "this is not as Tiled saves a map"


class Place(NamedTuple):
    file: str
    """Such as "its tileset a.tsx". Empty in the map, which `load_map` names."""
    line: int


class PlacedError(ValueError):
    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(_joined(place.file, f"line {place.line}", cause))
        self.place, self.cause = place, cause


class Node(dict[str, Any]):
    """A JSON object, or an XML element in the form of one, and where it starts."""

    __slots__ = ("place",)

    def __init__(self, fields: Mapping[str, Any], place: Place) -> None:
        super().__init__(fields)
        self.place = place

    def __missing__(self, name: str) -> NoReturn:
        raise PlacedError(self.place, f"the field {name!r} is missing: save it again in Tiled")

    def number(self, name: str, default: float | None = None) -> Any:
        value = self[name] if default is None else self.get(name, default)
        if not isinstance(value, int | float):
            raise PlacedError(self.place, f"{name} must be a number, not {value!r}")
        if isinstance(value, float) and not math.isfinite(value):
            raise PlacedError(self.place, f"{name} must be finite, not {value}")
        return value

    def child(self, name: str) -> "Node":
        if not isinstance(found := self[name], Node):
            raise PlacedError(self.place, f"{_ODD} ({name} must be an object)")
        return found

    def children(self, name: str) -> "list[Node]":
        found = self.get(name, [])
        if not isinstance(found, Iterable) or not all(isinstance(each, Node) for each in found):
            raise PlacedError(self.place, f"{_ODD} ({name} must be a list of objects)")
        return [*found]


@contextlib.contextmanager
def at(node: object, label: str = "") -> Iterator[None]:
    """Blame `node` for what goes wrong. If it is no `Node`, the one around it gets the blame."""
    place = node.place if isinstance(node, Node) else None
    try:
        yield
    except PlacedError as error:
        if place and place.file != error.place.file:
            raise
        raise PlacedError(error.place, _joined(label, error.cause)) from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else f"{_ODD} ({error})"
        message = _joined(label, str(cause))
        raise (PlacedError(place, message) if place else ValueError(message)) from None


def _joined(*parts: str) -> str:
    return ": ".join(filter(None, parts))
