"""Reading pickles of format 1, which hold each object's attributes as they then were."""

import sys
from typing import Any

from pathplugin.topology.edges import Ways, list_ways

_OF_GRIDS = {"_height", "_width", "_pitch", "_origin", "_flip_y", "_ground"}
_OF_SQUARES = {"_diagonal", "_diagonal_cost"}
_OF_HEXES = {"_layout", "_shifted_parity", "_along", "_across", "_aspect"}
_OF_GRAPHS = {
    "_count", "_axes", "_points", "_directed", "_edges", "_costs_when_open", "_cost_per_length",
}  # fmt: skip


class Ground:
    """Receives the attributes of a class that such pickles name."""


class Edges:
    """Likewise."""


for _name in ("cell_chart", "edges"):
    sys.modules[f"pathplugin.worlds.{_name}"] = sys.modules[__name__]


def from_format_1(state: Any) -> dict[str, Any]:
    if isinstance(state, tuple):
        return _from_result(state[1])
    if "_ground" in state:
        return _from_grid(state)
    if "_points" in state:
        return _from_graph(state)
    return dict(state)  # the fields of a `Within` or a config


def _from_result(slots: dict[str, Any]) -> dict[str, Any]:
    names = ("status", "reason", "nodes", "cost", "expanded", "links", "kept", "waypoints")
    return {name: slots[f"_{name}"] for name in names} | {"provisional": False}


def _from_grid(state: dict[str, Any]) -> dict[str, Any]:
    ground, shape = state["_ground"], (state["_height"], state["_width"])
    own = _OF_HEXES if "_layout" in state else _OF_SQUARES
    options = {name[1:]: state[name] for name in ("_origin", "_flip_y", *own & {"_layout"})}
    options |= {name[1:]: state[name] for name in own & _OF_SQUARES}
    return {
        "costs": ground.costs.reshape(shape),
        "options": options | {"cell_size": state["_pitch"]},
        "terrains": dict(zip(ground.terrain.ids[1:], ground.terrain.costs[1:], strict=True)),
        "codes": ground.codes,
        "links": ground.links and _ways(ground.links),
        "attributes": {name: state[name] for name in state.keys() - _OF_GRIDS - own},
    }


def _from_graph(state: dict[str, Any]) -> dict[str, Any]:
    return {
        "positions": state["_points"][: state["_count"], : state["_axes"]],
        "ways": _ways(state["_edges"]),
        "directed": state["_directed"],
        "costs_when_open": state["_costs_when_open"],
        "attributes": {name: state[name] for name in state.keys() - _OF_GRAPHS},
    }


def _ways(edges: Any) -> Ways:
    edges.table.dtype.names = "target", "next", "cost", "cost_back"
    return list_ways(edges.first, edges.table)
