"""Where a grid's cells lie: beside one another, across seams, along lines and in the game.

`lattice.py` adds the moves that an agent can make among them.
"""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, Struct, entry, kernel, routine, struct
from pathplugin.topology.base import Box, Position, Topology
from pathplugin.topology.numbering import Nodes
from pathplugin.topology.placement import Placement
from pathplugin.topology.sides import PLAIN_SIDES, Sides, clipped, nearest_copy, wrapped


@struct
class Direction(Struct):
    dx: Int32
    dy: Int32
    offset: int  # what it adds to a node
    length: float  # 0 if there is no such direction
    nudged: float  # see `Step`


class Line(NamedTuple):
    """In the units of `position`. A walk along it takes a time of 1."""

    x: float
    y: float
    dx: float
    dy: float


class Crossing(NamedTuple):
    """Where a line enters a cell."""

    node: int
    time: float
    is_clear: bool  # it met no blocked cell's corner, closed edge or border on the way in
    across: float  # these two are the shape's own, to find the next crossing with
    down: float


@struct
class Tiling(Topology):
    HAS_CELLS: ClassVar[bool] = True
    NODE_LENGTH: ClassVar[int] = 2
    INTERLOCK: ClassVar[int] = 0  # how many rows or columns a cell juts into
    DIRECTIONS: ClassVar[int]  # how many a cell has, in order round it
    SIDE_DIRECTIONS: ClassVar[int]  # a bit for each that leads through a side, and not a corner
    SIDE_LENGTH: ClassVar[float] = 1  # of a cell whose neighbours' centres are 1 away

    directions: Span[Direction]  # exactly eight for each kind of cell, some perhaps of length 0
    placement: Placement
    sides: Sides

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self.sides = PLAIN_SIDES

    def aspect(self) -> tuple[float, float]:
        """The distances between columns and between rows, of cells whose centres are 1 apart."""
        raise NotImplementedError

    def corners(self) -> NDArray[np.int64]:
        """Those of a cell, in turn round its centre, in the largest units that make them whole."""
        raise NotImplementedError

    def wrap(self, along_x: bool, along_y: bool) -> None:
        """Join the borders that are to meet."""
        self.sides = sides = Sides()
        self.has_seams = True
        sides.wraps_x, sides.wraps_y, sides.are_plain = along_x, along_y, False
        sides.period_x = self.width if along_x else math.inf
        sides.period_y = self.placement.rows if along_y else math.inf

    def waypoints(self, nodes: Nodes) -> NDArray[np.float64]:
        points = np.empty(nodes.shape)
        find_centres(self, nodes, points)
        return points

    def unscale(self, point: Any, distance: float) -> tuple[tuple[float, ...], float]:
        # Where cells are stretched, by their longer side: what is in range here is so in the game.
        placement, (width, height) = self.placement, self.aspect()
        side = max(placement.pitch_x / width, placement.pitch_y / height)
        return (*_find_position(self, *point), 0.0), distance / side

    def fold(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Points as users write them, as the pairs that kernels take (see `stacked.py`)."""
        return points

    def unfold(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return points

    def spacing(self) -> float:
        placement, (width, height) = self.placement, self.aspect()
        return min(placement.pitch_x / width, placement.pitch_y / height)

    @kernel
    def nearest_in_cell(self, column: int, row: int, x: float, y: float) -> tuple[float, float]:
        """The point of a cell that is nearest to another. The cell may lie outside the grid."""
        raise NotImplementedError

    @kernel
    def direction(self, node: int, index: int) -> Direction:
        return self.directions[index]

    @kernel
    def heading(self, index: int) -> tuple[float, float]:
        """The change of `position` in a direction."""
        raise NotImplementedError

    @kernel
    def opposite(self, index: int) -> int:
        return (index + self.DIRECTIONS // 2) % self.DIRECTIONS

    @kernel
    def centre_of(self, node: int) -> tuple[float, float]:
        """Where an agent stands, in the game's coordinates, when it is at a node."""
        raise NotImplementedError

    @kernel
    def position_at(self, x: float, y: float) -> tuple[float, float]:
        """The `position` that a cell would have if its `centre_of` were a point."""
        raise NotImplementedError

    @kernel
    def cell_under(self, x: float, y: float) -> tuple[int, int]:
        """The cell, perhaps outside the grid, whose `centre_of` is nearest to a point."""
        raise NotImplementedError

    @kernel
    def start_line(self, node: int, line: Line) -> Crossing:
        """The first cell of a line, which starts within it."""
        return Crossing(node, 0.0, True, line.x, line.y)

    @kernel
    def next_crossing(self, crossing: Crossing, line: Line) -> Crossing:
        """The next cell of a line. At a time of 1 or more the line has ended, and there is none."""
        raise NotImplementedError

    @kernel
    def skip_open(self, crossing: Crossing, line: Line) -> Crossing:
        """This cell of a line, or a later one if nothing but open ground lies between."""
        return crossing

    @kernel
    def contains(self, x: int, y: int) -> bool:
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    @kernel
    def index_of(self, column: int, row: int) -> int:
        """The node of a cell, which may lie beyond a seam; -1 if it lies outside the grid."""
        if self.contains(column, row):
            return row * self.width + column
        x = wrapped(column, self.width, self.sides.wraps_x)
        y = wrapped(row, self.height, self.sides.wraps_y)
        return -1 if (x | y) < 0 else y * self.width + x

    @kernel
    def place_of(self, node: int) -> tuple[int, int]:
        """The reverse of `index_of`."""
        return self.cell_of(node)

    @kernel
    def first_row_near(self, row: float) -> int:
        """The first row, as `index_of` counts them, of the floor that is nearest to another."""
        return 0

    @kernel
    def lift_of(self, floor: float, y: float) -> float:
        """What `fold` adds to a point's y; NaN if it would do more than that, or raise."""
        return 0.0

    @kernel
    def shifted(self, node: int, dx: int, dy: int) -> int:
        x, y = self.place_of(node)
        return self.index_of(x + dx, y + dy)

    @routine
    def neighbour(self, node: int, index: int) -> int:
        """The cell in some direction, open or not; -1 where there is none."""
        direction = self.direction(node, index)
        return self.shifted(node, direction.dx, direction.dy) if direction.length > 0 else -1

    @kernel
    def is_flat(self) -> bool:
        return not (self.sides.wraps_x | self.sides.wraps_y)

    @kernel
    def image_near(self, x: float, y: float, near_x: float, near_y: float) -> tuple[float, float]:
        sides = self.sides
        if sides.are_plain:
            return x, y
        return nearest_copy(x, near_x, sides.period_x), nearest_copy(y, near_y, sides.period_y)

    @kernel
    def window(self, box: Box, margin: int) -> tuple[int, int, int, int]:
        left, top = box.left - margin, box.top - margin
        right, bottom = box.right + margin, box.bottom + margin
        left, right = clipped(left, right, self.width, self.sides.wraps_x)
        top, bottom = clipped(top, bottom, self.height, self.sides.wraps_y)
        return left, top, right, bottom

    @kernel
    def enclose_cells(self, box: Box, low: Position, high: Position) -> None:
        box.left, box.top = int(low[0]), int(low[1])
        box.right, box.bottom = int(high[0]), int(high[1])
        if not self.sides.are_plain:
            box.left, box.top, box.right, box.bottom = self.window(box, 0)

    @kernel
    def line_to(self, node: int, target: int) -> Line:
        """From centre to centre, by the shorter way round a grid that wraps."""
        (x, y, _), (last_x, last_y, _) = self.position(node), self.position(target)
        last_x, last_y = self.image_near(last_x, last_y, x, y)
        return Line(x, y, last_x - x, last_y - y)

    @kernel
    def write_cell(self, path: Span[Int32], index: int, x: int, y: int) -> None:
        """As `write_node`, for what `cell_of` gives."""
        path[2 * index], path[2 * index + 1] = x, y

    @kernel
    def read_node(self, path: Span[Int32], index: int) -> int:
        return path[2 * index + 1] * self.width + path[2 * index]

    @kernel
    def write_node(self, path: Span[Int32], index: int, node: int) -> None:
        x, y = self.cell_of(node)
        self.write_cell(path, index, x, y)


@kernel
def position_beyond(world: Topology, node: int, dx: int, dy: int) -> tuple[float, float, float]:
    """That of a cell so many columns and rows from a node, which may lie outside the grid."""
    x, y, z = world.position(node)
    return x + dx, y + dy, z


@entry
def find_centres(world: Tiling, cells: Span[Int32], points: Span[float]) -> None:
    for index in range(len(cells) // world.NODE_LENGTH):
        first = world.NODE_LENGTH * index
        points[first], points[first + 1] = world.centre_of(world.read_node(cells, index))


@entry
def _find_position(world: Tiling, x: float, y: float) -> tuple[float, float]:
    return world.position_at(x, y)
