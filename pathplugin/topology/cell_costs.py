"""Changing a grid's costs and thin walls, and the moves that follow from them."""

import math

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Byte, Int16, Int32, Span, entry, kernel, routine
from pathplugin.topology.edits import Edit
from pathplugin.topology.lattice import EVERY_MOVE, Lattice
from pathplugin.topology.numbering import NO_NODES, Nodes
from pathplugin.topology.sides import BOTH_WAYS, WALL, fence_in


def write(
    world: Lattice, nodes: Nodes, costs: NDArray[np.float64], marks: NDArray[np.bool_]
) -> Edit:
    """Give nodes new costs. `marks` is scratch, as for `nearby`."""
    changed, worsened = np.empty(len(nodes), np.int32), np.empty(len(nodes), np.int32)
    min_cost = world.min_cost
    before = world.array("costs").copy() if len(nodes) > world.size // 16 + 64 else None
    count, rises, opened, closed = write_costs(world, nodes, costs, changed, worsened)
    changed, worsened = _front(changed, count), _front(worsened, rises)
    around = nearby(world, changed, -1, 1, marks)
    if opened or closed:
        find_moves(world, around)
    if world.has_edges:
        around = world.edges.with_far_ends(around)
    undercuts = world.min_cost < min_cost
    return Edit(changed, worsened, around, rises < count, opened, closed, undercuts, before)


def refence(world: Lattice, nodes: Nodes, closes: bool, marks: NDArray[np.bool_]) -> Edit:
    """Follow the closing, or the opening, of edges between these nodes."""
    around = nearby(world, nodes, -1, 1, marks)
    find_moves(world, around)
    return Edit(
        nodes, nodes if closes else nodes[:0], around, not closes, not closes, closes, False
    )


def nearby(world: Lattice, nodes: Nodes, low: int, high: int, marks: NDArray[np.bool_]) -> Nodes:
    """Each cell that lies `low` to `high` columns and rows from one of `nodes`, or more cells.

    `marks` has a place for each cell, and is all false before and after.
    """
    size, most = len(marks), len(nodes) * (high - low + 1) ** 2
    if most > 8 * size or 2 * len(nodes) > size:
        return np.arange(size, dtype=np.int32)
    cells = np.empty(min(most, size), np.int32)
    return _front(cells, _list_nearby(world, nodes, low, high, marks, cells))


def _front(nodes: Nodes, count: int) -> Nodes:
    """Edits are kept, so this holds on to no more memory than it needs."""
    return nodes if count == len(nodes) else nodes[:count].copy() if count else NO_NODES


@entry
def find_all_moves(world: Lattice) -> None:
    for y in range(world.height):
        world.find_row_of_moves(y)


