"""The tables behind jump points, for any costs and any diagonal rule.

After Harabor and Grastien, "Online graph pruning for pathfinding on grid maps" (2011), with turns
pruned by comparing costs, so that the method holds where terrain changes.

`turns[cell * 8 + d]` is the moves worth making after arriving in direction `d`. A move is left
out if its target has a way round the cell that is cheaper, or as cheap and ends in a straight step
where this one is diagonal (on 4-way grids: horizontal, where this one is vertical). Some cheapest
last step into every cell survives that, whichever way its own origin was reached.

`jumps[cell * 4 + d // 2]` is how far a straight run goes until it has a turn to make or the cost
changes. It is negative if the run ends with nowhere to go.
"""

import math

from pathplugin.kernels.compiler import entry, kernel, routine
from pathplugin.kernels.layer import (
    EAST,
    NEVER,
    NORTH,
    SOUTH,
    WEST,
    Layer,
    cell_of,
    contains,
    cost_towards,
    legal_moves,
)
from pathplugin.kernels.structs import Int32, Span

# Among cells of one cost, turns depend only on which neighbours are open. `uniform_turns`
# remembers them for each such pattern: eight turns, then whether they are known.
PATTERN_BYTES = 9
_EVERY_MOVE = 0xFF
_EQUAL = 1e-12
_CELLS_PER_NODE = 2
_COMPARISON_WORK = 30  # in cells


@entry
def build_jumps(layer: Layer, first: int, last: int, backwards: bool) -> int:
    """Fill the tables for a range of cells, and return the work.

    A run's length follows from the next cell's, so every cell is visited twice: first in rising
    order, then in falling order, `backwards`.
    """
    work = last - first
    for count in range(last - first):
        node = last - 1 - count if backwards else first + count
        if not backwards:
            work += _find_turns(layer, node)
        _measure_run(layer, node, EAST if backwards else WEST)
        _measure_run(layer, node, SOUTH if backwards else NORTH)
    return work // _CELLS_PER_NODE


@entry
def repair_jumps(layer: Layer, nodes: Span[Int32], budget: int) -> tuple[int, int]:
    """Repair the tables at cells on or beside an edit. Returns how many, and the work."""
    done = work = 0
    while done < len(nodes) and work < budget * _CELLS_PER_NODE:
        work += _repair_cell(layer, nodes[done])
        done += 1
    return done, work // _CELLS_PER_NODE


@kernel
def _repair_cell(layer: Layer, cell: int) -> int:
    x, y = cell_of(layer, cell)
    work = _find_turns(layer, cell)
    for direction in range(0, 8, 2):
        step = layer.steps[direction]
        back = 0
        while contains(layer, x - back * step.dx, y - back * step.dy):
            node = (y - back * step.dy) * layer.width + x - back * step.dx
            if not _measure_run(layer, node, direction) and back > 0:
                break
            back += 1
        work += back
    return work


@kernel
def _measure_run(layer: Layer, node: int, direction: int) -> bool:
    """Work out one jump from the one after it. Returns whether it changed."""
    distance = 0
    if layer.moves[node] >> direction & 1:
        step = layer.steps[direction]
        offset = step.dy * layer.width + step.dx
        after = node + offset
        turns = layer.turns[after * 8 + direction]
        distance = 1 if turns else -1
        if turns == 1 << direction and layer.costs[after + offset] == layer.costs[after]:
            rest = layer.jumps[after * 4 + (direction >> 1)]
            distance = rest + 1 if rest > 0 else rest - 1
    changed = distance != layer.jumps[node * 4 + (direction >> 1)]
    layer.jumps[node * 4 + (direction >> 1)] = distance
    return changed


@routine
def _find_turns(layer: Layer, node: int) -> int:
    """Work out a cell's turns. Returns the work, in cells."""
    cost, turns, known = layer.costs[node], layer.turns, layer.uniform_turns
    if cost == math.inf or (layer.has_edges and layer.first_edge[node] != 0):
        for arrival in range(8):
            turns[node * 8 + arrival] = _EVERY_MOVE  # so that every jump stops at a link
        return 0
    x, y = cell_of(layer, node)
    open_around, uniform = 0, True
    for direction in range(8):
        beside = cost_towards(layer, x, y, direction)
        open_around |= (beside < math.inf) << direction
        uniform &= (beside == cost) | (beside == math.inf)
    pattern = open_around * PATTERN_BYTES
    if uniform and known[pattern + 8]:
        for arrival in range(8):
            turns[node * 8 + arrival] = known[pattern + arrival]
        return 1
    for arrival in range(8):
        turns[node * 8 + arrival] = _worthwhile_moves(layer, node, open_around, arrival)
        if uniform:
            known[pattern + arrival], known[pattern + 8] = turns[node * 8 + arrival], 1
    return _COMPARISON_WORK


@kernel
def _worthwhile_moves(layer: Layer, node: int, open_around: int, arrival: int) -> int:
    """Walk both ways round a cell, from where the arrival came, striking out the moves outdone."""
    origin = arrival ^ 4
    moves = legal_moves(layer.diagonal, open_around) & ~(1 << origin)
    through = layer.steps[arrival].length * layer.costs[node]
    for sense in range(-1, 2, 2):
        two_back, one_back = math.inf, 0.0
        for count in range(1, 6):
            place = (origin + sense * count) & 7
            step = layer.steps[place]
            cost = math.inf
            if open_around >> place & 1:
                cost = layer.costs[node + step.dy * layer.width + step.dx]
            along, across = one_back + cost, math.inf
            if place & 1 == 0 and _can_cut(layer, open_around >> ((place - sense) & 7) & 1):
                across = two_back + layer.diagonal_cost * cost
            direct = through + step.length * cost
            yields = place & (SOUTH if layer.diagonal == NEVER else 1) != 0
            two_back, one_back = one_back, min(along, across)
            if one_back < direct * (1 - _EQUAL) or (yields and along <= direct * (1 + _EQUAL)):
                moves &= ~(1 << place)
    return moves


@kernel
def _can_cut(layer: Layer, corner_is_open: int) -> bool:
    """Whether a diagonal may pass between an open cell and a corner."""
    return legal_moves(layer.diagonal, 0b011 | corner_is_open << 2) & 0b010 != 0
