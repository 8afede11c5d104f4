"""Floors of square cells, which only links join.

Their rows follow one another, so node `(z * rows + y) * width + x` is the cell (x, y, z).

Kernels that take a cell or a point take it *folded* into one plane, in which each floor lies
`_ROWS_APART` rows beyond the last. So to lines and crowds, floors are distant parts of a map.
"""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, kernel, nan_free_kernel, struct
from pathplugin.topology.base import WALKING, ZERO, Box, Position
from pathplugin.topology.numbering import Nodes
from pathplugin.topology.placement import clamped_floor
from pathplugin.topology.sides import clipped, wrapped
from pathplugin.topology.square import Square
from pathplugin.topology.tiling import find_centres

MOST_FLOORS = 1024
_ROW_BITS = 15
_ROWS_APART = 1 << _ROW_BITS
_SPARE_ROWS = 12_288  # on each side of the tallest floor
_STOREY = 2.0**17  # in the units of `position`: farther than any two cells of a floor, or any range


@struct
class Stacked(Square):
    NODE_LENGTH: ClassVar[int] = 3

    @property
    def storey(self) -> float:
        """How far apart along y folding puts two floors, in the game's coordinates."""
        return _ROWS_APART * self.placement.pitch_y

    def waypoints(self, nodes: Nodes) -> NDArray[np.float64]:
        points, level = np.empty(nodes.shape), nodes.copy()
        points[..., 2], level[..., 2] = nodes[..., 2], 0  # folding would round them
        find_centres(self, level, points)
        return points

    def unscale(self, point: Any, distance: float) -> tuple[tuple[float, ...], float]:
        (x, y, _), distance = super().unscale(point, distance)
        return (x, y, float(self.unfold(np.array(point))[2]) * _STOREY), distance

    def fold(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        floors, count = points[..., 2], self.height // self.placement.rows
        if (wrong := (floors != np.floor(floors)) | (floors < 0) | (floors >= count)).any():
            raise ValueError(
                f"there is no floor {floors[wrong][0]:g}: a point is (x, y, floor), and the floors "
                f"are numbered 0 to {count - 1}"
            )
        low, pitch, folded = self.placement.origin_y, self.placement.pitch_y, points[..., :2].copy()
        lowest, highest = low + (1 - _SPARE_ROWS) * pitch, low + (_SPARE_ROWS + 8191) * pitch
        folded[..., 1] = folded[..., 1].clip(lowest, highest) + floors * self.storey
        return folded

    def unfold(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        x, y, pitch = points[..., 0], points[..., 1], self.placement.pitch_y
        floors = ((y - self.placement.origin_y) / pitch + _SPARE_ROWS) // _ROWS_APART
        return np.stack([x, y - floors * self.storey, floors], axis=-1)

    @kernel
    def first_row_near(self, row: float) -> int:
        return (clamped_floor(row) + _SPARE_ROWS) & -_ROWS_APART

    @kernel
    def lift_of(self, floor: float, y: float) -> float:
        placement = self.placement
        is_floor = 0 <= floor * placement.rows < self.height and floor == math.floor(floor)
        is_near = abs(y - placement.origin_y) < _SPARE_ROWS / 3 * placement.pitch_y
        return floor * (_ROWS_APART * placement.pitch_y) if is_floor and is_near else math.nan

    @kernel
    def _unfolded(self, row: int) -> tuple[int, int]:
        """The row within its floor, and the number of rows before that floor."""
        floor = (row + _SPARE_ROWS) >> _ROW_BITS
        return row - floor * _ROWS_APART, floor * self.placement.rows

    @kernel
    def contains(self, x: int, y: int) -> bool:
        y, before = self._unfolded(y)
        return 0 <= x < self.width and 0 <= y < self.placement.rows and 0 <= before < self.height

    @kernel
    def index_of(self, column: int, row: int) -> int:
        y, before = self._unfolded(row)
        x = wrapped(column, self.width, self.sides.wraps_x)
        y = wrapped(y, self.placement.rows, self.sides.wraps_y)
        is_outside = (x | y | before) < 0 or before >= self.height
        return -1 if is_outside else (before + y) * self.width + x

    @kernel
    def place_of(self, node: int) -> tuple[int, int]:
        x, y, z = self._cell_and_floor(node)
        return x, y + z * _ROWS_APART

    @kernel
    def position(self, node: int) -> tuple[float, float, float]:
        x, y, z = self._cell_and_floor(node)
        return x + 0.0, y + 0.0, z * _STOREY

    @kernel
    def _cell_and_floor(self, node: int) -> tuple[int, int, int]:
        x, y = self.cell_of(node)
        z = self._floor_of(y)
        return x, y - z * self.placement.rows, z

    @kernel
    def _floor_of(self, y: int) -> int:
        return int((y + 0.5) * self.placement.floors_per_row)

    @nan_free_kernel
    def measure(self, metric: int, dx: float, dy: float, dz: float) -> float:
        """Stairs may cost nothing, so floors add nothing to a walk."""
        climb = 0.0 if (metric == WALKING) | (metric == ZERO) else abs(dz)
        return self.measure_on_floor(metric, dx, dy) + climb

    @kernel
    def cells_within(self, distance: float) -> int:
        return clamped_floor(distance) if 2 * distance < _STOREY else self.width + self.height

    @kernel
    def is_flat(self) -> bool:
        return False

    @kernel
    def window(self, box: Box, margin: int) -> tuple[int, int, int, int]:
        """It runs on into other floors, where a search for the closest node has to go."""
        rows = self.placement.rows
        left, right = clipped(box.left - margin, box.right + margin, self.width, self.sides.wraps_x)
        top, bottom = box.top - margin, box.bottom + margin
        first, last = self._floor_of(box.top) * rows, (self._floor_of(box.bottom) + 1) * rows - 1
        if self.sides.wraps_y and (top < first or bottom > last or last - first >= rows):
            top, bottom = min(top, first), max(bottom, last)
        return left, max(top, 0), right, min(bottom, self.height - 1)

    @kernel
    def enclose_cells(self, box: Box, low: Position, high: Position) -> None:
        sides, rows = self.sides, self.placement.rows
        box.left, box.right = clipped(int(low[0]), int(high[0]), self.width, sides.wraps_x)
        top, bottom = clipped(int(low[1]), int(high[1]), rows, sides.wraps_y)
        box.top = top + math.floor(low[2] / _STOREY + 0.5) * rows
        box.bottom = bottom + math.floor(high[2] / _STOREY + 0.5) * rows

    @kernel
    def write_cell(self, path: Span[Int32], index: int, x: int, y: int) -> None:
        z = self._floor_of(y)
        y -= z * self.placement.rows
        path[3 * index], path[3 * index + 1], path[3 * index + 2] = x, y, z

    @kernel
    def read_node(self, path: Span[Int32], index: int) -> int:
        y = path[3 * index + 2] * self.placement.rows + path[3 * index + 1]
        return y * self.width + path[3 * index]
