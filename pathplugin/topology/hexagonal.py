"""Hexagons in offset coordinates.

They lie in "lines", which are rows or columns; every other line is shifted by half a cell. A
position is how far along its line a cell lies, and which line that is. There are six directions,
whose steps depend on whether the line is odd.
"""

import functools
import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import kernel, nan_free_kernel, routine, struct, variant_of
from pathplugin.topology import overlaid_cells  # noqa: F401  (it replaces kernels for grids)
from pathplugin.topology.base import EUCLIDEAN, WALKING, ZERO, Traits, is_open
from pathplugin.topology.lattice import SNUG, Lattice
from pathplugin.topology.placement import clamped_floor, from_lines, to_lines
from pathplugin.topology.sides import BOTH_WAYS, WALL
from pathplugin.topology.tiling import Crossing, Direction, Line, position_beyond

_SPACING_SQUARED = 0.75  # of lines
_SPACING = math.sqrt(_SPACING_SQUARED)
_FIRST_LINE = 2 / 3  # from the edge: a hexagon is 4/3 as tall as its rows are apart
_SIDE = 0.5 / _SPACING  # of a hexagon, and so of the neck between two that have walls beside them
_EVERY_MOVE = 0b111111
# Rounding finds a centre within 0.67 of a point, and its neighbours cover 1.15 round that.
_SAMPLES_APART = 0.95
_POINT = 32
_ONE, _SPARE = 2.0**_POINT, 0.01  # that is far more than its errors add up to
# The change of position in each direction.
_ALONG, _ACROSS = (1.0, 0.5, -0.5, -1.0, -0.5, 0.5), (0.0, 1.0, 1.0, 0.0, -1.0, -1.0)


