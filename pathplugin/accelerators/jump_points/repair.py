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
from pathplugin.accelerators.jump_points.table import RECENT, JumpTable
from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import (
    FOUND,
    IMPROVEMENT,
    MOST_SUCCESSORS,
    PAUSED,
    Problem,
    Search,
    offer,
    put_back_last,
)
from pathplugin.engine.labels import UNSEEN, arrival_in, label_of, parent_in
from pathplugin.engine.trail import MARKS_WIDE, Trail, Visit
from pathplugin.jit import kernel, routine, side_routine, variant_of
from pathplugin.runtime.costs import ROUNDING
from pathplugin.topology.base import PAGE_SHIFT, Topology
from pathplugin.topology.square import Square

AT_REST, _CHECKING, _PRUNING_VISITS, _PRUNING_FRONTIER, _REKEYING, _REOPENING = range(6)
# Marks on a page: its labels may have to be forgotten; some have been. The third is never written.
_DOUBTED, _LOST, _EDITED = 1, 2, 4
_WRAP = MARKS_WIDE - 1
_PER_WORK = 32  # work is counted here in looks at a page's stamp
_LOOK, _LABEL, _KEY = 2, 6, 12
_SHORTEST_CHECK = 500  # nodes: under the smallest budget, most still fit a slice
_NUDGE = 1 - 1e-8


@side_routine
def repair_jumps(
    world: Topology, problem: Problem, table: JumpTable, search: Search, is_found: bool, budget: int
) -> int:
    """For a search that has ended, or is in a round. Returns `FOUND` if it stands, or `PAUSED`."""
    return FOUND


