"""Repairing a search that jumps, after edits have landed between its slices.

The search runs to its end whatever happens, and leaves a `Trail`. The jump table stamps each page
that an edit changes with its clock. An expansion whose box has no later stamp would go the same way
today, so if that holds for all of them, and no key was too high, the result stands.

Otherwise comes a round of repair, as in `engine/repair.py`. Labels whose jump has become dearer are
forgotten, with all that grew from them. Each node whose box meets an edit or a forgotten label is
opened again, as is each that a weaker bound now puts before the goal, and the search runs on. Any
phase of this can pause.
"""

import math

from pathplugin.accelerators.jump_points.jumping import price_jump
from pathplugin.accelerators.jump_points.table import JumpTable
from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import (
    FOUND,
    IMPROVEMENT,
    MOST_SUCCESSORS,
    PAUSED,
    Problem,
    Search,
    offer,
)
from pathplugin.engine.labels import UNSEEN, arrival_in, label_of, parent_in
from pathplugin.engine.trail import Visit
from pathplugin.jit import kernel, routine, variant_of
from pathplugin.topology.base import PAGE_SHIFT, Topology
from pathplugin.topology.square import Square

AT_REST, _CHECKING, _PRUNING_VISITS, _PRUNING_FRONTIER, _REKEYING, _REOPENING = range(6)
_PER_WORK = 32  # work is counted here in looks at a page's stamp
_LOOK, _LABEL, _KEY = 2, 6, 12
_SHORTEST_CHECK = 500  # nodes: under the smallest budget, most still fit a slice
_NUDGE, _ROUNDING = 1 - 1e-8, 1 + 1e-9


@routine
def repair_jumps(
    world: Topology, problem: Problem, table: JumpTable, search: Search, is_found: bool, budget: int
) -> int:
    """For a search that has ended. Returns `FOUND` if that stands, and otherwise `PAUSED`."""
    return FOUND