@struct
class Hexagonal(Lattice):
    RANGE_METRIC: ClassVar[int] = WALKING
    INTERLOCK: ClassVar[int] = 1
    DIRECTIONS: ClassVar[int] = 6
    SIDE_DIRECTIONS: ClassVar[int] = _EVERY_MOVE
    SIDE_LENGTH: ClassVar[float] = _SIDE

    by_columns: bool
    shifted_parity: int
    avoids_necks: bool  # a step needs an open cell beside it

    def __init__(self, width: int, height: int, by_columns: bool, shifted_parity: int) -> None:
        super().__init__(width, height)
        self.by_columns, self.shifted_parity = by_columns, shifted_parity
        self.directions = _directions(width, by_columns, shifted_parity)

    def traits(self) -> Traits:
        return Traits(True, frozenset([ZERO, EUCLIDEAN]))

    def aspect(self) -> tuple[float, float]:
        return (_SPACING, 1) if self.by_columns else (1, _SPACING)

    def corners(self) -> NDArray[np.int64]:
        pointed_top = np.array([(1, -1), (1, 1), (0, 2), (-1, 1), (-1, -1), (0, -2)])
        return pointed_top[:, ::-1] if self.by_columns else pointed_top

    def wrap(self, along_x: bool, along_y: bool) -> None:
        super().wrap(along_x, along_y)
        sides = self.sides
        if self.by_columns:
            sides.period_x, sides.period_y = sides.period_y, sides.period_x
        if sides.period_y % 2 == 1:
            axis, lines = ("x", "columns") if self.by_columns else ("y", "rows")
            raise ValueError(
                f"to wrap along {axis}, these hexagons need an even number of {lines}, not "
                f"{sides.period_y:.0f}: every other one is shifted, so the two ends would not fit"
            )

    def round_up(self, size: int, clearance: float) -> tuple[int, float]:
        """A disc fits a neck, or a cell, or so many rings of cells."""
        cells = min(clearance * SNUG / self.spacing(), self.width + self.height)
        if cells <= 0.5:
            return size, 0.0 if cells <= _SIDE / 2 else self.spacing() / 2
        return size, (math.ceil((cells + _SIDE) / _SPACING) * _SPACING - _SIDE) * self.spacing()

    def keep_clear(self, clearance: float) -> None:
        self.margin = round((clearance / self.spacing() + _SIDE) / _SPACING) - 1
        self.avoids_necks = self.margin == 0

    @kernel
    def legal_moves(self, open_around: int) -> int:
        beside = open_around << 1 | open_around >> 5 | open_around >> 1 | open_around << 5
        return open_around & beside if self.avoids_necks else open_around

    @kernel
    def heading(self, index: int) -> tuple[float, float]:
        return _ALONG[index], _ACROSS[index]

    @routine
    def barred_moves(self, node: int) -> int:
        """Thin walls make necks too."""
        barred = self.closed_sides(node)
        for index in range(6 if self.avoids_necks else 0):
            is_wide = False
            for turn in range(1, 6, 4):
                beside = self.neighbour(node, (index + turn) % 6)
                is_free = beside >= 0 and is_open(self, beside)
                is_wide |= is_free and not self._has_wall_at_corner(node, index, turn)
            barred |= 0 if is_wide else BOTH_WAYS << index
        return barred

    @kernel
    def line_of_margin(self, node: int, index: int) -> tuple[int, int, int, int]:
        along, across, _ = self.position(node)
        line, half = int(across) - self.margin + index, self.margin - abs(index - self.margin) / 2
        first = clamped_floor(along - half - self._shift(line))
        last = first + int(2 * half)
        return (line, line, first, last) if self.by_columns else (first, last, line, line)

    @kernel
    def nearest_in_cell(self, column: int, row: int, x: float, y: float) -> tuple[float, float]:
        place, line = (row, column) if self.by_columns else (column, row)
        along, across = self.position_at(x, y)
        centre = place + self._shift(line)
        # By symmetry, in the quarter that has a corner at (0.5, _SIDE / 2) and one at (0, _SIDE).
        out, up = abs(along - centre), abs(across - line) * _SPACING
        part = max(min(((0.5 - out) * 0.5 + (up - _SIDE / 2) * _SIDE / 2) / _SIDE**2, 1.0), 0.0)
        if up > _SIDE / 2 and up > _SIDE * (1 - out):
            out, up = 0.5 * (1 - part), _SIDE / 2 * (1 + part)
        out = min(out, 0.5)
        along = centre + math.copysign(out, along - centre)
        return self._point_at(along, line + math.copysign(up / _SPACING, across - line))

    @kernel
    def direction(self, node: int, index: int) -> Direction:
        x, y = self.cell_of(node)
        return self.directions[((x if self.by_columns else y) & 1) * 8 + index]

    @kernel
    def position(self, node: int) -> tuple[float, float, float]:
        x, y = self.cell_of(node)
        place, line = (y, x) if self.by_columns else (x, y)
        return place + self._shift(line), line + 0.0, 0.0

    @nan_free_kernel
    def measure(self, metric: int, dx: float, dy: float, dz: float) -> float:
        if metric == EUCLIDEAN:
            return math.sqrt(dx * dx + _SPACING_SQUARED * dy * dy)
        return max(dy, dx + 0.5 * dy) if metric == WALKING else 0.0

    @kernel
    def cells_within(self, distance: float) -> int:
        return clamped_floor(distance / _SPACING) + 1

    @kernel
    def centre_of(self, node: int) -> tuple[float, float]:
        along, across, _ = self.position(node)
        return self._point_at(along, across)

    @kernel
    def _point_at(self, along: float, across: float) -> tuple[float, float]:
        along, across = along + 0.5, across + _FIRST_LINE
        column, row = (across, along) if self.by_columns else (along, across)
        return from_lines(self.placement, column, self._flipped(row))

    @kernel
    def position_at(self, x: float, y: float) -> tuple[float, float]:
        along, across = self._lines_at(x, y)
        return along - 0.5, across

    @kernel
    def cell_under(self, x: float, y: float) -> tuple[int, int]:
        along, across = self._lines_at(x, y)
        return self._nearest_cell(along, across)

    @kernel
    def _nearest_cell(self, along: float, across: float) -> tuple[int, int]:
        """To what `_lines_at` gives. Its centre lies in one of two lines."""
        nearest, best_place, best_line = math.inf, 0, 0
        for line in range(clamped_floor(across), clamped_floor(across) + 2):
            shifted = along - self._shift(line)
            place = clamped_floor(shifted)
            dx, dy = min(abs(shifted - place - 0.5), 1.0), min(abs(across - line), 1.0)
            squared = dx * dx + _SPACING_SQUARED * dy * dy
            if squared < nearest:
                nearest, best_place, best_line = squared, place, line
        return (best_line, best_place) if self.by_columns else (best_place, best_line)

    @kernel
    def next_crossing(self, crossing: Crossing, line: Line) -> Crossing:
        """A line leaves a hexagon where it gets as near to a neighbour's centre as to this one."""
        node, time, target, touched = crossing.node, 1.0, crossing.node, 0.0
        x, y, _ = self.position(node)
        x, y = self.image_near(x, y, crossing.across, crossing.down)  # it may have crossed seams
        leaves_by = 0
        for index in range(6):
            out_x, out_y = _ALONG[index], _SPACING_SQUARED * _ACROSS[index]
            gap = 0.5 - (line.x - x) * out_x - (line.y - y) * out_y
            speed = line.dx * out_x + line.dy * out_y
            if speed > 0 and gap / speed <= time:
                beside = 0.0 if self.moves[node] >> index & 1 else math.inf
                if gap / speed < time:
                    time, touched, leaves_by = gap / speed, beside, index
                    target = node + self.direction(node, index).offset
                touched = max(touched, beside)  # with two, it goes through a corner
        is_clear = touched < math.inf
        if not self.sides.are_plain and time < 1:
            out_x, out_y = line.x + line.dx * time - x, line.y + line.dy * time - y
            is_clear = is_clear and not self._meets_end_of_wall(node, leaves_by, out_x, out_y)
            target = self.neighbour(node, leaves_by)
            target = target if target >= 0 else node
            x, y = x + _ALONG[leaves_by], y + _ACROSS[leaves_by]
        return Crossing(target, time, is_clear, x, y)

    @kernel
    def skip_open(self, crossing: Crossing, line: Line) -> Crossing:
        """Round a cell that has every move, a disc is clear. Such discs are laid along the line."""
        if self.moves[crossing.node] != _EVERY_MOVE or len(self.sides.closed):
            return crossing
        x, y, _ = self.position(crossing.node)
        image_x, image_y = self.image_near(x, y, crossing.across, crossing.down)
        along, across = line.x + 0.5 + (x - image_x), line.y + (y - image_y)
        length = max(self.measure(EUCLIDEAN, line.dx, line.dy, 0.0), _SPARE)
        time, step = crossing.time, _SAMPLES_APART / length
        samples = self._count_open(
            along + line.dx * time, across + line.dy * time, line.dx * step, line.dy * step,
            int(min((1 - time) / step * SNUG, _ONE)),
        )  # fmt: skip
        time += samples * step
        if samples == 0:
            return crossing
        column, row = self._nearest_cell(along + line.dx * time, across + line.dy * time)
        x, y = line.x + line.dx * time, line.y + line.dy * time
        return Crossing(row * self.width + column, time, True, x, y)

    @kernel
    def _count_open(self, along: float, across: float, dx: float, dy: float, most: int) -> int:
        """How many samples of a line, after a point, have every move. It counts in fixed point."""
        places, lines, to_place, to_line = self.width, self.height, 1, self.width
        if self.by_columns:
            places, lines, to_place, to_line = lines, places, to_line, to_place
        most = min(most, _steps_within(along, dx, 1.5, places - 1.0))
        most = min(most, _steps_within(across, dy, 0.5, lines - 1.5))
        x, y, moves = int(along * _ONE), int((across + 0.5) * _ONE), self.moves
        step_x, step_y = int(dx * _ONE), int(dy * _ONE)
        for taken in range(most):
            x, y = x + step_x, y + step_y
            is_shifted = (y >> _POINT ^ self.shifted_parity ^ 1) & 1
            node = (y >> _POINT) * to_line + (x - (is_shifted << _POINT - 1) >> _POINT) * to_place
            if moves[node] & moves[node - to_place] != _EVERY_MOVE:  # a wall has moves too
                return taken
        return most

    @routine
    def _meets_end_of_wall(self, node: int, index: int, x: float, y: float) -> bool:
        """Whether a point of a side, given from the centre, is a corner where a thin wall ends."""
        for turn in range(1, 6, 4):
            side = (index + turn) % 6
            if x * _ALONG[side] + y * _SPACING_SQUARED * _ACROSS[side] > 0.5 * SNUG:
                return self._has_wall_at_corner(node, index, turn)
        return False

    @kernel
    def _has_wall_at_corner(self, node: int, index: int, turn: int) -> bool:
        """Beside the step in some direction: a `turn` of 1 is to one hand, and 5 to the other."""
        is_near = self.fence(node, (index + turn) % 6) == WALL
        return is_near or self.meets_wall_beyond(node, index, 1 << (index + turn) % 6)

    @kernel
    def meets_wall_beyond(self, node: int, index: int, touched: int) -> bool:
        """At a corner, that is the edge between the two other cells."""
        for turn in range(1, 6, 4):
            near, far = (index + turn) % 6, (index + 2 * turn) % 6
            if touched >> near & 1 and self.fence(self.neighbour(node, index), far) == WALL:
                return True
        return False

    @kernel
    def _shift(self, line: int) -> float:
        return 0.5 * (line & 1 == self.shifted_parity)

    @kernel
    def _lines_at(self, x: float, y: float) -> tuple[float, float]:
        """How far a point lies along the lines, and across them from the first."""
        column, row = to_lines(self.placement, x, y)
        row = self._flipped(row)
        along, across = (row, column) if self.by_columns else (column, row)
        return along, across - _FIRST_LINE

    @kernel
    def _flipped(self, row: float) -> float:
        extent = self.height + (0.5 if self.by_columns else 2 * _FIRST_LINE - 1)
        return extent - row if self.placement.flip_y else row


