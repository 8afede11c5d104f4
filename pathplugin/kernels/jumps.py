"""Successors by jumping: skip every cell that has no turn worth making (see jump_tables.py).

Straight runs are looked up. Diagonals (on 4-way grids, verticals) are swept, with a run to each
side from every cell. Both stop on entering the aim's box, inside which the search goes cell by
cell, so any kind of goal is found.
"""

from pathplugin.kernels.compiler import kernel
from pathplugin.kernels.jump_tables import EVERY_MOVE, is_swept, jump_slot, sides_of, turn_slot
from pathplugin.kernels.layer import WEST, cost_of_open
from pathplugin.kernels.state import BY_EDGE, Aim, State, offer
from pathplugin.kernels.structs import lowest_bit

LONGEST_SWEEP = 256  # cells
_MOST_STOPS = 32  # in one sweep
MOST_SUCCESSORS = 4 * (2 * _MOST_STOPS + 2)


@kernel
def list_jumps(state: State, x: int, y: int, cost: float, arrival: int) -> int:
    """List the jump points that follow a node. Returns the work of sweeping, in stops."""
    layer = state.layer
    node = y * layer.width + x
    moves = EVERY_MOVE
    if arrival < BY_EDGE and not _is_aimed_at(state.aim, x, y):
        moves = layer.turns[turn_slot(node, arrival)]
    if moves == EVERY_MOVE:
        moves = layer.moves[node]
    swept = 0
    while moves:
        direction = lowest_bit(moves)
        moves &= moves - 1
        if is_swept(layer, direction):
            swept += _sweep(state, node, x, y, cost, direction)
        else:
            _run(state, node, x, y, cost, direction)
    return swept


@kernel
def _is_aimed_at(aim: Aim, x: int, y: int) -> bool:
    return (aim.left <= x) & (x <= aim.right) & (aim.top <= y) & (y <= aim.bottom)


@kernel
def _run(state: State, parent: int, x: int, y: int, cost: float, direction: int) -> None:
    layer, aim = state.layer, state.aim
    step = layer.steps[direction]
    node = y * layer.width + x
    distance = layer.jumps[jump_slot(node, direction)]
    if (aim.left <= x) & (x <= aim.right) | (aim.top <= y) & (y <= aim.bottom):
        if direction >= WEST:
            to_aim = max((aim.right - x) * step.dx + (aim.bottom - y) * step.dy, 1)
        else:
            to_aim = max((aim.left - x) * step.dx + (aim.top - y) * step.dy, 1)
        if to_aim <= abs(distance) and _is_aimed_at(
            aim, x + to_aim * step.dx, y + to_aim * step.dy
        ):
            distance = to_aim
    if distance > 0:
        cost += distance * cost_of_open(layer, node + step.dy * layer.width + step.dx)
        offer(state, x + distance * step.dx, y + distance * step.dy, cost, parent, direction)


@kernel
def _sweep(state: State, parent: int, x: int, y: int, cost: float, direction: int) -> int:
    layer, aim = state.layer, state.aim
    step = layer.steps[direction]
    offset = step.dy * layer.width + step.dx
    left, right = sides_of(layer, direction)
    natural = 1 << left | 1 << direction | 1 << right
    terrain = cost_of_open(layer, parent)
    node, swept, stops = parent, 0, 0
    while True:
        # Hurry past quiet cells, but not past a row or column from which a run may reach the aim.
        across = _steps_into(aim.left, aim.right, x, step.dx)
        farthest = min(across, _steps_into(aim.top, aim.bottom, y, step.dy))
        steps, node = 1, node + offset
        while steps < farthest and layer.quiet[node] >> direction & 1:
            steps, node = steps + 1, node + offset
        x, y, swept, stops = x + steps * step.dx, y + steps * step.dy, swept + steps, stops + 1
        here, turns = cost_of_open(layer, node), layer.turns[turn_slot(node, direction)]
        cost += steps * step.nudged * here
        # Many sweeps into other terrain are outdone at once: stop, and let the labels weed them.
        ends = (turns & ~natural != 0) | (here != terrain) | _is_aimed_at(aim, x, y)
        ends |= (stops == _MOST_STOPS) | (swept >= LONGEST_SWEEP)
        if ends:
            offer(state, x, y, cost, parent, direction)
        else:
            if turns >> left & 1:
                _run(state, parent, x, y, cost, left)
            if turns >> right & 1:
                _run(state, parent, x, y, cost, right)
        if ends or not turns >> direction & 1:
            return stops + swept // 8


@kernel
def _steps_into(low: int, high: int, at: int, step: int) -> int:
    """How many steps along an axis first land within a range; `LONGEST_SWEEP` if none does."""
    steps = max(low - at if step > 0 else at - high, 1)
    return min(steps, LONGEST_SWEEP) if step and low <= at + steps * step <= high else LONGEST_SWEEP
