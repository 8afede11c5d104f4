"""Successors by jumping: skip every cell that has no forced neighbour.

Straight runs are looked up. Diagonals (on 4-way grids, verticals) are swept, with a run to each
side from every cell. Both stop on entering the box round the goal, inside which the search goes
cell by cell, so any kind of goal is found. A jump is thus one sweep and then one run.

Under an overlay they also stop beside each avoided node, where the table does not hold, and from
there every move onward is tried.
"""

import math

from pathplugin.accelerators.jump_points.table import (
    JumpTable,
    halts_ahead,
    is_swept,
    offset_of,
    onward_slot,
    run_slot,
    seams_among,
    sides_of,
)
from pathplugin.engine.best_first import Problem, Search, offer
from pathplugin.jit import Int32, Span, kernel, lowest_bit, prefetch_item, side_routine
from pathplugin.topology.base import BY_EDGE, Box, step_between
from pathplugin.topology.lattice import EVERY_MOVE
from pathplugin.topology.overlaid_cells import shut_moves
from pathplugin.topology.overlay import BY_COLUMNS, BY_ROWS, FARTHEST_LOOK, LINES
from pathplugin.topology.square import NEVER, WEST, Square, direction_of

_LONGEST_SWEEP = FARTHEST_LOOK  # cells
_MOST_STOPS = 6  # then the rest of a sweep waits in the frontier, and is seldom needed
_LONGEST_HURRY = 63  # cells, whose bits make a positive number
_HALTS_FETCHED = 3
_CACHED_CELLS = 600_000  # on larger maps jumps miss the cache, and take longer


@kernel
def list_jumps(
    world: Square, problem: Problem, table: JumpTable, search: Search, box: Box,
    node: int, cost: float, arrival: int,
) -> int:  # fmt: skip
    """Returns the moves that are left to be taken as single steps, as they cross a seam."""
    if world.overlay.has_stops:
        return _list_among_stops(world, problem, table, search, box, node, cost, arrival)
    return _list(world, problem, table, search, box, node, cost, arrival, False)


@side_routine
def _list_among_stops(
    world: Square, problem: Problem, table: JumpTable, search: Search, box: Box,
    node: int, cost: float, arrival: int,
) -> int:  # fmt: skip
    return _list(world, problem, table, search, box, node, cost, arrival, True)


@kernel
def _list(
    world: Square, problem: Problem, table: JumpTable, search: Search, box: Box,
    node: int, cost: float, arrival: int, has_stops: bool,
) -> int:  # fmt: skip
    (x, y), moves, swept = world.cell_of(node), EVERY_MOVE, 0
    if arrival < BY_EDGE and not _is_inside(box, x, y):
        moves = table.onward[onward_slot(node, arrival)]
    if moves == EVERY_MOVE:
        moves = world.moves[node]
    if has_stops and world.overlay.is_stop(node):
        moves = world.moves[node] & ~shut_moves(world, node)
        if arrival < BY_EDGE and not seams_among(world, node, EVERY_MOVE):
            ledges = 0 if world.sides.are_plain else moves & world.sides.irregular[node]
            moves = ledges | world.prune(node, moves & ~ledges, arrival, False, False)
    seams = seams_among(world, node, moves)
    moves &= ~seams
    while moves:
        direction = lowest_bit(moves)
        moves &= moves - 1
        if is_swept(world, direction):
            swept += _sweep(
                world, problem, table, search, box, node, x, y, cost, direction, has_stops
            )
        else:
            _run(world, problem, table, search, box, node, x, y, cost, direction, has_stops)
    search.work += (swept + search.listed) * (4 if world.size > _CACHED_CELLS else 3) >> 2
    return seams


@kernel
def _is_inside(box: Box, x: int, y: int) -> bool:
    return (box.left <= x) & (x <= box.right) & (box.top <= y) & (y <= box.bottom)


