"""Filling in a grid's layer (see layer.py): its costs and its moves."""

import math

from pathplugin.kernels.compiler import entry, kernel
from pathplugin.kernels.layer import SQUARE, Layer, cell_of, contains, cost_towards, legal_moves
from pathplugin.kernels.structs import Byte, Int16, Int32, Span

# Sums and ratios of costs within these bounds stay finite.
LOWEST_COST, HIGHEST_COST = 1e-100, 1e100
_BLOCK = 128


@entry
def clean_costs(costs: Span[float]) -> tuple[int, float, float]:
    """Turn every way of saying "blocked" into infinity.

    Returns the index of a cost that is out of bounds, or -1, and the range of the open costs.
    """
    for index in range(len(costs)):
        costs[index] = math.inf if costs[index] <= 0 else costs[index]
    low, high = HIGHEST_COST, 0.0
    for first in range(0, len(costs), _BLOCK):
        last, news = min(first + _BLOCK, len(costs)), 0
        for index in range(first, last):  # with no branch, this compiles to vector code
            news += not (
                (low <= costs[index]) & (costs[index] <= high) | (costs[index] == math.inf)
            )
        for index in range(first, last if news else first):
            if costs[index] != math.inf:
                if not LOWEST_COST <= costs[index] <= HIGHEST_COST:
                    return index, low, high
                low, high = min(low, costs[index]), max(high, costs[index])
    return -1, low, high


@entry
def find_all_moves(layer: Layer) -> None:
    for y in range(layer.height):
        if layer.shape == SQUARE:
            _find_moves_along_row(layer, y)
        else:
            for x in range(layer.width):
                _find_moves(layer, x, y)


@kernel
def _find_moves_along_row(layer: Layer, y: int) -> None:
    """Slide a window of three rows along, reading each column once."""
    width, costs, row = layer.width, layer.costs, y * layer.width
    has_above, has_below = y > 0, y < layer.height - 1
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
            layer.moves[row + ahead - 1] = legal_moves(layer.diagonal, open_around & exists)


@entry
def find_moves(layer: Layer, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        x, y = cell_of(layer, nodes[index])
        _find_moves(layer, x, y)


@kernel
def _find_moves(layer: Layer, x: int, y: int) -> None:
    open_around = 0
    for direction in range(8):
        open_around |= (cost_towards(layer, x, y, direction) < math.inf) << direction
    layer.moves[y * layer.width + x] = legal_moves(layer.diagonal, open_around)


@entry
def write_costs(
    layer: Layer, nodes: Span[Int32], costs: Span[float], changed: Span[Int32], raised: Span[Int32]
) -> tuple[int, int, bool, bool]:
    """Give nodes new costs, and list those that this changes, and those that it raises.

    Returns how many there are of each, and whether any opened and any closed.
    """
    count, rises, opened, closed = 0, 0, False, False
    for index in range(len(nodes)):
        node = nodes[index]
        before, after = layer.costs[node], costs[index]
        if before != after:
            layer.costs[node], changed[count], raised[rises] = after, node, node
            count, rises = count + 1, rises + (after > before)
            opened, closed = opened or before == math.inf, closed or after == math.inf
            if after < math.inf:
                layer.min_cost = min(layer.min_cost, after)
                layer.max_cost = max(layer.max_cost, after)
    return count, rises, opened, closed


@entry
def list_nearby(
    layer: Layer, nodes: Span[Int32], low: int, high: int, marks: Span[Byte], nearby: Span[Int32]
) -> int:
    """List once each cell that lies `low` to `high` columns and rows from one of `nodes`.

    Returns how many. `marks` is zero before and after.
    """
    count = 0
    for index in range(len(nodes)):
        x, y = cell_of(layer, nodes[index])
        for row in range(max(y + low, 0), min(y + high + 1, layer.height)):
            for column in range(max(x + low, 0), min(x + high + 1, layer.width)):
                cell = row * layer.width + column
                if not marks[cell]:
                    marks[cell], nearby[count] = 1, cell
                    count += 1
    for index in range(count):
        marks[nearby[index]] = 0
    return count


@entry
def price_footprints(
    layer: Layer, cell_costs: Span[float], terrain: Span[Int16], terrain_costs: Span[float],
    nodes: Span[Int32], costs: Span[float],
) -> None:  # fmt: skip
    """Put into `costs` the dearest cell under a footprint at each of `nodes`.

    `terrain_costs` overrides `cell_costs` where it is not zero. Along a row only the footprint's
    new column is read, until the dearest column drops out of it.
    """
    side, dearest, dearest_x = layer.footprint, 0.0, -1
    for index in range(len(nodes)):
        x, y = cell_of(layer, nodes[index])
        if not contains(layer, x + side - 1, y + side - 1):
            costs[index], dearest_x = math.inf, -1
            continue
        first_x = x + side - 1
        if dearest_x < x or x == 0 or nodes[index] != nodes[index - 1] + 1:
            dearest, first_x = 0.0, x
        for column in range(first_x, x + side):
            for row in range(y, y + side):
                cell = row * layer.width + column
                override = terrain_costs[terrain[cell]]
                cost = override if override > 0 else cell_costs[cell]
                if cost >= dearest:
                    dearest, dearest_x = cost, column
        costs[index] = dearest
