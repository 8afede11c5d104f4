"""`pathplugin route`: one path, printed or drawn."""

import argparse
import re
from pathlib import Path
from typing import Any

from pathplugin.cli import map_arguments
from pathplugin.cli.output import Outcome, check_outputs, save
from pathplugin.cli.pictures import draw_mesh_route, draw_route
from pathplugin.search.results import PathStatus
from pathplugin.search.search import find_path

SUMMARY = "Print or draw the cheapest path between two cells, or two points of a mesh."
_NUMBER = r"(-?\d{1,9}(?:\.\d*)?)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("start", type=_pair, metavar="X,Y", help="the start; 0,0 is the top left")
    add("goal", type=_pair, metavar="X,Y", help="the goal")
    add("--png", type=Path, metavar="FILE", help="draw the map and the path")
    add("--mesh", action="store_true", help="go at any angle; X,Y are the map's own pixels")
    add("--radius", type=float, metavar="R", help="the same, and keep this far from walls")


def run(arguments: argparse.Namespace) -> Outcome:
    check_outputs(arguments.map, arguments.png)
    is_mesh = arguments.mesh or arguments.radius is not None
    ends = arguments.start, arguments.goal
    for x, y in ends:
        if not is_mesh and float in (type(x), type(y)):
            raise ValueError(f"a cell is two whole numbers, not {x},{y}: for a point, add --mesh")
    world = (map_arguments.load_mesh if is_mesh else map_arguments.load)(arguments)
    path = find_path(world, *ends)
    if arguments.png:
        draw: Any = draw_mesh_route if is_mesh else draw_route
        save(arguments.png, draw(world, path, arguments.goal))
    nodes = path.nodes.tolist()
    place = "point" if is_mesh else "cell"
    why = f" ({path.reason}), to the closest {place}" if path.reason else ""
    lines = [
        f"{path.status}{why}: cost {path.cost:.10g}, steps {len(nodes) - 1}",
        " ".join(f"{x:.10g},{y:.10g}" for x, y in nodes),
    ]
    data = {name: getattr(path, name) for name in ("status", "reason", "cost", "expanded")}
    return Outcome(path.status is PathStatus.COMPLETE, "\n".join(lines), data | {"nodes": nodes})


def _pair(text: str) -> tuple[float, ...]:
    if found := re.fullmatch(rf"[\s(]*{_NUMBER}\s*,\s*{_NUMBER}[\s)]*", text):
        return tuple(float(number) if "." in number else int(number) for number in found.groups())
    raise argparse.ArgumentTypeError(f"a cell is two whole numbers, such as 3,12, not {text!r}")