@entry
def find_moves(world: Lattice, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        world.find_moves(nodes[index])


@entry
def find_sides(world: Lattice, cells: Span[Int32], others: Span[Int32], sides: Span[Byte]) -> int:
    """The directions of the sides that pairs of cells share. Returns the first with none, or -1."""
    for index in range(len(cells)):
        sides[index] = 0
        for side in range(world.DIRECTIONS):
            sides[index] |= (world.neighbour(cells[index], side) == others[index]) << side
        sides[index] &= world.SIDE_DIRECTIONS
        if sides[index] == 0 or cells[index] == others[index]:
            return index
    return -1


@entry
def write_sides(
    world: Lattice, cells: Span[Int32], sides: Span[Byte], closes: bool, two_way: bool,
    changed: Span[bool],
) -> bool:  # fmt: skip
    """Close or open some sides of each cell. Returns whether that leaves any closed one way."""
    closed, ways, has_ledges = world.sides.closed, BOTH_WAYS if two_way else 1, False
    ways_back = BOTH_WAYS if two_way else BOTH_WAYS - 1
    for index in range(len(cells)):
        cell, before = cells[index], closed[cells[index]]
        for side in range(world.DIRECTIONS):
            if sides[index] >> side & 1:
                other = world.neighbour(cell, side)
                here, there = ways << side, ways_back << world.opposite(side)
                closed[cell] = closed[cell] | here if closes else closed[cell] & ~here
                closed[other] = closed[other] | there if closes else closed[other] & ~there
        changed[index] = closed[cell] != before
    for index in range(len(cells)):
        has_ledges |= (closed[cells[index]] ^ closed[cells[index]] >> 8) & EVERY_MOVE != 0
    return has_ledges


@entry
def find_neighbours(world: Lattice, cells: Span[Int32], sides: Span[Int32]) -> None:
    """Replace each of `sides` by the cell that lies beyond it."""
    for index in range(len(cells)):
        sides[index] = world.neighbour(cells[index], sides[index])


@entry
def write_costs(
    world: Lattice, nodes: Span[Int32], costs: Span[float],
    changed: Span[Int32], raised: Span[Int32],
) -> tuple[int, int, bool, bool]:  # fmt: skip
    """Give nodes new costs, and list those that this changes, and those that it raises.

    Returns how many there are of each, and whether any opened and any closed.
    """
    count, rises, opened, closed, low, high = 0, 0, False, False, world.min_cost, world.max_cost
    for index in range(len(nodes)):
        node = nodes[index]
        before, after = world.costs[node], costs[index]
        if before != after:
            world.costs[node], changed[count], raised[rises] = after, node, node
            count, rises = count + 1, rises + (after > before)
            opened, closed = opened | (before == math.inf), closed | (after == math.inf)
            if after < low or high < after < math.inf:  # seldom, so no cell waits for the last
                low, high = min(low, after), max(high, after)
    world.min_cost, world.max_cost = low, high
    return count, rises, opened, closed


@entry
def keep_differences(
    world: Lattice, costs: Span[float], first: int, wide: int, tall: int, floor_rows: int,
    nodes: Span[Int32],
) -> int:  # fmt: skip
    """Move to the front, and count, the costs of a patch that differ from those of their nodes."""
    count = 0
    for row in range(len(costs) // wide):
        node = first + (row // tall * floor_rows + row % tall) * world.width
        for column in range(wide):
            nodes[count], costs[count] = node + column, costs[row * wide + column]
            count += costs[count] != world.costs[node + column]
    return count


@entry
def _list_nearby(
    world: Lattice, nodes: Span[Int32], low: int, high: int, marks: Span[bool], cells: Span[Int32]
) -> int:
    count = 0
    for index in range(len(nodes)):
        x, y = world.place_of(nodes[index])
        for row in range(y + low, y + high + 1):
            for column in range(x + low, x + high + 1):
                cell = world.index_of(column, row)
                if cell >= 0 and not marks[cell]:
                    marks[cell], cells[count] = True, cell
                    count += 1
    for index in range(count):
        marks[cells[index]] = False
    return count


@entry
def price_footprints(
    world: Lattice, cell_costs: Span[float], terrain: Span[Int16], terrain_costs: Span[float],
    nodes: Span[Int32], costs: Span[float],
) -> None:  # fmt: skip
    """Put into `costs` the dearest cell under a footprint at each of `nodes`.

    `terrain_costs` overrides `cell_costs` where it is not zero. Along a row only the footprint's
    new column is read, until the dearest column drops out of it. A wall in the margin blocks, as
    does a thin wall between any two of the cells that the agent needs.
    """
    side, dearest, dearest_x = world.footprint, 0.0, -1
    is_fenced = side > 1 and len(world.sides.closed) > 0
    for index in range(len(nodes)):
        x, y = world.place_of(nodes[index])
        if world.index_of(x + side - 1, y + side - 1) < 0:
            costs[index], dearest_x = math.inf, -1
            continue
        first_x = x + side - 1
        if dearest_x < x or x == 0 or nodes[index] != nodes[index - 1] + 1:
            dearest, first_x = 0.0, x
        for column in range(first_x, x + side):
            for row in range(y, y + side):
                cost = own_cost(cell_costs, terrain, terrain_costs, world.index_of(column, row))
                if cost >= dearest:
                    dearest, dearest_x = cost, column
        is_cramped = dearest < math.inf and (world.margin > 0 or is_fenced)
        if is_cramped and _has_wall_in_margin(
            world, cell_costs, terrain, terrain_costs, nodes[index]
        ):
            costs[index] = math.inf
        else:
            costs[index] = dearest


@kernel
def own_cost(
    cell_costs: Span[float], terrain: Span[Int16], terrain_costs: Span[float], cell: int
) -> float:
    """A cell's cost, unless `terrain_costs` has one other than zero for its terrain."""
    override = terrain_costs[terrain[cell]] if len(terrain_costs) else 0.0
    return override if override > 0 else cell_costs[cell]


@kernel
def _has_wall_in_margin(
    world: Lattice, cell_costs: Span[float], terrain: Span[Int16], terrain_costs: Span[float],
    node: int,
) -> bool:  # fmt: skip
    for index in range(world.footprint + 2 * world.margin):
        left, right, top, bottom = world.line_of_margin(node, index)
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                cell = world.index_of(column, row)
                if cell < 0 or own_cost(cell_costs, terrain, terrain_costs, cell) == math.inf:
                    return True
                is_fenced = len(world.sides.closed) > 0 and world.sides.closed[cell] != 0
                if is_fenced and _straddles_wall(world, node, column, row):
                    return True
    return False


@routine
def _straddles_wall(world: Lattice, node: int, column: int, row: int) -> bool:
    """Whether a thin wall parts one of the cells that an agent needs from another."""
    cell = world.index_of(column, row)
    for side in range(world.DIRECTIONS):
        if fence_in(world.sides.closed[cell], side) == WALL:
            step = world.direction(cell, side)
            for index in range(world.footprint + 2 * world.margin):
                left, right, top, bottom = world.line_of_margin(node, index)
                if left <= column + step.dx <= right and top <= row + step.dy <= bottom:
                    return True
    return False