@variant_of(repair_jumps)
def _repair_jumps(
    world: Square, problem: Problem, table: JumpTable, search: Search, is_found: bool, budget: int
) -> int:
    trail, left = search.trail, (budget - search.work) * _PER_WORK
    goal = label_of(world, search.labels, search.node)
    if trail.phase == AT_REST:
        cost = goal.cost if is_found else math.inf
        if is_found and cost > search.key * _ROUNDING:  # that entry was for a forgotten label
            goal.stamp = search.labels.stamp
            return PAUSED
        trail.rekeys = is_found and (trail.needs_round or cost > trail.trusted)
        if trail.since == table.clock and not trail.rekeys:
            return FOUND
        trail.phase, trail.cursor, trail.rounds = _CHECKING, 0, trail.rounds + 1
        trail.before, trail.since = trail.since, table.clock
        trail.trusted = cost if trail.rekeys or not is_found else trail.trusted
        trail.needs_round = trail.has_lost = False
        trail.doubted.clear()
        trail.lost.clear()
    is_check = trail.phase == _CHECKING
    work = _go_on(world, problem, table, search, max(left, is_check * _SHORTEST_CHECK * _PER_WORK))
    search.work += -(-work // _PER_WORK)
    if is_check and trail.phase != _CHECKING:
        if trail.phase == AT_REST and trail.since == table.clock:
            return FOUND
        if is_found:  # there is room, as it has just been popped
            goal.stamp, search.expanded = search.labels.stamp, search.expanded - 1
            queue.push(search.frontier, search.key, search.node)
    return PAUSED


@kernel
def _go_on(world: Square, problem: Problem, table: JumpTable, search: Search, budget: int) -> int:
    """With a pass through the visits or the frontier. Returns the work."""
    trail, phase, work = search.trail, search.trail.phase, 0
    is_frontier = _PRUNING_FRONTIER <= phase <= _REKEYING
    count = queue.places(search.frontier) if is_frontier else trail.count
    while trail.cursor < count and work < budget and search.listed < MOST_SUCCESSORS:
        visit = trail.visits[0 if is_frontier else trail.cursor]
        node = queue.node_in(search.frontier, trail.cursor) if is_frontier else visit.node
        trail.cursor, work = trail.cursor + 1, work + 1
        if node < 0:
            continue
        if phase == _CHECKING:
            is_edited, looks = _is_edited(world, table, visit, visit.clock)
            work += looks
            if is_edited:
                _doubt(search, visit)
        elif phase == _REKEYING:
            work += _rekey(world, problem, search, node)
        elif phase == _REOPENING:
            work += _reopen(world, table, search, visit)
        else:
            x, y = world.cell_of(node)
            work += _LOOK
            if trail.doubted.meets(x, y, x, y):
                work += _prune(world, problem, table, search, node)
                if not is_frontier and label_of(world, search.labels, node).stamp == UNSEEN:
                    _doubt(search, visit)
    if trail.cursor >= count:
        trail.phase, trail.cursor, trail.has_lost = _next_phase(table, search), 0, False
    return work


@kernel
def _next_phase(table: JumpTable, search: Search) -> int:
    """Parents mostly come before their children. Passes follow until one has kept every label."""
    trail, phase = search.trail, search.trail.phase
    is_touched = trail.doubted.right >= 0
    if phase == _CHECKING and is_touched and table.risen_at > trail.before:
        return _PRUNING_VISITS
    # A label in the frontier that has children has a visit too, so only a new edit can fell it.
    if trail.has_lost and (phase == _PRUNING_VISITS or table.clock != trail.since):
        return _PRUNING_VISITS
    if phase == _PRUNING_VISITS:
        return _PRUNING_FRONTIER
    if phase < _REKEYING and trail.rekeys:
        return _REKEYING
    return _REOPENING if phase < _REOPENING and is_touched else AT_REST


@kernel
def _doubt(search: Search, visit: Visit) -> None:
    search.trail.doubted.enclose(visit.left, visit.top)
    search.trail.doubted.enclose(visit.right, visit.bottom)


@kernel
def _prune(world: Square, problem: Problem, table: JumpTable, search: Search, node: int) -> int:
    """Forget a label if its parent is forgotten, or its jump is dearer. Returns the work."""
    trail, label = search.trail, label_of(world, search.labels, node)
    parent = parent_in(label.origin)
    if label.stamp == UNSEEN or parent == node:
        return _LABEL
    before, (x, y), (from_x, from_y) = (
        label_of(world, search.labels, parent), world.cell_of(node), world.cell_of(parent),
    )  # fmt: skip
    trail.latest.enclose(x, y)
    trail.latest.enclose(from_x, from_y)
    is_edited, work = _is_edited(world, table, trail.latest, trail.before)
    trail.latest.clear()
    holds = before.stamp != UNSEEN
    if holds and is_edited:
        price, steps = price_jump(world, node, parent, arrival_in(label.origin))
        holds, work = (
            (before.cost + price * _NUDGE) * IMPROVEMENT <= label.cost,
            work + steps * _KEY,
        )
    if not holds:
        label.stamp, trail.has_lost = UNSEEN, True
        trail.lost.enclose(x, y)
        problem.note_forgotten(world, node)
    return work + 2 * _LABEL


@kernel
def _rekey(world: Topology, problem: Problem, search: Search, node: int) -> int:
    label = label_of(world, search.labels, node)
    if label.stamp != search.labels.stamp:
        return _LABEL
    if problem.key(world, search, node, label.cost) < search.trail.trusted * IMPROVEMENT:
        _list_again(world, search, node)
    return _KEY


@kernel
def _reopen(world: Topology, table: JumpTable, search: Search, visit: Visit) -> int:
    """The visit stays, as its node's children do."""
    is_edited, work = _is_edited(world, table, visit, visit.clock)
    if is_edited or search.trail.lost.meets(visit.left, visit.top, visit.right, visit.bottom):
        stamp, visit.clock = label_of(world, search.labels, visit.node).stamp, search.trail.since
        if stamp > search.labels.stamp:
            _list_again(world, search, visit.node)
        work += _KEY
    return work


@kernel
def _list_again(world: Topology, search: Search, node: int) -> None:
    """As a successor, just as it is."""
    label = label_of(world, search.labels, node)
    label.stamp, origin = UNSEEN, label.origin
    offer(world, search, node, label.cost, parent_in(origin), arrival_in(origin))


@kernel
def _is_edited(world: Topology, table: JumpTable, box: Visit, clock: int) -> tuple[bool, int]:
    """Whether the table has changed within a box since some time, and the work."""
    left, right, looks = box.left >> PAGE_SHIFT, box.right >> PAGE_SHIFT, _LOOK
    for row in range(box.top >> PAGE_SHIFT, (box.bottom >> PAGE_SHIFT) + 1):
        looks += right - left + 1
        for page in range(row * world.pages_wide + left, row * world.pages_wide + right + 1):
            if table.stamps[page] > clock:
                return True, looks
    return False, looks
