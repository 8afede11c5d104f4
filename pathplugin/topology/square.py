"""Square cells. Directions run clockwise from east: 0 E, 1 SE, 2 S, 3 SW, 4 W, 5 NW, 6 N, 7 NE."""

import functools
import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Span, kernel, nan_free_kernel, routine, struct
from pathplugin.topology import overlaid_cells  # noqa: F401  (it replaces kernels for grids)
from pathplugin.topology.base import (
    CHEBYSHEV,
    EUCLIDEAN,
    MANHATTAN,
    OCTILE,
    WALKING,
    ZERO,
    Traits,
)
from pathplugin.topology.lattice import EVERY_MOVE, SNUG, Lattice
from pathplugin.topology.placement import clamped_floor, from_lines, to_lines
from pathplugin.topology.sides import BOTH_WAYS, NO_FENCE
from pathplugin.topology.tiling import Crossing, Direction, Line

NEVER, NO_CORNERS, ONE_CORNER, ALWAYS = range(4)
EAST, SOUTH, WEST, NORTH = 0, 2, 4, 6
_STRAIGHT_MOVES, _DIAGONAL_MOVES = 0b01010101, 0b10101010
_NUDGED = {1.0: 1 + 1e-8, 2.0: 2 - 1e-8}
_CLOCKWISE = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
_DIRECTION_OF = 0x123_004_765  # a digit for each cell of a 3 × 3 square, from its last to its first
_METRICS = frozenset([ZERO, EUCLIDEAN, MANHATTAN, OCTILE])
_CLEARLY = 0.99  # two sides must cost more than a diagonal, by more than rounding could hide
_POINT = 32
_ONE = 2.0**_POINT
_NEVER_CROSSES = 1e-30  # as a line's extent along an axis


