"""An overlay on a grid. Its cells count as if they had been blocked, or made dearer, by an edit."""

import math

from pathplugin.jit import Int32, Span, entry, kernel, lowest_bit, side_routine, variant_of
from pathplugin.topology.base import (
    BY_EDGE,
    Step,
    Topology,
    extra_cost,
    is_open,
    overlaid_step,
    overlaid_ways,
)
from pathplugin.topology.cell_costs import own_cost
from pathplugin.topology.lattice import EVERY_MOVE, IRREGULAR_SHIFT, Lattice
from pathplugin.topology.numbering import Nodes
from pathplugin.topology.overlay import BY_COLUMNS, BY_ROWS, LINES, Overlay

_AT_A_SEAM = 9  # a cell there takes room for its neighbours too


def avoiding(world: Topology, cells: Nodes, side: int, spare: Overlay | None = None) -> Overlay:
    """An overlay for agents that need a square of cells with this side."""
    count, overlay = len(cells) * side * side * (_AT_A_SEAM if world.has_seams else 1), spare
    if overlay is None or overlay.room < count or overlay.size != world.size:
        lines = world.width + world.height if world.HAS_CELLS else 0
        overlay = Overlay.with_room(count, world.size, lines)
    _avoid_all.by_class[type(world)](world, overlay, cells)  # type: ignore[attr-defined]
    return overlay


@entry
def _avoid_all(world: Topology, overlay: Overlay, cells: Span[Int32]) -> None:
    overlay.clear()
    for index in range(len(cells)):
        _avoid(world, overlay, cells[index])


@kernel
def _avoid(world: Topology, overlay: Overlay, node: int) -> None:
    overlay.add(node, 1)


@variant_of(_avoid)
def _avoid_cell(world: Lattice, overlay: Overlay, cell: int) -> None:
    """Avoid every node whose footprint or margin takes in the cell."""
    back, (x, y) = world.footprint - 1, world.place_of(cell)
    for index in range(world.footprint + 2 * world.margin):
        left, right, top, bottom = world.line_of_margin(cell, index)
        for dy in range(top - y - back, bottom - y - back + 1):
            for dx in range(left - x - back, right - x - back + 1):
                node = world.shifted(cell, dx, dy)
                if node >= 0:
                    overlay.add(node, 1)
                    _add_stops(world, overlay, node)


@kernel
def _add_stops(world: Lattice, overlay: Overlay, node: int) -> None:
    """A square of nine. What spills over the border, into another line, does no harm."""
    centre, stride = node, overlay.stride
    seams = world.seam_moves(node) if world.sides.wraps_x | world.sides.wraps_y else 0
    while True:
        if centre >= 0:
            x, y = world.cell_of(centre)
            for beside in range(-1, 2):
                overlay.add(BY_ROWS * stride + centre + beside * world.width - 1, 0b111)
                overlay.add(BY_COLUMNS * stride + (x + beside) * world.height + y - 1, 0b111)
            overlay.add(LINES * stride + y - 1, 0b111)
            overlay.add(LINES * stride + world.height + x - 1, 0b111)
        if not seams:
            return
        centre, seams = world.neighbour(node, lowest_bit(seams)), seams & (seams - 1)


@variant_of(overlaid_ways)
def _ways_round_avoided(world: Lattice, node: int) -> int:
    ways = world.ways_from(node)
    return ways & ~shut_moves(world, node) if world.overlay.is_stop(node) else ways


@side_routine
def shut_moves(world: Lattice, node: int) -> int:
    """As bits of a cursor."""
    open_around, barred = world.moves[node], 0
    if world.sides.are_plain:
        # A neighbour that cannot be moved to has no bearing on the others.
        moves = open_around
        for index in range(world.DIRECTIONS):
            beside = node + (world.direction(node, index).offset & -(moves >> index & 1))
            open_around &= ~(world.overlay.avoids(beside) << index)
    else:
        open_around, barred = 0, world.barred_moves(node) if len(world.sides.closed) else 0
        for index in range(world.DIRECTIONS):
            beside = world.neighbour(node, index)
            open_around |= (beside >= 0 and is_open(world, beside)) << index
    shut = (~world.legal_moves(open_around) | barred & barred >> 8) & EVERY_MOVE
    return shut | shut << IRREGULAR_SHIFT


@variant_of(overlaid_step)
def _step_at_extra_cost(world: Lattice, node: int, ways: int) -> tuple[Step, int]:
    """A link's cost is its whole cost, so it pays no extra."""
    step, ways = world.next_step(node, ways)
    cost, back, nudged = step.cost, step.cost_back, step.nudged_cost
    if step.direction == BY_EDGE:
        if world.overlay.avoids(step.node):
            cost = back = nudged = math.inf
    elif len(world.overlay.extra):
        direction, extra = world.direction(node, step.direction), extra_cost(world, step.node)
        cost, nudged = cost + direction.length * extra, nudged + direction.nudged * extra
        if back < math.inf:
            back = direction.length * (world.cost_of_open(node) + extra_cost(world, node))
    return Step(step.node, step.direction, cost, back, nudged), ways


@variant_of(extra_cost)
def _extra_of_cells(world: Lattice, node: int) -> float:
    if len(world.overlay.extra) == 0:
        return 0.0
    return world.overlay.extra[node] if world.footprint == 1 else _extra_of_footprint(world, node)


@side_routine
def _extra_of_footprint(world: Lattice, node: int) -> float:
    overlay, dearest = world.overlay, 0.0
    if world.costs[node] == math.inf:  # it may not even lie in the grid
        return 0.0
    for row in range(world.footprint):
        for column in range(world.footprint):
            cell = world.shifted(node, column, row)
            cost = own_cost(overlay.cell_costs, overlay.terrain, overlay.terrain_costs, cell)
            dearest = max(dearest, cost + overlay.extra[cell])
    return dearest - world.costs[node]
