"""Successors by jumping: skip every cell that has no turn worth making (see jump_tables.py).

Straight runs are looked up. Diagonals (on 4-way grids, verticals) are swept, with a run to each
side from every cell. Both stop on entering the aim's box, inside which the search goes cell by
cell, so any kind of goal is found.
"""

from pathplugin.kernels.compiler import kernel
from pathplugin.kernels.layer import EAST, NEVER, NORTH, SOUTH, WEST, Layer, cell_of
from pathplugin.kernels.state import Aim, State, offer
from pathplugin.kernels.structs import lowest_bit

LONGEST_SWEEP = 64
MOST_SUCCESSORS = 4 * (2 * LONGEST_SWEEP + 2)


@kernel
def list_jumps(state: State, x: int, y: int, cost: float, parent: int) -> int:
    """List the jump points that follow a node. Returns the number of cells swept."""
    layer = state.layer
    node = y * layer.width + x
    moves = layer.moves[node]
    if parent >= 0 and parent != node and not _is_aimed_at(state.aim, x, y):
        moves &= layer.turns[node * 8 + _arrival(layer, parent, x, y)]
    swept = 0
    while moves:
        direction = lowest_bit(moves)
        moves &= moves - 1
        if direction & (SOUTH if layer.diagonal == NEVER else 1):
            swept += _sweep(state, node, x, y, cost, direction)
        else:
            _run(state, node, x, y, cost, direction)
    return swept


@kernel
def _is_aimed_at(aim: Aim, x: int, y: int) -> bool:
    return (aim.low_x <= x) & (x <= aim.high_x) & (aim.low_y <= y) & (y <= aim.high_y)


@kernel
def _arrival(layer: Layer, parent: int, x: int, y: int) -> int:
    """The direction of the last step of the jump from a parent."""
    parent_x, parent_y = cell_of(layer, parent)
    dx, dy = x - parent_x, y - parent_y
    if abs(dx) > abs(dy) or (layer.diagonal == NEVER and dx != 0):
        return EAST if dx > 0 else WEST
    if abs(dy) > abs(dx):
        return SOUTH if dy > 0 else NORTH
    if dy > 0:
        return SOUTH - 1 if dx > 0 else SOUTH + 1
    return NORTH + 1 if dx > 0 else NORTH - 1


@kernel
def _run(state: State, parent: int, x: int, y: int, cost: float, direction: int) -> None:
    layer, aim = state.layer, state.aim
    step = layer.steps[direction]
    node = y * layer.width + x
    distance = layer.jumps[node * 4 + (direction >> 1)]
    along, across = (y, x) if step.dx == 0 else (x, y)
    low, high = (aim.low_x, aim.high_x) if step.dx == 0 else (aim.low_y, aim.high_y)
    if (low <= across) & (across <= high):
        low, high = (aim.low_y, aim.high_y) if step.dx == 0 else (aim.low_x, aim.high_x)
        enters, leaves = (low - along, high - along)
        if direction >= WEST:
            enters, leaves = -leaves, -enters
        if leaves >= 1 and max(enters, 1.0) <= abs(distance):
            distance = int(max(enters, 1.0))
    if distance > 0:
        cost += distance * layer.costs[node + step.dy * layer.width + step.dx]
        offer(state, x + distance * step.dx, y + distance * step.dy, cost, parent)


@kernel
def _sweep(state: State, parent: int, x: int, y: int, cost: float, direction: int) -> int:
    layer = state.layer
    step = layer.steps[direction]
    fan = 2 if layer.diagonal == NEVER else 1
    left, right = (direction - fan) & 7, (direction + fan) & 7
    natural = 1 << left | 1 << direction | 1 << right
    terrain = layer.costs[parent]
    swept = 0
    while True:
        swept += 1
        x, y = x + step.dx, y + step.dy
        node = y * layer.width + x
        cost += step.length * layer.costs[node]
        turns = layer.turns[node * 8 + direction]
        # Many sweeps into other terrain are outdone at once: stop, and let the labels weed them.
        stops = (turns & ~natural != 0) | (layer.costs[node] != terrain) | (swept == LONGEST_SWEEP)
        if stops | _is_aimed_at(state.aim, x, y):
            offer(state, x, y, cost, parent)
            return swept
        if turns >> left & 1:
            _run(state, parent, x, y, cost, left)
        if turns >> right & 1:
            _run(state, parent, x, y, cost, right)
        if not turns >> direction & 1:
            return swept
