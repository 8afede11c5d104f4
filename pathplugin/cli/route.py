"""`pathplugin route`: one path, printed or drawn."""

import argparse
import re
from pathlib import Path

from pathplugin.cli import map_arguments
from pathplugin.cli.output import Outcome, check_outputs, save
from pathplugin.cli.pictures import draw_route
from pathplugin.search.results import PathStatus
from pathplugin.search.search import find_path

SUMMARY = "Print or draw the cheapest path between two cells."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("start", type=_cell, metavar="X,Y", help="the start; 0,0 is the top left")
    parser.add_argument("goal", type=_cell, metavar="X,Y", help="the goal")
    parser.add_argument("--png", type=Path, metavar="FILE", help="draw the map and the path")


def run(arguments: argparse.Namespace) -> Outcome:
    check_outputs(arguments.map, arguments.png)
    world = map_arguments.load(arguments)
    path = find_path(world, arguments.start, arguments.goal)
    if arguments.png:
        save(arguments.png, draw_route(world, path, arguments.goal))
    nodes = path.nodes.tolist()
    why = f" ({path.reason}), to the closest cell" if path.reason else ""
    lines = [
        f"{path.status}{why}: cost {path.cost:.10g}, steps {len(nodes) - 1}",
        " ".join(f"{x},{y}" for x, y in nodes),
    ]
    data = {name: getattr(path, name) for name in ("status", "reason", "cost", "expanded")}
    return Outcome(path.status is PathStatus.COMPLETE, "\n".join(lines), data | {"nodes": nodes})


def _cell(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"[\s(]*(-?\d{1,9})\s*,\s*(-?\d{1,9})[\s)]*", text):
        return int(found[1]), int(found[2])
    raise argparse.ArgumentTypeError(f"a cell is two whole numbers, such as 3,12, not {text!r}")
