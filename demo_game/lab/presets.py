"""Maps that each show one thing about a search."""

from dataclasses import dataclass, field

from demo_game.lab.maps import Cell


@dataclass(frozen=True)
class Preset:
    text: str
    gates: dict[str, Cell] = field(default_factory=dict)
    """For each tunnel, a cell that every way through it must enter."""
    beside_flood_fill: bool = False


_TUNNELS = """
start 1 5
goal 19 5
#####################
#....###.....###....#
#.##.###.###.###.##.#
#.##.....###.....##.#
#.#################.#
#..~~~~~~~~~~~~~~~..#
#.#################.#
#.#################.#
#..ffff^^fff^^ffff..#
#####################
"""
_FIELD = """
start 9 7
goal 33 6
......................................
..fff....................#............
.fffff...................#....^^......
..ffff........#######....#...^^^^.....
...f................#....#....^^......
....................#.................
....................#.................
....................#.................
....................#.......~~~.......
..............#######......~~~~~......
...^^.......................~~~~~.....
..^^^^..................#....~~~..ff..
...^^^..................#........ffff.
........................#.........ff..
"""
_KEEP = """
start 2 9
goal 14 5
....................
..fff......#######..
.fffff....~#.....#..
..fff....~~#.....#..
.........~~#..^..#..
....##...~~#.....#..
.....#....~#.....#..
.....#.....#######..
.....#..............
.....#...^^^....ff..
..........^^^..ffff.
................ff..
"""

PRESETS = {
    "Three tunnels": Preset(
        _TUNNELS, {"Zig-zag road": (10, 1), "Water": (10, 5), "Forest and mountain": (10, 8)}
    ),
    "Flood fill beside A*": Preset(_FIELD, beside_flood_fill=True),
    "No solution": Preset(_KEEP),
}
