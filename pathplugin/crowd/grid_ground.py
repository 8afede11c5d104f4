"""What `ground.py` asks of a world, answered by a grid."""

import math

from pathplugin.crowd.cells import cells_round, fence_between, nearest_edge, nearest_node
from pathplugin.crowd.ground import (
    DEAREST_FLOOR,
    NO_NODE,
    Ground,
    cell_cost_at,
    clear_part,
    has_ledges,
    is_barred,
    is_open,
    length,
    nearest_floor,
    nearest_ledge,
    nearest_wall,
    node_at,
    nodes_round,
    open_node_in,
    place_of,
    sees,
    way_cost,
)
from pathplugin.crowd.seams import copy_near
from pathplugin.jit import at_like, kernel, routine, variant_of
from pathplugin.topology.base import EUCLIDEAN, step_between
from pathplugin.topology.cell_costs import own_cost
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.lines import line_between, line_cost
from pathplugin.topology.sides import LEDGE, WALL


@variant_of(place_of)
def _place_of_cell(world: Lattice, ground: Ground, node: int) -> tuple[float, float, float]:
    x, y = at_like(world, ground.ways).centre_of(node)
    return x, y, 0.0


@variant_of(node_at)
def _node_at_point(world: Lattice, ground: Ground, x: float, y: float) -> int:
    column, row = at_like(world, ground.ways).cell_under(x, y)
    return nearest_node(world, column, row)


@variant_of(nodes_round)
def _cells_round(
    world: Lattice, ground: Ground, x: float, y: float, reach: float
) -> tuple[int, int, int, int]:
    return cells_round(at_like(world, ground.ways), x, y, reach)


@variant_of(open_node_in)
def _open_cell_in(world: Lattice, ground: Ground, column: int, row: int) -> int:
    node = world.index_of(column, row)
    return node if node >= 0 and is_open(world, ground, node) else NO_NODE


@kernel
def _cell_cost(world: Lattice, ground: Ground, column: int, row: int) -> float:
    cell = world.index_of(column, row)
    return (
        own_cost(world.costs, ground.terrain, ground.terrain_costs, cell) if cell >= 0 else math.inf
    )


@variant_of(cell_cost_at)
def _cost_at_point(world: Lattice, ground: Ground, x: float, y: float) -> float:
    column, row = world.cell_under(x, y)
    return _cell_cost(world, ground, column, row)