@variant_of(position_beyond)
def _hexagon_beyond(world: Hexagonal, node: int, dx: int, dy: int) -> tuple[float, float, float]:
    x, y = world.cell_of(node)
    place, line = (y + dy, x + dx) if world.by_columns else (x + dx, y + dy)
    return place + world._shift(line), line + 0.0, 0.0


@kernel
def _steps_within(start: float, step: float, low: float, high: float) -> int:
    """How many steps stay between two bounds, with a little to spare."""
    room = (high - start if step > 0 else start - low) - _SPARE
    is_within = low + _SPARE <= start + step <= high - _SPARE
    return int(room / max(abs(step), 1 / _ONE)) if is_within and room > 0 else 0


@functools.lru_cache(maxsize=16)
def _directions(width: int, by_columns: bool, shifted_parity: int) -> NDArray[Any]:
    directions = Direction.zeros(16).reshape(2, 8)
    for parity in range(2):
        ahead = int(parity == shifted_parity)
        ring = [(1, 0), (ahead, 1), (ahead - 1, 1), (-1, 0), (ahead - 1, -1), (ahead, -1)]
        steps = (step[::-1] if by_columns else step for step in ring)
        directions[parity, :6] = [(dx, dy, dy * width + dx, 1, 1) for dx, dy in steps]
    return directions
