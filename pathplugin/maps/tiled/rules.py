"""What the class and the properties of a tile, an object or a layer mean."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pathplugin.maps.canvas import Meaning
from pathplugin.maps.sheet import Legend, checked_cost
from pathplugin.maps.tiled.nodes import Node, at

Properties = dict[str, Node]

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}

_Value = TypeVar("_Value")


class Rules(NamedTuple):
    blocked_property: str
    passable_property: str | None
    cost_property: str
    tile_shapes: bool
    legend: Legend

    def meaning(self, kind: str | None, properties: Properties) -> Meaning:
        if kind in self.legend:
            return Meaning(kind, checked_cost(f"the cost of {kind!r}", self.legend[kind]))
        cost = _read(properties, self.cost_property, checked_cost)
        return Meaning(kind, cost, self.blocks(properties))

    def blocks(self, properties: Properties) -> bool | None:
        blocked = _read(properties, self.blocked_property, _truth)
        passable = _read(properties, self.passable_property, _truth)
        return blocked if passable is None else bool(blocked) or not passable


def class_of(node: Node) -> Any:
    """Tiled 1.9 alone called it "class"."""
    return node.get("type") or node.get("class") or None


def properties_of(node: Node) -> Properties:
    """Each stays a node, so that it keeps its line."""
    given = node.get("properties")
    if isinstance(given, Node):  # before version 1.2
        return {name: Node({"value": given[name]}, given.place) for name in given}
    return {item["name"]: item for item in node.children("properties")} if given else {}


def _read(
    properties: Properties, name: str | None, convert: Callable[[str, Any], _Value]
) -> _Value | None:
    if name not in properties or (value := properties[name].get("value")) is None:
        return None
    with at(properties[name]):
        return convert(name, value)


def _truth(name: str, value: Any) -> bool:
    if str(value).lower() not in _TRUTHS:
        raise ValueError(f"{name} must be true or false, not {value!r}")
    return _TRUTHS[str(value).lower()]
