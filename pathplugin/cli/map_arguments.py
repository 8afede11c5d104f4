"""The arguments that say which map to load, and how."""

import argparse
from pathlib import Path
from typing import Any, get_args

from pathplugin.maps.loading import EXTENSIONS, MapOptions, load_map
from pathplugin.worlds.grid import Diagonal, Grid
from pathplugin.worlds.hex_grid import HexGrid, Layout

_FLAGS = {
    "blocked_layers=[...]": "--blocked-layer NAME",
    "blocked_layers=[]": "--no-blocked-layers",
    "blocked_objects=[...]": "--blocked-object NAME",
    "a blocked_property": "--blocked-property NAME",
    "a passable_property": "--passable-property NAME",
    "tile_shapes=True": "--tile-shapes",
    "as_costs=True": "--as-costs",
    "level=...": "--level NAME",
    "default_cost=0": "--default-cost 0",
    "a default_cost": "--default-cost COST",
    "Add it to the legend": "Add it with --legend KEY=COST",
    "in a legend": "with --legend KEY=COST",
    "a cost in the legend": "a cost with --legend KEY=COST",
}


def add_to(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "map",
        type=Path,
        metavar="MAP",
        help="a Tiled, LDtk, Moving AI, text, CSV, .npy or PNG file",
    )
    group = parser.add_argument_group("reading the map")
    add = group.add_argument
    add("--format", choices=EXTENSIONS, help="default: by the file's extension")
    add(
        "--legend",
        action="append",
        type=_legend_entry,
        metavar="KEY=COST",
        help="the cost of a character, value, colour or class; 0 blocks (repeatable)",
    )
    add("--default-cost", type=float, metavar="COST", help="the cost of all that the legend omits")
    add("--as-costs", action="store_true", default=None, help="a CSV holds costs, not tile ids")
    add("--level", type=_level, metavar="NAME", help="an LDtk level's name, iid or index")
    walls = group.add_mutually_exclusive_group()
    walls.add_argument(
        "--blocked-layer",
        action="append",
        dest="blocked_layers",
        metavar="NAME",
        help="a Tiled or LDtk layer of walls (repeatable)",
    )
    walls.add_argument(
        "--no-blocked-layers",
        action="store_const",
        const=[],
        dest="blocked_layers",
        help="no layer is a wall",
    )
    add(
        "--blocked-object",
        action="append",
        dest="blocked_objects",
        metavar="NAME",
        help="the name or class of objects that are walls (repeatable)",
    )
    add("--blocked-property", metavar="NAME", help="a property true on walls (default: blocked)")
    add("--passable-property", metavar="NAME", help="a property false on walls")
    add("--cost-property", metavar="NAME", help="the property of costs (default: cost)")
    add("--tile-shapes", action="store_true", default=None, help="tiles' collision shapes block")
    add("--diagonal", choices=get_args(Diagonal), help="the diagonal rule (default: no_corners)")
    add("--layout", choices=get_args(Layout), help="read the cells as hexagons")
    add("--wrap", choices=("x", "y", "xy"), help="the axes along which the map's borders meet")


def load(arguments: argparse.Namespace) -> Grid | HexGrid:
    return load_map(arguments.map, **_options_in(arguments))


def load_mesh(arguments: argparse.Namespace) -> Any:
    from pathplugin.maps.navmeshes import load_navmesh

    options = _options_in(arguments)
    return load_navmesh(arguments.map, radius=arguments.radius or 0, flip_y=False, **options)


def _options_in(arguments: argparse.Namespace) -> Any:
    options: Any = {
        name: value
        for name, value in vars(arguments).items()
        if name in MapOptions.__annotations__ and value is not None
    }
    if "legend" in options:
        options["legend"] = dict(options["legend"])
    return options


def in_flags(message: str) -> str:
    """Restate a loader's advice, which names keyword options, for the command line."""
    for option, flag in _FLAGS.items():
        message = message.replace(option, flag)
    return message


def _level(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _legend_entry(text: str) -> tuple[str, float]:
    key, _, cost = text.rpartition("=")
    try:
        if key:
            return key, float(cost)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write KEY=COST, such as w=4, not {text!r}")