@variant_of(nearest_wall)
def _nearest_blocked_cell(
    world: Lattice, ground: Ground, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    left, right, top, bottom = cells_round(world, x, y, reach)
    least, wall_x, wall_y = reach * reach, math.inf, math.inf
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            if _cell_cost(world, ground, column, row) == math.inf:
                near_x, near_y = world.nearest_in_cell(column, row, x, y)
                squared = (near_x - x) ** 2 + (near_y - y) ** 2
                if squared < least:
                    least, wall_x, wall_y = squared, near_x, near_y
    if len(world.sides.closed):
        thin = nearest_edge(world, x, y, math.sqrt(least), WALL)
        if thin[1] < math.inf:
            return thin
    return math.sqrt(least), wall_x, wall_y


@variant_of(has_ledges)
def _has_one_way_edges(world: Lattice) -> bool:
    return world.sides.has_ledges


@variant_of(nearest_ledge)
def _nearest_one_way_edge(
    world: Lattice, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    return (
        nearest_edge(world, x, y, reach, LEDGE)
        if has_ledges(world)
        else (reach, math.inf, math.inf)
    )


@variant_of(nearest_floor)
def _nearest_open_cell(world: Lattice, ground: Ground, x: float, y: float) -> tuple[float, float]:
    column, row = world.cell_under(x, y)
    here, reach, is_desperate = nearest_node(world, column, row), 2 * ground.side, False
    while True:
        left, right, top, bottom = cells_round(world, x, y, reach)
        is_everywhere = right - left > world.width and bottom - top > world.placement.rows
        least, best_x, best_y = math.inf if is_everywhere else reach * reach, math.inf, math.inf
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                if _cell_cost(world, ground, column, row) < math.inf:
                    cell = world.index_of(column, row)
                    centre_x, centre_y = world.centre_of(cell)
                    centre_x, centre_y = copy_near(ground.seams, centre_x, centre_y, x, y)
                    squared = (centre_x - x) ** 2 + (centre_y - y) ** 2
                    if squared < least and (is_desperate or not fence_between(world, here, cell)):
                        least, best_x, best_y = squared, centre_x, centre_y
        if best_x < math.inf or (is_everywhere and is_desperate):
            return best_x, best_y
        reach, is_desperate = 2 * reach, True


@variant_of(way_cost)
def _way_cost_over_cells(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    ways, dx, dy = at_like(world, ground.ways), to_x - x, to_y - y
    if len(ground.barriers) and is_barred(ground, x, y, to_x, to_y):
        return math.inf
    if ground.fringe > 0:  # an end that lies in it is only checked for walls
        trim = ground.fringe / max(length(dx, dy), 1e-300)
        head, tail = trim * _is_in_fringe(ways, x, y), trim * _is_in_fringe(ways, to_x, to_y)
        if head + tail > 0 and clear_part(world, ground, x, y, to_x, to_y, DEAREST_FLOOR) < 1:
            return math.inf
        if head + tail >= 1:
            return ways.min_cost
        x, y, to_x, to_y = x + dx * head, y + dy * head, to_x - dx * tail, to_y - dy * tail
    node, line = line_between(ways, x, y, to_x, to_y)
    if node < 0:
        return math.inf
    span = ways.measure(EUCLIDEAN, line.dx, line.dy, 0.0)
    cost = line_cost(ways, node, line) / span if span > 0 else ways.costs[node]
    if cost < math.inf or span > 3:
        return cost
    last = node_at(world, ground, to_x, to_y)  # a step may cut a corner that no line does
    cost, by_link = step_between(ways, node, last)
    return math.inf if by_link or cost == math.inf else ways.costs[last]


@kernel
def _is_in_fringe(ways: Lattice, x: float, y: float) -> bool:
    column, row = ways.cell_under(x, y)
    node = ways.index_of(column, row)
    return node < 0 or ways.costs[node] == math.inf


@variant_of(clear_part)
def _part_over_cells(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float, dearest: float
) -> float:
    return _part_before(world, ground, x, y, to_x, to_y, dearest, LEDGE)


@routine
def _part_before(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float, dearest: float,
    least_fence: int,
) -> float:  # fmt: skip
    node, line = line_between(world, x, y, to_x, to_y)
    if node < 0:
        return 0.0
    crossing = world.start_line(node, line)
    while True:
        before, crossing = node, world.next_crossing(crossing, line)
        node, time = crossing.node, crossing.time
        if time >= 1:
            return 1.0
        if not crossing.is_clear:  # unless it is a wall that this body may cross
            fence, is_outside = fence_between(world, before, node), node == before
            if world.sides.are_plain:
                cell_x, cell_y, _ = world.position(max(min(node, world.size - 1), 0))
                off = abs(cell_x - line.x - line.dx * time) + abs(cell_y - line.y - line.dy * time)
                is_outside = off > 1.2 or not 0 <= node < world.size
            if is_outside or fence >= least_fence or (not fence and world.costs[node] < math.inf):
                return max(time, 0.0)
        if own_cost(world.costs, ground.terrain, ground.terrain_costs, node) > dearest:
            return max(time, 0.0)


@variant_of(sees)
def _sees_over_cells(
    world: Lattice, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> bool:
    to_x, to_y = copy_near(ground.seams, to_x, to_y, x, y)
    part = _part_before(world, ground, x, y, to_x, to_y, DEAREST_FLOOR, WALL)
    if part == 1:
        return True
    part = min(part + 1e-6 * ground.side / max(length(to_x - x, to_y - y), 1e-300), 1.0)
    column, row = world.cell_under(x + (to_x - x) * part, y + (to_y - y) * part)
    last_column, last_row = world.cell_under(to_x, to_y)
    is_last = column == last_column and row == last_row
    return is_last and _cell_cost(world, ground, column, row) == math.inf
