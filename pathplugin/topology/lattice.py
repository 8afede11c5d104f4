"""What every grid shares, whatever the shape of its cells.

A cell has up to eight directions. Bit `d` of `moves[node]` says that the step in direction `d` is
legal. A cursor holds the moves that are left, and above them the index of the next link.
"""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Byte, Int32, Span, Struct, entry, kernel, lowest_bit, routine, struct
from pathplugin.topology.base import BY_EDGE, EUCLIDEAN, Step, Topology
from pathplugin.topology.numbering import Nodes

EVERY_MOVE = 0xFF
SNUG = 1 - 1e-9  # of a clearance: an agent that fills a gap exactly still fits
_FAR = 2.0**52


@struct
class Direction(Struct):
    dx: Int32
    dy: Int32
    length: float  # 0 if there is no such direction
    nudged: float  # see `Step`


@struct
class Placement(Struct):
    """Where a grid lies in the game's coordinates."""

    origin_x: float
    origin_y: float
    pitch_x: float
    pitch_y: float
    flip_y: bool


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
    is_clear: bool  # it touched no blocked cell's corner on the way in, and is still on the grid
    across: float  # these two are the shape's own, to find the next crossing with
    down: float


@struct
class Lattice(Topology):
    HAS_CELLS: ClassVar[bool] = True
    NODE_LENGTH: ClassVar[int] = 2
    MOST_FOOTPRINT: ClassVar[float] = 1  # the largest `Profile.size` that it allows
    INTERLOCK: ClassVar[int] = 0  # how many rows or columns a cell juts into

    moves: Span[Byte]
    directions: Span[Direction]  # exactly eight for each kind of cell, some perhaps of length 0
    placement: Placement
    footprint: int  # the side of an agent, in cells
    margin: int  # the rings of cells round its footprint that must be open too

    def aspect(self) -> tuple[float, float]:
        """The distances between columns and between rows, of cells whose centres are 1 apart."""
        raise NotImplementedError

    def waypoints(self, nodes: Nodes) -> NDArray[np.float64]:
        points = np.empty(nodes.shape)
        _find_centres(self, nodes, points)
        return points

    def unscale(self, point: Any, distance: float) -> tuple[tuple[float, ...], float]:
        # Where cells are stretched, by their longer side: what is in range here is so in the game.
        placement, (width, height) = self.placement, self.aspect()
        side = max(placement.pitch_x / width, placement.pitch_y / height)
        return (*_find_position(self, *point), 0.0), distance / side

    def spacing(self) -> float:
        placement, (width, height) = self.placement, self.aspect()
        return min(placement.pitch_x / width, placement.pitch_y / height)

    def keep_clear(self, clearance: float) -> None:
        """Set the margin and the rule for corners, for a clearance that `round_up` gave."""
        raise NotImplementedError

    def overhang(self) -> float:
        return ((self.footprint - 1) / 2 + self.margin) * self.spacing()

    @kernel
    def line_of_margin(self, node: int, index: int) -> tuple[int, int, int, int]:
        """One straight run of the cells that an agent needs: its first and last x and y."""
        raise NotImplementedError

    @kernel
    def nearest_in_cell(self, column: int, row: int, x: float, y: float) -> tuple[float, float]:
        """The point of a cell that is nearest to another. The cell may lie outside the grid."""
        raise NotImplementedError

    @kernel
    def cells_round(self, x: float, y: float, reach: float) -> tuple[int, int, int, int]:
        """The first and last column and row within reach of a point, or one beyond the border."""
        left, one = self.cell_under(x - reach, y - reach)
        right, other = self.cell_under(x + reach, y + reach)
        spare = self.INTERLOCK
        left, right = max(left - spare, -1), min(right + spare, self.width)
        top, bottom = min(one, other) - spare, max(one, other) + spare
        return left, right, max(top, -1), min(bottom, self.height)

    @kernel
    def direction(self, node: int, index: int) -> Direction:
        return self.directions[index]

    @kernel
    def legal_moves(self, open_around: int) -> int:
        """The moves that a cell has, given which of its neighbours are open."""
        return open_around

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
        return Crossing(node, 0.0, True, 0.0, 0.0)

    @kernel
    def next_crossing(self, crossing: Crossing, line: Line) -> Crossing:
        """The next cell of a line. At a time of 1 or more the line has ended, and there is none."""
        raise NotImplementedError

    @kernel
    def ways_from(self, node: int) -> int:
        return self.moves[node] | (self.edges.first[node] << BY_EDGE if self.has_edges else 0)

    @kernel
    def next_step(self, node: int, ways: int) -> tuple[Step, int]:
        if ways & EVERY_MOVE:
            index = lowest_bit(ways)
            direction = self.direction(node, index)
            target = node + direction.dy * self.width + direction.dx
            cost, back = self.cost_of_open(target), direction.length * self.cost_of_open(node)
            step = Step(target, index, direction.length * cost, back, direction.nudged * cost)
            return step, ways & (ways - 1)
        link = self.edges.table[ways >> BY_EDGE]
        toll = 0.0 if self.costs[link.target] < math.inf else math.inf
        step = Step(link.target, BY_EDGE, link.cost + toll, link.cost_back + toll, link.cost + toll)
        return step, link.next << BY_EDGE

    @kernel
    def contains(self, x: int, y: int) -> bool:
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    @kernel
    def cost_towards(self, node: int, index: int) -> float:
        """The cost of a cell's neighbour in some direction; infinite where there is none."""
        (x, y), direction = self.cell_of(node), self.direction(node, index)
        if direction.length > 0 and self.contains(x + direction.dx, y + direction.dy):
            return self.costs[node + direction.dy * self.width + direction.dx]
        return math.inf

    @kernel
    def find_moves(self, node: int) -> None:
        open_around = 0
        for index in range(8):
            open_around |= (self.cost_towards(node, index) < math.inf) << index
        self.moves[node] = self.legal_moves(open_around)

    @kernel
    def find_row_of_moves(self, y: int) -> None:
        for node in range(y * self.width, (y + 1) * self.width):
            self.find_moves(node)

    @kernel
    def read_node(self, path: Span[Int32], index: int) -> int:
        return path[2 * index + 1] * self.width + path[2 * index]

    @kernel
    def write_node(self, path: Span[Int32], index: int, node: int) -> None:
        path[2 * index], path[2 * index + 1] = self.cell_of(node)


