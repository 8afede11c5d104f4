"""Where nodes lie in the game's world, and which cell lies under a point.

In between stand "lines": a point's distance from the origin in columns and rows, with y counted
from row 0 even where the world is flipped.
"""

import math

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.layer import GRAPH, HEX_COLUMNS, SQUARE, Layer, cell_of, position
from pathplugin.kernels.structs import Int32, Span

_FIRST_HEX_LINE = 2 / 3  # a hexagon is 4/3 as tall as its rows are apart
_FAR = 2.0**52


@kernel
def centre_of(layer: Layer, x: int, y: int) -> tuple[float, float, float]:
    """Where an agent stands when it is at a node."""
    along, across, z = position(layer, x, y)
    if layer.shape == GRAPH:
        return along, across, z
    if layer.shape == SQUARE:
        column, row = along + layer.footprint / 2, across + layer.footprint / 2
    elif layer.shape == HEX_COLUMNS:
        column, row = across + _FIRST_HEX_LINE, along + 0.5
    else:
        column, row = along + 0.5, across + _FIRST_HEX_LINE
    row = _flipped(layer, row)
    return layer.origin_x + column * layer.pitch_x, layer.origin_y + row * layer.pitch_y, 0.0


@kernel
def cell_under(layer: Layer, x: float, y: float) -> tuple[int, int]:
    """The cell, perhaps outside the grid, whose `centre_of` is nearest to a point."""
    column, row = _lines_at(layer, x, y)
    if layer.shape == SQUARE:
        overhang = (layer.footprint - 1) / 2
        columns, rows = clamped_floor(column - overhang), clamped_floor(row - overhang)
        return columns, layer.height - layer.footprint - rows if layer.flip_y else rows
    along, across = _hex_lines(layer, column, row)
    place, line = _hex_under(layer, along, across)
    return (line, place) if layer.shape == HEX_COLUMNS else (place, line)


@kernel
def _lines_at(layer: Layer, x: float, y: float) -> tuple[float, float]:
    """Not yet flipped."""
    return (x - layer.origin_x) / layer.pitch_x, (y - layer.origin_y) / layer.pitch_y


@kernel
def _flipped(layer: Layer, row: float) -> float:
    return _extent(layer) - row if layer.flip_y else row


@kernel
def _hex_lines(layer: Layer, column: float, row: float) -> tuple[float, float]:
    """How far a point lies along the lines of hexagons, and across them from the first."""
    row = _flipped(layer, row)
    along, across = (row, column) if layer.shape == HEX_COLUMNS else (column, row)
    return along, across - _FIRST_HEX_LINE


@kernel
def _hex_under(layer: Layer, along: float, across: float) -> tuple[int, int]:
    """The nearest centre lies in one of two lines."""
    nearest, best_place, best_line = math.inf, 0, 0
    for line in range(clamped_floor(across), clamped_floor(across) + 2):
        shifted = along - 0.5 * (line & 1 == layer.shifted_parity)
        place = clamped_floor(shifted)
        dx, dy = min(abs(shifted - place - 0.5), 1.0), min(abs(across - line), 1.0)
        if dx * dx + 0.75 * dy * dy < nearest:
            nearest, best_place, best_line = dx * dx + 0.75 * dy * dy, place, line
    return best_place, best_line


@kernel
def _extent(layer: Layer) -> float:
    """The height of the whole map, in rows."""
    if layer.shape == SQUARE:
        return layer.height + 0.0
    return layer.height + (0.5 if layer.shape == HEX_COLUMNS else 2 * _FIRST_HEX_LINE - 1)


@kernel
def clamped_floor(value: float) -> int:
    return math.floor(max(min(value, _FAR), -_FAR))


@entry
def find_centres(layer: Layer, cells: Span[Int32], points: Span[float]) -> None:
    for index in range(0, len(cells), 2):
        points[index], points[index + 1], _ = centre_of(layer, cells[index], cells[index + 1])


@entry
def find_cells(layer: Layer, points: Span[float], cells: Span[int]) -> None:
    for index in range(0, len(points), 2):
        cells[index], cells[index + 1] = cell_under(layer, points[index], points[index + 1])


@entry
def find_cell(layer: Layer, x: float, y: float) -> tuple[int, int]:
    return cell_under(layer, x, y)


@entry
def find_position(layer: Layer, x: float, y: float) -> tuple[float, float]:
    """The `position` that a cell would have if its `centre_of` were a point."""
    column, row = _lines_at(layer, x, y)
    if layer.shape == SQUARE:
        return column - layer.footprint / 2, _flipped(layer, row) - layer.footprint / 2
    along, across = _hex_lines(layer, column, row)
    return along - 0.5, across


@entry
def find_centre(layer: Layer, node: int) -> tuple[float, float, float]:
    x, y = cell_of(layer, node)
    return centre_of(layer, x, y)


@entry
def find_nearest_node(layer: Layer, count: int, x: float, y: float, z: float) -> int:
    """Among the first `count` nodes of a graph."""
    nearest, best, positions = math.inf, 0, layer.positions
    for node in range(count):
        dx, dy, dz = (
            positions[3 * node] - x,
            positions[3 * node + 1] - y,
            positions[3 * node + 2] - z,
        )
        if dx * dx + dy * dy + dz * dz < nearest:
            nearest, best = dx * dx + dy * dy + dz * dz, node
    return best