@variant_of(repair_jumps)
def _repair_jumps(
    world: Square, problem: Problem, table: JumpTable, search: Search, is_found: bool, budget: int
) -> int:
    trail, left = search.trail, (budget - search.work) * _PER_WORK
    goal = label_of(world, search.labels, search.node)
    if trail.phase == AT_REST:
        cost = goal.cost if is_found else math.inf
        if is_found and cost > search.key * ROUNDING:  # that entry was for a forgotten label
            goal.stamp = search.labels.stamp
            return PAUSED
        rekeys = is_found and cost > trail.trusted
        if trail.since == table.clock and not rekeys:
            return FOUND
        begin_round(table, search)
        trail.rekeys, trail.rounds = rekeys, trail.rounds + 1
        trail.trusted = cost if rekeys or not is_found else trail.trusted
    is_check = trail.phase == _CHECKING
    work = _go_on(world, problem, table, search, max(left, is_check * _SHORTEST_CHECK * _PER_WORK))
    search.work += -(-work // _PER_WORK)
    if is_check and trail.phase != _CHECKING:
        if trail.phase == AT_REST and trail.since == table.clock:
            return FOUND
        if is_found:
            put_back_last(world, search)
    return PAUSED


@kernel
def begin_round(table: JumpTable, search: Search) -> None:
    """One may also come before the search has ended, so that it builds on nothing that is stale."""
    trail = search.trail
    trail.phase, trail.cursor, trail.before, trail.since = _CHECKING, 0, trail.since, table.clock
    trail.has_lost = trail.is_touched = trail.rekeys = False
    for index in range(len(trail.marks)):
        trail.marks[index] = 0
    trail.edited.clear()
    for clock in range(max(trail.before, trail.since - RECENT), trail.since):
        box = table.recent[(clock + 1) % RECENT]
        trail.edited.enclose(box.left, box.top)
        trail.edited.enclose(box.right, box.bottom)


@kernel
def _may_be_touched(trail: Trail, visit: Visit) -> bool:
    box = trail.edited
    across = (visit.left <= box.right) & (box.left <= visit.right)
    down = (visit.top <= box.bottom) & (box.top <= visit.bottom)
    return across & down | (trail.since - trail.before > RECENT)


@kernel
def _go_on(world: Square, problem: Problem, table: JumpTable, search: Search, budget: int) -> int:
    """With a pass through the visits or the frontier. Returns the work."""
    trail, phase, work = search.trail, search.trail.phase, 0
    is_frontier = _PRUNING_FRONTIER <= phase <= _REKEYING
    count = queue.places(search.frontier) if is_frontier else trail.count
    while trail.cursor < count and work < budget and search.listed < MOST_SUCCESSORS:
        visit = trail.visits[0 if is_frontier else trail.cursor]
        key, node = (
            queue.entry_in(search.frontier, trail.cursor) if is_frontier else (0.0, visit.node + 0)
        )
        trail.cursor, work = trail.cursor + 1, work + 1
        if node < 0 or (phase == _REKEYING and key - trail.leeway > trail.trusted):
            continue
        if phase == _CHECKING:
            if not _may_be_touched(trail, visit):
                continue
            marks, looks = _mark_pages(world, table, search, visit, visit.clock, 0)
            work += looks
            if marks & _EDITED:
                work += _mark_pages(world, table, search, visit, 0, _DOUBTED)[1]
                trail.is_touched = True
        elif phase == _REKEYING:
            work += _rekey(world, problem, search, node)
        elif phase == _REOPENING:
            if table.risen_at > trail.before or _may_be_touched(trail, visit):
                work += _reopen(world, table, search, visit)
        else:
            work += _LOOK
            if trail.marks[_mark_of(world, node)] & _DOUBTED:
                work += _prune(world, problem, table, search, node)
                if not is_frontier and label_of(world, search.labels, node).stamp == UNSEEN:
                    work += _mark_pages(world, table, search, visit, 0, _DOUBTED)[1]
    if trail.cursor >= count:
        trail.phase, trail.cursor, trail.has_lost = _next_phase(table, search), 0, False
    return work


@kernel
def _next_phase(table: JumpTable, search: Search) -> int:
    """Parents mostly come before their children. Passes follow until one has kept every label."""
    trail, phase = search.trail, search.trail.phase
    if phase == _CHECKING and trail.is_touched and table.risen_at > trail.before:
        return _PRUNING_VISITS
    # A label in the frontier that has children has a visit too, so only a new edit can fell it.
    if trail.has_lost and (phase == _PRUNING_VISITS or table.clock != trail.since):
        return _PRUNING_VISITS
    if phase == _PRUNING_VISITS:
        return _PRUNING_FRONTIER
    if phase < _REKEYING and trail.rekeys:
        return _REKEYING
    return _REOPENING if phase < _REOPENING and trail.is_touched else AT_REST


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
    marks, work = _mark_pages(world, table, search, trail.latest, trail.before, 0)
    trail.latest.clear()
    holds = before.stamp != UNSEEN
    if holds and marks & _EDITED:
        price, steps = price_jump(world, node, parent, arrival_in(label.origin))
        holds, work = (
            (before.cost + price * _NUDGE) * IMPROVEMENT <= label.cost,
            work + _KEY + steps * _LOOK,
        )
    if not holds:
        label.stamp, trail.has_lost = UNSEEN, True
        trail.marks[_mark_of(world, node)] |= _LOST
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
    marks, work = _mark_pages(world, table, search, visit, visit.clock, 0)
    if marks & (_EDITED | _LOST):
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
def _mark_of(world: Topology, node: int) -> int:
    x, y = world.cell_of(node)
    return (y >> PAGE_SHIFT & _WRAP) * MARKS_WIDE + (x >> PAGE_SHIFT & _WRAP)


@routine
def _mark_pages(
    world: Topology, table: JumpTable, search: Search, box: Visit, clock: int, mark: int
) -> tuple[int, int]:
    """Add a mark to a box's pages. Returns all of theirs, and the work.

    They include `_EDITED` if a page has changed since some time, or if it is too large to tell.
    """
    left, top, marks = box.left >> PAGE_SHIFT, box.top >> PAGE_SHIFT, search.trail.marks
    wide, tall = (box.right >> PAGE_SHIFT) - left + 1, (box.bottom >> PAGE_SHIFT) - top + 1
    found = _EDITED * (max(wide, tall) > MARKS_WIDE)
    wide, tall = min(wide, MARKS_WIDE), min(tall, MARKS_WIDE)
    for row in range(top, top + tall):
        for column in range(left, left + wide):
            place = (row & _WRAP) * MARKS_WIDE + (column & _WRAP)
            marks[place] |= mark
            found |= marks[place] | _EDITED * (
                table.stamps[row * world.pages_wide + column] > clock
            )
    return found, _LOOK + wide * tall