@routine
def line_cost(world: Lattice, node: int, line: Line) -> float:
    """A line priced by its length in each cell; infinite if it so much as touches a blocked one."""
    crossing, total = world.start_line(node, line), 0.0
    while total < math.inf:
        cost, entered = world.costs[crossing.node], crossing.time
        crossing = world.next_crossing(crossing, line)
        if crossing.time >= 1:
            total += (1 - entered) * cost
            return total * world.measure(EUCLIDEAN, line.dx, line.dy, 0.0)
        total += (crossing.time - entered) * cost if crossing.is_clear else math.inf
    return math.inf


@routine
def line_between(world: Lattice, x: float, y: float, to_x: float, to_y: float) -> tuple[int, Line]:
    """A line in the game's coordinates, and its first node: -1 if an end is outside the grid."""
    (node, x, y), (last, to_x, to_y) = _well_inside(world, x, y), _well_inside(world, to_x, to_y)
    return node if last >= 0 else -1, Line(x, y, to_x - x, to_y - y)


@kernel
def _well_inside(world: Lattice, x: float, y: float) -> tuple[int, float, float]:
    """A point's node and position, a hair off the cell's edge, lest rounding leave the grid."""
    (column, row), (x, y) = world.cell_under(x, y), world.position_at(x, y)
    if not world.contains(column, row):
        return -1, x, y
    centre_x, centre_y, _ = world.position(row * world.width + column)
    x, y = centre_x + (x - centre_x) * SNUG, centre_y + (y - centre_y) * SNUG
    return row * world.width + column, x, y


@kernel
def to_lines(placement: Placement, x: float, y: float) -> tuple[float, float]:
    """A point's distance from the origin, in columns and rows."""
    return (x - placement.origin_x) / placement.pitch_x, (
        y - placement.origin_y
    ) / placement.pitch_y


@kernel
def from_lines(placement: Placement, column: float, row: float) -> tuple[float, float]:
    x = placement.origin_x + column * placement.pitch_x
    return x, placement.origin_y + row * placement.pitch_y


@kernel
def clamped_floor(value: float) -> int:
    return math.floor(max(min(value, _FAR), -_FAR))


@entry
def find_centre(world: Lattice, node: int) -> tuple[float, float]:
    return world.centre_of(node)


@entry
def find_cell(world: Lattice, x: float, y: float) -> tuple[int, int]:
    return world.cell_under(x, y)


@entry
def find_cells(world: Lattice, points: Span[float], cells: Span[int]) -> None:
    for index in range(0, len(points), 2):
        cells[index], cells[index + 1] = world.cell_under(points[index], points[index + 1])


@entry
def _find_centres(world: Lattice, cells: Span[Int32], points: Span[float]) -> None:
    for index in range(len(cells) // 2):
        points[2 * index], points[2 * index + 1] = world.centre_of(world.read_node(cells, index))


@entry
def _find_position(world: Lattice, x: float, y: float) -> tuple[float, float]:
    return world.position_at(x, y)
