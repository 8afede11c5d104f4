"""The tables behind jump points, for any costs and any diagonal rule.

After Harabor and Grastien, "Online graph pruning for pathfinding on grid maps" (2011), with turns
pruned by comparing costs, so that the method holds where terrain changes.

The two tables are views of one array, 16 bytes to a cell, so that a cell costs one cache miss.

`turns[turn_slot(cell, d)]` is the moves worth making after arriving in direction `d`. A move is
left out if its target has a way round the cell that is cheaper, or as cheap and ends in a straight
step where this one is diagonal (on 4-way grids: horizontal, where this one is vertical). Some
cheapest last step into every cell survives that, whichever way its own origin was reached.

`jumps[jump_slot(cell, d)]` is how far a straight run goes until it has a turn to make or the cost
changes. It is negative if the run ends with nowhere to go.

Diagonals (on 4-way grids, verticals) are swept instead, with a run to each side from every cell.
Bit `d` of `quiet[cell]` says that a sweep finds nothing there, and goes on at the same cost. That
is true of most cells, and this table is small enough to stay in the cache.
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
CELL_BYTES = 16
REPAIR_PASSES = 3
EVERY_MOVE = 0xFF
_EQUAL = 1e-12
_CELLS_PER_NODE = 2
_COMPARISON_WORK = 30  # in cells


@kernel
def turn_slot(node: int, arrival: int) -> int:
    return node * CELL_BYTES + arrival


@kernel
def jump_slot(node: int, direction: int) -> int:
    return (node * CELL_BYTES + 8 + direction) >> 1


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
        if backwards:
            _find_quiet(layer, node)
    return work // _CELLS_PER_NODE


@entry
def repair_jumps(layer: Layer, cells: Span[Int32], done: int, budget: int) -> tuple[int, int]:
    """Repair the tables at the sorted cells on and beside an edit.

    There are `REPAIR_PASSES` over them: turns, and then runs in the orders of `build_jumps`, so
    that a long run is measured once. Returns how many visits are `done`, and the work.
    """
    work = 0
    while done < REPAIR_PASSES * len(cells) and work < budget * _CELLS_PER_NODE:
        stage, index = done // len(cells), done % len(cells)
        if stage == 0:
            work += _find_turns(layer, cells[index]) + 1
        else:
            cell = cells[index if stage == 1 else len(cells) - 1 - index]
            for direction in range(WEST if stage == 1 else EAST, 8 if stage == 1 else WEST, 2):
                work += _repair_runs_into(layer, cell, direction)
        done += 1
    return done, work // _CELLS_PER_NODE


@kernel
def _repair_runs_into(layer: Layer, cell: int, direction: int) -> int:
    """Measure a cell's run, and those behind it for as long as they change. Returns the work."""
    (x, y), step, back = cell_of(layer, cell), layer.steps[direction], 0
    while contains(layer, x - back * step.dx, y - back * step.dy):
        node = (y - back * step.dy) * layer.width + x - back * step.dx
        if not _measure_run(layer, node, direction) and back > 0:
            break
        _find_quiet(layer, node)
        back += 1
    return 2 * back


@kernel
def _measure_run(layer: Layer, node: int, direction: int) -> bool:
    """Work out one jump from the one after it. Returns whether it changed."""
    distance = 0
    if layer.moves[node] >> direction & 1:
        step = layer.steps[direction]
        offset = step.dy * layer.width + step.dx
        after = node + offset
        turns = layer.turns[turn_slot(after, direction)]
        distance = 1 if turns else -1
        if turns == 1 << direction and layer.costs[after + offset] == layer.costs[after]:
            rest = layer.jumps[jump_slot(after, direction)]
            distance = rest + 1 if rest > 0 else rest - 1
    changed = distance != layer.jumps[jump_slot(node, direction)]
    layer.jumps[jump_slot(node, direction)] = distance
    return changed


@kernel
def is_swept(layer: Layer, direction: int) -> bool:
    return direction & (SOUTH if layer.diagonal == NEVER else 1) != 0


@kernel
def sides_of(layer: Layer, direction: int) -> tuple[int, int]:
    """The directions of the two runs from each cell of a sweep."""
    fan = 2 if layer.diagonal == NEVER else 1
    return (direction - fan) & 7, (direction + fan) & 7


@routine
def _find_quiet(layer: Layer, node: int) -> None:
    fruitless = quiet = 0
    for direction in range(0, 8, 2):
        fruitless |= (layer.jumps[jump_slot(node, direction)] <= 0) << direction
    for direction in range(8):
        if is_swept(layer, direction):
            left, right = sides_of(layer, direction)
            turns = layer.turns[turn_slot(node, direction)]
            if turns & ~(fruitless & (1 << left | 1 << right)) == 1 << direction:
                step = layer.steps[direction]
                after = node + step.dy * layer.width + step.dx
                quiet |= (layer.costs[after] == layer.costs[node]) << direction
    layer.quiet[node] = quiet


@routine
def _find_turns(layer: Layer, node: int) -> int:
    """Work out a cell's turns. Returns the work, in cells."""
    cost, turns, known = layer.costs[node], layer.turns, layer.uniform_turns
    if cost == math.inf or (layer.has_edges and layer.first_edge[node] != 0):
        for arrival in range(8):
            turns[turn_slot(node, arrival)] = EVERY_MOVE  # so that every jump stops at a link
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
            turns[turn_slot(node, arrival)] = known[pattern + arrival]
        return 1
    for arrival in range(8):
        turns[turn_slot(node, arrival)] = _worthwhile_moves(layer, node, open_around, arrival)
        if uniform:
            known[pattern + arrival], known[pattern + 8] = turns[turn_slot(node, arrival)], 1
    return _COMPARISON_WORK


@kernel
def _worthwhile_moves(layer: Layer, node: int, open_around: int, arrival: int) -> int:
    """Walk both ways round a cell, from where the arrival came, striking out the moves outdone."""
    origin = arrival ^ 4
    moves = legal_moves(layer.diagonal, open_around) & ~(1 << origin)
    through = layer.steps[arrival].nudged * layer.costs[node]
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
                across = two_back + layer.steps[1].nudged * cost
            direct = through + step.nudged * cost
            yields = is_swept(layer, place)
            two_back, one_back = one_back, min(along, across)
            if one_back < direct * (1 - _EQUAL) or (yields and along <= direct * (1 + _EQUAL)):
                moves &= ~(1 << place)
    return moves


@kernel
def _can_cut(layer: Layer, corner_is_open: int) -> bool:
    """Whether a diagonal may pass between an open cell and a corner."""
    return legal_moves(layer.diagonal, 0b011 | corner_is_open << 2) & 0b010 != 0
