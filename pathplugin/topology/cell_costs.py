"""Changing a grid's costs, and the moves that follow from them."""

import math

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int16, Int32, Span, entry, kernel
from pathplugin.topology.edits import Edit
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.numbering import Nodes


def write(
    world: Lattice, nodes: Nodes, costs: NDArray[np.float64], marks: NDArray[np.bool_]
) -> Edit:
    """Give nodes new costs. `marks` is scratch, as for `nearby`."""
    changed, worsened, min_cost = np.empty_like(nodes), np.empty_like(nodes), world.min_cost
    before = world.array("costs").copy() if len(nodes) > world.size // 16 + 64 else None
    count, rises, opened, closed = write_costs(world, nodes, costs, changed, worsened)
    changed, worsened = changed[:count].copy(), worsened[:rises].copy()
    around = nearby(world, changed, -1, 1, marks)
    if opened or closed:
        find_moves(world, around)
    if world.has_edges:
        around = world.edges.with_far_ends(around)
    undercuts = world.min_cost < min_cost
    return Edit(changed, worsened, around, rises < count, opened, closed, undercuts, before)


def nearby(world: Lattice, nodes: Nodes, low: int, high: int, marks: NDArray[np.bool_]) -> Nodes:
    """Each cell that lies `low` to `high` columns and rows from one of `nodes`, or more cells.

    `marks` has a place for each cell, and is all false before and after.
    """
    size, most = len(marks), len(nodes) * (high - low + 1) ** 2
    if most > 8 * size:
        return np.arange(size, dtype=np.int32)
    cells = np.empty(min(most, size), np.int32)
    return cells[: _list_nearby(world, nodes, low, high, marks, cells)].copy()


@entry
def find_all_moves(world: Lattice) -> None:
    for y in range(world.height):
        world.find_row_of_moves(y)


@entry
def find_moves(world: Lattice, nodes: Span[Int32]) -> None:
    for index in range(len(nodes)):
        world.find_moves(nodes[index])


@entry
def write_costs(
    world: Lattice, nodes: Span[Int32], costs: Span[float],
    changed: Span[Int32], raised: Span[Int32],
) -> tuple[int, int, bool, bool]:  # fmt: skip
    """Give nodes new costs, and list those that this changes, and those that it raises.

    Returns how many there are of each, and whether any opened and any closed.
    """
    count, rises, opened, closed = 0, 0, False, False
    for index in range(len(nodes)):
        node = nodes[index]
        before, after = world.costs[node], costs[index]
        if before != after:
            world.costs[node], changed[count], raised[rises] = after, node, node
            count, rises = count + 1, rises + (after > before)
            opened, closed = opened or before == math.inf, closed or after == math.inf
            if after < math.inf:
                world.min_cost = min(world.min_cost, after)
                world.max_cost = max(world.max_cost, after)
    return count, rises, opened, closed


@entry
def _list_nearby(
    world: Lattice, nodes: Span[Int32], low: int, high: int, marks: Span[bool], cells: Span[Int32]
) -> int:
    count = 0
    for index in range(len(nodes)):
        x, y = world.cell_of(nodes[index])
        for row in range(max(y + low, 0), min(y + high + 1, world.height)):
            for column in range(max(x + low, 0), min(x + high + 1, world.width)):
                cell = row * world.width + column
                if not marks[cell]:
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
    new column is read, until the dearest column drops out of it. A wall in the margin blocks.
    """
    side, dearest, dearest_x = world.footprint, 0.0, -1
    for index in range(len(nodes)):
        x, y = world.cell_of(nodes[index])
        if not world.contains(x + side - 1, y + side - 1):
            costs[index], dearest_x = math.inf, -1
            continue
        first_x = x + side - 1
        if dearest_x < x or x == 0 or nodes[index] != nodes[index - 1] + 1:
            dearest, first_x = 0.0, x
        for column in range(first_x, x + side):
            for row in range(y, y + side):
                cost = own_cost(cell_costs, terrain, terrain_costs, row * world.width + column)
                if cost >= dearest:
                    dearest, dearest_x = cost, column
        is_cramped = dearest < math.inf and world.margin > 0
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
        if not (world.contains(left, top) and world.contains(right, bottom)):
            return True
        for row in range(top, bottom + 1):
            for cell in range(row * world.width + left, row * world.width + right + 1):
                if own_cost(cell_costs, terrain, terrain_costs, cell) == math.inf:
                    return True
    return False