@kernel
def _run(
    world: Square, problem: Problem, table: JumpTable, search: Search, box: Box,
    parent: int, x: int, y: int, cost: float, direction: int, has_stops: bool,
) -> None:  # fmt: skip
    step, node = world.directions[direction], y * world.width + x
    distance = table.runs[run_slot(node, direction)]
    if (box.left <= x) & (x <= box.right) | (box.top <= y) & (y <= box.bottom):
        if direction >= WEST:
            to_box = max((box.right - x) * step.dx + (box.bottom - y) * step.dy, 1)
        else:
            to_box = max((box.left - x) * step.dx + (box.top - y) * step.dy, 1)
        if to_box <= abs(distance) and _is_inside(box, x + to_box * step.dx, y + to_box * step.dy):
            distance = to_box
        elif not world.sides.are_plain and distance < 0:  # the box may lie beyond a seam
            last = node - distance * offset_of(world, direction)
            distance = -distance if seams_among(world, last, 1 << direction) else distance
    if has_stops:
        distance = _cut_short(world, x, y, direction, distance)
    if distance > 0:
        offset = offset_of(world, direction)
        cost += distance * world.cost_of_open(node + offset)
        offer(world, search, node + distance * offset, cost, parent, direction)
        problem.expect(world, node + distance * offset)
        if search.has_trail:
            search.trail.latest.enclose(x + distance * step.dx, y + distance * step.dy)


@kernel
def _cut_short(world: Square, x: int, y: int, direction: int, distance: int) -> int:
    step, overlay = world.directions[direction], world.overlay
    index = BY_ROWS * overlay.stride + y * world.width + x
    index = index if step.dy == 0 else BY_COLUMNS * overlay.stride + x * world.height + y
    steps = overlay.steps_to_bit(index, step.dx + step.dy, abs(distance) + 1)
    return steps if steps <= abs(distance) else distance


@kernel
def _steps_to_line_of_stops(world: Square, x: int, y: int, direction: int, most: int) -> int:
    step, overlay = world.directions[direction], world.overlay
    most = overlay.steps_to_bit(LINES * overlay.stride + y, step.dy, most)
    column = LINES * overlay.stride + world.height + x
    return overlay.steps_to_bit(column, step.dx, most) if step.dx else most


@kernel
def _sweep(
    world: Square, problem: Problem, table: JumpTable, search: Search, box: Box,
    parent: int, x: int, y: int, cost: float, direction: int, has_stops: bool,
) -> int:  # fmt: skip
    """Returns the work, in stops."""
    step, offset = world.directions[direction], offset_of(world, direction)
    left, right = sides_of(world, direction)
    natural = 1 << left | 1 << direction | 1 << right
    terrain = world.cost_of_open(parent)
    node, swept, stops, ahead = parent, 0, 0, 0
    while True:
        if not ahead:
            # Hurry, but not past a row or column from which a run may reach the box.
            across = _steps_into(box.left, box.right, x, step.dx)
            farthest = min(across, _steps_into(box.top, box.bottom, y, step.dy))
            if has_stops:
                farthest = _steps_to_line_of_stops(world, x, y, direction, farthest)
            ahead = halts_ahead(world, table, x, y, direction, farthest)
            _prefetch_halts(table, node, offset, ahead)
        steps = lowest_bit(ahead) + 1
        ahead >>= steps
        node += steps * offset
        x, y, swept, stops = x + steps * step.dx, y + steps * step.dy, swept + steps, stops + 1
        here, onward = world.cost_of_open(node), table.onward[onward_slot(node, direction)]
        cost += steps * step.nudged * here
        # Many sweeps into other terrain are outdone at once: stop, and let the labels weed them.
        ends = (onward & ~natural != 0) | (here != terrain) | _is_inside(box, x, y)
        ends |= (stops == _MOST_STOPS) | (swept >= _LONGEST_SWEEP)
        ends |= has_stops and world.overlay.is_stop(node)
        if ends:
            offer(world, search, node, cost, parent, direction)
            problem.expect(world, node)
        else:
            if onward >> left & 1:
                _run(world, problem, table, search, box, parent, x, y, cost, left, has_stops)
            if onward >> right & 1:
                _run(world, problem, table, search, box, parent, x, y, cost, right, has_stops)
        if ends or not onward >> direction & 1:
            if search.has_trail:
                search.trail.latest.enclose(x, y)
            return stops + swept // 8


