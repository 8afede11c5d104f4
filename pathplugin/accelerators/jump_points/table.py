"""The table of jumps. Its first two parts are one array, so that a cell costs one cache miss.

`onward[onward_slot(cell, d)]` is the moves to a cell's natural and forced neighbours, after
arriving in direction `d`. A move is left out if its target has a way round the cell that is
cheaper, or as cheap and ends in a straight step where this one is diagonal (on 4-way grids:
horizontal, where this one is vertical). Some cheapest last step into every cell survives that,
whichever way its own origin was reached.

`runs[run_slot(cell, d)]` is how far a straight run goes until it meets a forced neighbour or the
cost changes. It is negative if the run ends with nowhere to go.

Diagonals (on 4-way grids, verticals) are swept instead, with a run to each side from every cell.
At most cells a sweep finds nothing, and goes on at the same cost. The others have a bit in `halts`.
A word of that holds the cells that a sweep meets in a band of rows, so it skips them in one step.

No jump crosses a seam: that is a step of its own. A run that comes to one ends there, and is
negative if the run beyond it is.

`stamps[page]` is the `clock` of the last repair of a page: of a cell on or beside an edit, or of a
run that had nowhere to go. Any other run that changes leads over a cell of the first kind.
`recent[clock % RECENT]` is a box round those cells.
"""

import math

from pathplugin.engine.trail import Visit
from pathplugin.jit import (
    Byte,
    Int16,
    Int32,
    Span,
    Struct,
    drop_gil,
    entry,
    kernel,
    routine,
    struct,
    take_gil,
)
from pathplugin.runtime.costs import WIDEST_RATIO
from pathplugin.topology.lattice import EVERY_MOVE
from pathplugin.topology.square import EAST, NEVER, NORTH, SOUTH, WEST, Square

PATTERN_BYTES = 9
CELL_BYTES = 16
REPAIR_PASSES, RECENT = 3, 16
_BAND_SHIFT = 6
_BAND = 1 << _BAND_SHIFT  # rows
_EQUAL = 1e-12
_CELLS_PER_NODE = 2
_COMPARISON_WORK = 9  # in cells


@struct
class JumpTable(Struct):
    onward: Span[Byte]
    runs: Span[Int16]
    halts: Span[int]
    # Among cells of one cost, the onward moves depend only on which neighbours are open. This
    # remembers them for each such pattern: for eight arrivals, and then whether they are known.
    patterns: Span[Byte]
    ring: Span[float]  # scratch: the costs round one cell
    ready: bool
    stamps: Span[int]
    recent: Span[Visit]
    clock: int
    built_at: int
    risen_at: int  # the first time on the clock after a cost last rose
    is_edited: bool


@kernel
def onward_slot(node: int, arrival: int) -> int:
    return node * CELL_BYTES + arrival


@kernel
def run_slot(node: int, direction: int) -> int:
    return (node * CELL_BYTES + 8 + direction) >> 1