@struct
class Square(Lattice):
    MOST_FOOTPRINT: ClassVar[float] = math.inf
    DIRECTIONS: ClassVar[int] = 8
    SIDE_DIRECTIONS: ClassVar[int] = _STRAIGHT_MOVES

    diagonal: int  # the rule
    diagonal_cost: float
    slant: float  # what a step sideways adds to a walk, for each step along

    def __init__(self, width: int, height: int, diagonal: int, diagonal_cost: float) -> None:
        super().__init__(width, height)
        nudged = _NUDGED.get(diagonal_cost, diagonal_cost)
        self.diagonal, self.diagonal_cost = diagonal, diagonal_cost
        self.slant = 1 if diagonal == NEVER else min(nudged, 2) - 1
        self.directions = _directions(width, diagonal_cost, nudged)

    def traits(self) -> Traits:
        return _traits(self.diagonal, self.diagonal_cost)

    def aspect(self) -> tuple[float, float]:
        return 1, 1

    def longest_step(self) -> float:
        return 1.0 if self.diagonal == NEVER else self.diagonal_cost

    def corners(self) -> NDArray[np.int64]:
        return np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)])

    def round_up(self, size: int, clearance: float) -> tuple[int, float]:
        """A disc needs a square of cells. If its side is even, the centre lies on a corner."""
        widest = max(self.width, self.placement.rows) + 1
        side = max(math.ceil(min(2 * clearance * SNUG / self.spacing(), widest)), size)
        footprint = size + (side - size) % 2
        if side == footprint and (clearance == 0 or self.diagonal <= NO_CORNERS):
            return footprint, 0.0
        return footprint, side * self.spacing() / 2

    def keep_clear(self, clearance: float) -> None:
        self.margin = max(round(2 * clearance / self.spacing()) - self.footprint, 0) // 2
        self.diagonal = min(self.diagonal, NO_CORNERS)

    @kernel
    def line_of_margin(self, node: int, index: int) -> tuple[int, int, int, int]:
        (x, y), margin = self.place_of(node), self.margin
        return x - margin, x + self.footprint - 1 + margin, y - margin + index, y - margin + index

    @kernel
    def nearest_in_cell(self, column: int, row: int, x: float, y: float) -> tuple[float, float]:
        placement = self.placement
        left, low = from_lines(placement, column, self._flipped(row + 0.5) - 0.5)
        right, high = left + placement.pitch_x, low + placement.pitch_y
        return max(min(x, right), left), max(min(y, high), low)

    @kernel
    def heading(self, index: int) -> tuple[float, float]:
        return self.directions[index].dx + 0.0, self.directions[index].dy + 0.0

    @routine
    def barred_moves(self, node: int) -> int:
        """A diagonal needs both of the ways round it."""
        barred = closed = self.closed_sides(node)
        for side in range(0, 8, 2):
            beside = self.closed_sides(self.neighbour(node, side))
            for turn in range(-1, 2, 2):
                either = closed >> side | beside >> ((side + 2 * turn) & 7)
                barred |= (either & BOTH_WAYS) << ((side + turn) & 7)
        return barred

    @kernel
    def legal_moves(self, open_around: int) -> int:
        before, after = open_around << 1, open_around >> 1 | open_around << 7
        passable = 0
        if self.diagonal == NO_CORNERS:
            passable = before & after
        elif self.diagonal == ONE_CORNER:
            passable = before | after
        elif self.diagonal == ALWAYS:
            passable = _DIAGONAL_MOVES
        return open_around & (_STRAIGHT_MOVES | passable & _DIAGONAL_MOVES)

    @kernel
    def find_row_of_moves(self, y: int) -> None:
        """Slide a window of three rows along, reading each column once."""
        width, costs, row = self.width, self.costs, y * self.width
        border = self.seam_moves(row)
        has_above, has_below = not border >> NORTH & 1, not border >> SOUTH & 1
        up, down = width * has_above, width * has_below
        exists = 0b00010001 | 0b11100000 * has_above | 0b00001110 * has_below
        above = level = below = 0
        for ahead in range(width + 1):
            above, level, below = above >> 1, level << 1 & 7, below << 1 & 15
            if ahead < width:
                above |= (costs[row + ahead - up] < math.inf) << 7
                level |= costs[row + ahead] < math.inf
                below |= (costs[row + ahead + down] < math.inf) << 1
            if ahead > 0:
                open_around = above & 0b11100000 | level & 1 | (level & 4) << 2 | below & 0b00001110
                self.moves[row + ahead - 1] = self.legal_moves(open_around & exists)
        if not self.sides.are_plain:  # the window sees neither thin walls nor seams
            is_clear = has_above and has_below and len(self.sides.closed) == 0
            for node in range(row, row + width, max(width - 1, 1) if is_clear else 1):
                self.find_moves(node)

    @kernel
    def spanning_ways(self, ways: int) -> int:
        return ways if self.diagonal == ALWAYS else ways & ~_DIAGONAL_MOVES

    @kernel
    def prune(self, node: int, ways: int, arrival: int, backward: bool, eager: bool) -> int:
        moves, is_straight = ways & EVERY_MOVE, 1 - (arrival & 1)
        ahead = (moves | moves << 8) >> arrival  # bit 0 is straight on, and bit 4 is back
        right, left = ahead & 0b00001000, ahead & 0b00100000  # whether there is a way round there
        outdone, beside = 0b00111000, right >> 1 | left << 1
        extra, straight_on = self.overlay.extra, beside * is_straight * (self.diagonal_cost <= 2)
        are_costs_known = self.footprint == 1 or len(extra) == 0
        if self.min_cost == self.max_cost:
            outdone |= straight_on
            if eager and self.diagonal_cost <= 2:
                sides = beside & ahead
                diagonals = (sides & 0b00000100) >> 1 | (sides & 0b01000000) << 1
                outdone |= beside | diagonals * is_straight
        elif backward and are_costs_known:
            # A step costs what the cell it leaves does. Without a way back, `beside` is 0.
            here = self._cost_near(extra, node, 0, 0)
            before = self._cost_near(extra, node, arrival + 4, ahead >> 4 & 1)
            if eager and self.diagonal_cost < 2:
                outdone |= straight_on * (here > (self.diagonal_cost - _CLEARLY) * before)
                outdone |= self._outdone_by_siblings(extra, node, arrival, ahead, here, before)
            outdone |= straight_on * (here == before)
        elif eager and self.diagonal_cost < 2 and are_costs_known:
            outdone |= self._outdone_ahead(node, arrival, ahead, False)
        return _without(ways, outdone, arrival)

    @kernel
    def prune_symmetric(self, node: int, ways: int, arrival: int) -> int:
        ahead, extra = (ways & EVERY_MOVE) * 0x101 >> arrival, self.overlay.extra
        if self.diagonal_cost > 2 * _CLEARLY:
            return ways
        if self.min_cost == self.max_cost:
            return self.prune(node, ways, arrival, False, True)
        before = self._cost_near(extra, node, arrival + 4, 1)
        may_cut_back = not self.has_edges or before <= self.costs[node]
        outdone = self._outdone_ahead(node, arrival, ahead, True) | 0b00111000 * may_cut_back
        return _without(ways, outdone, arrival)

    @kernel
    def _outdone_ahead(self, node: int, arrival: int, ahead: int, is_symmetric: bool) -> int:
        """The steps to either side whose ends the parent reaches as cheaply without this node."""
        extra, length, outdone = self.overlay.extra, self.directions[1].nudged, 0
        here = self._cost_near(extra, node, 0, 0)
        for sense in range(-1, 2, 2):
            front, side, has = sense & 7, 2 * sense & 7, ahead >> (3 * sense & 7) & 1
            if arrival & 1:
                sibling = self._cost_near(extra, node, arrival + 3 * sense, has)
                outdone |= (has & (sibling <= (here if is_symmetric else length * here))) << side
                continue
            has &= ahead >> side
            sibling = self._cost_near(extra, node, arrival + side, has)
            end = self._cost_near(extra, node, arrival + front, has & ahead >> front)
            if is_symmetric:  # comparisons alone, so that no rounding of the steps can differ
                before = self._cost_near(extra, node, arrival + 4, 1)
                is_cut = min(sibling, before) <= here
                is_passed = (sibling <= here) & (before == end)
            else:
                is_cut = (length - _CLEARLY) * sibling < here
                is_passed = length * (sibling - end) <= here - end
            outdone |= (has & is_cut) << side | (has & is_passed) << front
        return outdone

    @kernel
    def _outdone_by_siblings(
        self, extra: Span[float], node: int, arrival: int, ahead: int, here: float, before: float
    ) -> int:
        """The diagonals whose ends a cell beside this one reaches as cheaply, by a side."""
        length, turn = self.diagonal_cost, 2 + (arrival & 1)
        if turn == 2:
            ahead &= ahead >> 1 & 0b00000100 | ahead << 1 & 0b01000000
            dearest = before + length * (here - before)
        else:
            dearest = length * (here + before) - before
        right, left = ahead >> turn & 1, ahead >> (8 - turn) & 1
        right &= self._cost_near(extra, node, arrival + turn, right) <= dearest
        left &= self._cost_near(extra, node, arrival - turn, left) <= dearest
        return right << (turn - 1) | left << (9 - turn)

    @kernel
    def _cost_near(self, extra: Span[float], node: int, index: int, steps: int) -> float:
        node += self.directions[index & 7].offset & -steps
        return self.costs[node] + extra[node] if len(extra) else self.costs[node]

    @kernel
    def position(self, node: int) -> tuple[float, float, float]:
        x, y = self.cell_of(node)
        return x + 0.0, y + 0.0, 0.0

    @nan_free_kernel
    def measure(self, metric: int, dx: float, dy: float, dz: float) -> float:
        return self.measure_on_floor(metric, dx, dy)

    @nan_free_kernel
    def measure_on_floor(self, metric: int, dx: float, dy: float) -> float:
        if metric == WALKING:
            return max(dx, dy) + self.slant * min(dx, dy)
        if metric == EUCLIDEAN:
            return math.sqrt(dx * dx + dy * dy)
        if metric == CHEBYSHEV:
            return max(dx, dy)
        slant = min(self.diagonal_cost, 2.0) - 1 if metric == OCTILE else 1.0
        return 0.0 if metric == ZERO else max(dx, dy) + slant * min(dx, dy)

    @kernel
    def cells_within(self, distance: float) -> int:
        return clamped_floor(distance)

    @kernel
    def is_nudged(self) -> bool:
        return self.diagonal != NEVER and self.directions[1].nudged != self.diagonal_cost

    @kernel
    def centre_of(self, node: int) -> tuple[float, float]:
        x, y = self.place_of(node)
        column, row = x + self.footprint / 2, y + self.footprint / 2
        return from_lines(self.placement, column, self._flipped(row))

    @kernel
    def position_at(self, x: float, y: float) -> tuple[float, float]:
        column, row = to_lines(self.placement, x, y)
        row = self._flipped(row) - self.first_row_near(row)
        return column - self.footprint / 2, row - self.footprint / 2

    @kernel
    def cell_under(self, x: float, y: float) -> tuple[int, int]:
        (column, row), overhang = to_lines(self.placement, x, y), (self.footprint - 1) / 2
        columns, rows = clamped_floor(column - overhang), clamped_floor(row - overhang)
        return columns, int(self._flipped(rows + self.footprint)) if self.placement.flip_y else rows

    @kernel
    def _flipped(self, row: float) -> float:
        placement = self.placement
        return 2 * self.first_row_near(row) + placement.rows - row if placement.flip_y else row

    @kernel
    def start_line(self, node: int, line: Line) -> Crossing:
        """Times are kept multiplied by both extents, so that a corner is seen to be exactly hit."""
        (x, y, _), (wide, tall) = self.position(node), _extents(line)
        across = 0.5 + (x - line.x if line.dx >= 0 else line.x - x)
        down = 0.5 + (y - line.y if line.dy >= 0 else line.y - y)
        return Crossing(node, 0.0, True, across * tall, down * wide)

    @kernel
    def next_crossing(self, crossing: Crossing, line: Line) -> Crossing:
        wide, tall = _extents(line)
        node, across, down = crossing.node, crossing.across, crossing.down
        step_x, step_y = 1 if line.dx >= 0 else -1, self.width if line.dy >= 0 else -self.width
        time, is_clear = min(across, down) * (1 / (wide * tall)), True
        if self.sides.are_plain:
            if across == down and time < 1:
                is_clear = self.costs[node + step_x] + self.costs[node + step_y] < math.inf
            node += (across <= down) * step_x + (down <= across) * step_y
        elif time < 1:
            dx, dy = (across <= down) * step_x, (down <= across) * (1 if line.dy >= 0 else -1)
            node, is_clear = self._cross(node, direction_of(dx, dy))
        next_across = across + tall if across <= down else across
        return Crossing(node, time, is_clear, next_across, down + wide if down <= across else down)

    @kernel
    def skip_open(self, crossing: Crossing, line: Line) -> Crossing:
        """Nothing lies within a cell of one that has every move, so samples of the line will do.

        A wall has moves too, so each sample takes in the cell before it in its row. The sides that
        it lies beyond are counted in fixed point, which errs towards too few.
        """
        (wide, tall), first, moves = _extents(line), crossing.node, self.moves
        every = _STRAIGHT_MOVES if self.diagonal == NEVER else EVERY_MOVE
        if moves[first] != every:
            return crossing
        step_x, step_y = 1 if line.dx >= 0 else -1, self.width if line.dy >= 0 else -self.width
        longer = max(wide, tall)
        apart = 0.99 * (1 + min(2 * longer / wide, longer / tall)) if every == EVERY_MOVE else 1.0
        leaves = min(crossing.across, crossing.down)
        x = max(int((1 + (leaves - crossing.across) / tall) * _ONE) - 1, 0)
        y = max(int((1 + (leaves - crossing.down) / wide) * _ONE) - 1, 0)
        dx, dy = int(wide / longer * apart * _ONE), int(tall / longer * apart * _ONE)
        time = 1 - leaves * (1 / (wide * tall))
        if not self.sides.are_plain:  # it must not cross a seam
            column, row, _ = self.position(first)
            columns = self.width - 1 - column if line.dx >= 0 else column
            rows = self.placement.rows - 1 - row if line.dy >= 0 else row
            time = min(time, min(columns / wide, rows / tall)) * (columns < self.width - 1)
        taken, most = 0, int(max(time, 0.0) * (longer / apart))
        while taken < most:
            node = first + (x + dx >> _POINT) * step_x + (y + dy >> _POINT) * step_y
            if moves[node] != every or moves[node - step_x] != every:
                break
            taken, x, y = taken + 1, x + dx, y + dy
        x, y = x >> _POINT, y >> _POINT
        across, down = crossing.across + x * tall, crossing.down + y * wide
        return Crossing(first + x * step_x + y * step_y, crossing.time, True, across, down)

    @kernel
    def _cross(self, node: int, index: int) -> tuple[int, bool]:
        """Where a line goes that leaves a cell in some direction, and whether it is clear."""
        if (self.moves[node] & ~self.sides.irregular[node] & _STRAIGHT_MOVES) >> index & 1:
            return node + self.directions[index].offset, True
        return self._cross_with_care(node, index)

    @routine
    def _cross_with_care(self, node: int, index: int) -> tuple[int, bool]:
        target, beside = self.neighbour(node, index), 0.0
        if index & 1:
            beside = self.cost_towards(node, index - 1) + self.cost_towards(node, (index + 1) & 7)
        is_clear = target >= 0 and beside < math.inf and self.fence(node, index) == NO_FENCE
        return target if target >= 0 else node, is_clear