@kernel
def _prefetch_halts(table: JumpTable, node: int, offset: int, ahead: int) -> None:
    """Those after the first. Each misses the cache, and so they can do that together."""
    for _ in range(_HALTS_FETCHED):
        ahead &= ahead - 1
        steps = lowest_bit(ahead) + 1 if ahead else 0
        prefetch_item(table.onward, onward_slot(node + steps * offset, 0))


@kernel
def _steps_into(low: int, high: int, at: int, step: int) -> int:
    """How many steps along an axis first land within a range; at most `_LONGEST_HURRY`."""
    steps = max(low - at if step > 0 else at - high, 1)
    lands = step != 0 and low <= at + steps * step <= high
    return min(steps, _LONGEST_HURRY) if lands else _LONGEST_HURRY


@kernel
def retrace_jump(
    world: Square, path: Span[Int32], end: int, node: int, parent: int, arrival: int
) -> int:
    """Write all but a jump's last cell before index `end`. Returns the index of its first."""
    (x, y), (parent_x, parent_y) = world.cell_of(node), world.cell_of(parent)
    dx, dy = parent_x - x, parent_y - y
    if not world.sides.are_plain and _crosses_seam(world, parent, arrival, node):
        return end - 1
    sign_x, sign_y = (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)
    sweep, sweep_x = (abs(dy), 0) if world.diagonal == NEVER else (min(abs(dx), abs(dy)), sign_x)
    run_x, run_y = abs(dx - sweep * sweep_x), abs(dy) - sweep
    run = run_x + run_y
    if run + sweep <= end:
        _write_line(world, path, end, x, y, sign_x * (run_x > 0), sign_y * (run_y > 0), run)
        x, y = x + run_x * sign_x, y + run_y * sign_y
        _write_line(world, path, end - run, x, y, sweep_x, sign_y, sweep)
    return end - run - sweep


@kernel
def price_jump(world: Square, node: int, parent: int, arrival: int) -> tuple[float, int]:
    """What the way from a label's parent costs now, and how many steps it has."""
    if arrival == BY_EDGE or _crosses_seam(world, parent, arrival, node):
        return step_between(world, parent, node)[0], 1
    (x, y), (from_x, from_y), cost, steps = world.cell_of(node), world.cell_of(parent), 0.0, 0
    while parent != node:  # the sweep, and then the run
        dx, dy = (x > from_x) - (x < from_x), (y > from_y) - (y < from_y)
        dx *= dy == 0 or world.diagonal != NEVER
        index = direction_of(dx, dy)
        step, across, down = world.directions[index], abs(x - from_x), abs(y - from_y)
        count = min(across, down) if dx and dy else (down if dy else across)
        for _ in range(count):
            if not world.moves[parent] >> index & 1:
                return math.inf, steps
            parent, steps = parent + step.offset, steps + 1
            cost += step.nudged * world.cost_of_open(parent)
        from_x, from_y = from_x + count * dx, from_y + count * dy
    return cost, steps


@kernel
def _crosses_seam(world: Square, parent: int, arrival: int, node: int) -> bool:
    return (
        seams_among(world, parent, 1 << arrival) != 0 and world.neighbour(parent, arrival) == node
    )


@kernel
def _write_line(
    world: Square, path: Span[Int32], end: int, x: int, y: int, dx: int, dy: int, steps: int
) -> None:
    for index in range(steps):
        back = steps - index
        world.write_cell(path, end - back, x + back * dx, y + back * dy)