def halts_needed(world: Square) -> int:
    return 4 * ((world.height // _BAND + 1) * world.width + 2 * _BAND)


@kernel
def _halt_slot(world: Square, x: int, y: int, direction: int) -> tuple[int, int]:
    """A cell's word, and its bit. The bits rise along the sweep."""
    step = world.directions[direction]
    bit = (y ^ step.dy >> 1) & (_BAND - 1)
    line = _BAND + (y >> _BAND_SHIFT) * world.width + x - bit * step.dx
    return 4 * line + (direction >> 1), bit


@kernel
def halts_ahead(world: Square, table: JumpTable, x: int, y: int, direction: int, most: int) -> int:
    """A bit for each of a sweep's next halts. It also halts at the band's end, or at `most`."""
    step = world.directions[direction]
    word, bit = _halt_slot(world, x + step.dx, y + step.dy, direction)
    last = 1 << (min(most, _BAND - bit) - 1)
    return table.halts[word] >> bit & (last - 1) | last


@kernel
def offset_of(world: Square, direction: int) -> int:
    return world.directions[direction].offset


@kernel
def is_swept(world: Square, direction: int) -> bool:
    return direction & (SOUTH if world.diagonal == NEVER else 1) != 0


@kernel
def sides_of(world: Square, direction: int) -> tuple[int, int]:
    """The directions of the two runs from each cell of a sweep."""
    fan = 2 if world.diagonal == NEVER else 1
    return (direction - fan) & 7, (direction + fan) & 7


@kernel
def seams_among(world: Square, node: int, moves: int) -> int:
    """Those of some legal moves that cross a seam."""
    if world.sides.are_plain or not moves & world.sides.irregular[node]:
        return 0
    return moves & world.seam_moves(node)


@entry
def build(
    world: Square, table: JumpTable, done: int, budget: int, drops_gil: bool
) -> tuple[int, int]:
    """Fill the table. Returns how many visits to cells are `done`, and the work.

    A run's length follows from the next cell's, so every cell is visited twice: first in rising
    order, then in falling order. The cells at seams must be repaired afterwards.
    """
    work, thread = 0, drop_gil() if drops_gil else 0
    while done < 2 * world.size and work < budget * _CELLS_PER_NODE:
        backwards = done >= world.size
        node = 2 * world.size - 1 - done if backwards else done
        if not backwards:
            work += _find_onward_moves(world, table, node)
        _measure_run(world, table, node, EAST if backwards else WEST)
        _measure_run(world, table, node, SOUTH if backwards else NORTH)
        if backwards:
            _find_halts(world, table, node)
        done, work = done + 1, work + 1
    if thread:
        take_gil(thread)
    return done, work // _CELLS_PER_NODE


@entry
def repair(
    world: Square, table: JumpTable, cells: Span[Int32], done: int, budget: int
) -> tuple[int, int]:
    """Repair the table at the cells on and beside an edit, which is quickest if they are sorted.

    There are `REPAIR_PASSES` over them: moves, and then runs in the orders of `build`, so that a
    long run is measured once. Returns how many visits are `done`, and the work.
    """
    work, table.clock = 0, table.clock + 1
    table.recent[table.clock % RECENT].clear()
    while done < REPAIR_PASSES * len(cells) and work < budget * _CELLS_PER_NODE:
        stage, index = done // len(cells), done % len(cells)
        if stage == 0:
            work += _find_onward_moves(world, table, cells[index]) + 1
            _stamp(world, table, cells[index])
        else:
            cell = cells[index if stage == 1 else len(cells) - 1 - index]
            for direction in range(WEST if stage == 1 else EAST, 8 if stage == 1 else WEST, 2):
                work += _repair_runs_into(world, table, cell, direction)
        done += 1
    return done, work // _CELLS_PER_NODE


@kernel
def _stamp(world: Square, table: JumpTable, node: int) -> None:
    table.stamps[world.page_of(node)[0]], (x, y) = table.clock, world.cell_of(node)
    table.recent[table.clock % RECENT].enclose(x, y)


@kernel
def _repair_runs_into(world: Square, table: JumpTable, cell: int, direction: int) -> int:
    """Measure a cell's run, and those behind it for as long as they change. Returns the work."""
    node, step, back = cell, world.directions[direction], 0
    while node >= 0:
        was_fruitless = table.runs[run_slot(node, direction)] <= 0
        if not _measure_run(world, table, node, direction) and back > 0:
            break
        if was_fruitless:
            _stamp(world, table, node)
        is_last = back == 0 and direction == SOUTH  # of the cell's four
        if is_last or was_fruitless != (table.runs[run_slot(node, direction)] <= 0):
            _find_halts(world, table, node)
        node, back = world.shifted(node, -step.dx, -step.dy), back + 1
    return back


@kernel
def _measure_run(world: Square, table: JumpTable, node: int, direction: int) -> bool:
    """Work out one run from the one after it. Returns whether it changed."""
    distance = 0
    if world.moves[node] >> direction & 1:
        offset = offset_of(world, direction)
        is_seam = seams_among(world, node, 1 << direction)
        after = world.neighbour(node, direction) if is_seam else node + offset
        onward = table.onward[onward_slot(after, direction)]
        distance = 1 if onward else -1
        if onward == 1 << direction:
            rest = table.runs[run_slot(after, direction)]
            if seams_among(world, after, onward):
                distance = 1 if rest > 0 else -1
            elif world.costs[after + offset] == world.costs[after]:
                distance = rest + 1 if rest > 0 else rest - 1
    changed = distance != table.runs[run_slot(node, direction)]
    table.runs[run_slot(node, direction)] = distance
    return changed


@routine
def _find_halts(world: Square, table: JumpTable, node: int) -> None:
    fruitless, (x, y) = 0, world.cell_of(node)
    for direction in range(0, 8, 2):
        fruitless |= (table.runs[run_slot(node, direction)] <= 0) << direction
    for direction in range(int(world.diagonal != NEVER), 8, 2):
        if is_swept(world, direction):
            left, right = sides_of(world, direction)
            onward = table.onward[onward_slot(node, direction)]
            goes_on = onward & ~(fruitless & (1 << left | 1 << right)) == 1 << direction
            if goes_on:
                goes_on = world.costs[node + offset_of(world, direction)] == world.costs[node]
            word, bit = _halt_slot(world, x, y, direction)
            table.halts[word] = table.halts[word] & ~(1 << bit) | (1 - goes_on) << bit


@routine
def _find_onward_moves(world: Square, table: JumpTable, node: int) -> int:
    """Returns the work, in cells."""
    cost, onward, known = world.costs[node], table.onward, table.patterns
    open_around, lowest, highest = 0, cost, cost
    for direction in range(8 if cost < math.inf else 0):
        beside = world.cost_towards(node, direction)
        if beside < math.inf:
            open_around |= 1 << direction
            lowest, highest = min(lowest, beside), max(highest, beside)
    has_link = world.has_edges and world.edges.first[node] != 0
    if cost == math.inf or highest > lowest * WIDEST_RATIO or has_link:
        for arrival in range(8):
            onward[onward_slot(node, arrival)] = EVERY_MOVE  # so that every jump stops here
        return 0
    pattern, work = open_around * PATTERN_BYTES, 1
    is_fenced = len(world.sides.closed) > 0 and world.barred_moves(node) != 0
    is_usual = lowest == highest and not is_fenced
    if is_usual and known[pattern + 8]:
        for arrival in range(8):
            onward[onward_slot(node, arrival)] = known[pattern + arrival]
    else:
        work = _COMPARISON_WORK
        _prune(world, table, node)
        for arrival in range(8 if is_usual else 0):
            known[pattern + arrival], known[pattern + 8] = onward[onward_slot(node, arrival)], 1
    seams = seams_among(world, node, world.moves[node])
    for arrival in range(8 if seams else 0):
        if is_swept(world, arrival) and onward[onward_slot(node, arrival)] & seams:
            onward[onward_slot(node, arrival)] = EVERY_MOVE
    return work


@routine
def _prune(world: Square, table: JumpTable, node: int) -> None:
    """Walk both ways round a cell, from where each arrival came, striking out the moves outdone."""
    ring, ring_moves = table.ring, 0
    for direction in range(8):
        step = world.directions[direction]
        beside = world.shifted(node, step.dx, step.dy)
        ring[direction] = world.costs[beside] if beside >= 0 else math.inf
        if ring[direction] < math.inf:  # a wall has no moves, just as the outside
            ring_moves |= world.moves[beside] << 8 * direction
    for arrival in range(8):
        origin = arrival ^ 4
        moves, start = world.moves[node] & ~(1 << origin), ring_moves >> 8 * origin
        through = world.directions[arrival].nudged * world.costs[node]
        for sense in range(-1, 2, 2):
            two_back, one_back, earlier_moves, last_moves = math.inf, 0.0, 0, start
            for count in range(1, 6):
                place = (origin + sense * count) & 7
                own_moves, cost = ring_moves >> 8 * place, ring[place]
                along = across = math.inf
                if last_moves >> ((place + sense * (2 - (place & 1))) & 7) & 1:
                    along = one_back + cost
                if place & 1 == 0 and earlier_moves >> ((place + sense) & 7) & 1:
                    across = two_back + world.directions[1].nudged * cost
                direct = through + world.directions[place].nudged * cost
                yields = is_swept(world, place)
                two_back, one_back = one_back, min(along, across)
                earlier_moves, last_moves = last_moves, own_moves
                if one_back < direct * (1 - _EQUAL) or (yields and along <= direct * (1 + _EQUAL)):
                    moves &= ~(1 << place)
        table.onward[onward_slot(node, arrival)] = moves