@kernel
def direction_of(dx: int, dy: int) -> int:
    return _DIRECTION_OF >> 4 * (3 * dy + dx + 4) & 7


@kernel
def _without(ways: int, outdone: int, arrival: int) -> int:
    """Bit 0 of `outdone` is the direction of arrival."""
    return ways & ~((outdone << arrival | outdone << arrival >> 8) & EVERY_MOVE)


@kernel
def _extents(line: Line) -> tuple[float, float]:
    return max(abs(line.dx), _NEVER_CROSSES), max(abs(line.dy), _NEVER_CROSSES)


@functools.lru_cache(maxsize=16)
def _directions(width: int, diagonal_cost: float, nudged: float) -> NDArray[Any]:
    directions = Direction.zeros(8)
    directions[:] = [
        (dx, dy, dy * width + dx, *((diagonal_cost, nudged) if dx and dy else (1, 1)))
        for dx, dy in _CLOCKWISE
    ]
    return directions


@functools.lru_cache(maxsize=16)
def _traits(diagonal: int, diagonal_cost: float) -> Traits:
    if diagonal == NEVER:
        return Traits(True, _METRICS)
    discount = min(1, diagonal_cost / math.sqrt(2))
    return Traits(True, _METRICS, frozenset([MANHATTAN]), discount, diagonal_cost not in _NUDGED)
