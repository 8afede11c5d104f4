"""Repairing a search that jumps, after edits have landed between its slices.

The search runs to its end whatever happens, and leaves a `Trail`. The jump table stamps each page
that an edit changes with its clock. An expansion whose box has no later stamp would go the same way
today, so if that holds for all of them, and the keys were not too high, the result stands.

Otherwise comes a round of repair, as in `engine/repair.py`. Labels whose jump has become dearer are
forgotten, with all that grew from them. Each node whose box meets an edit or a forgotten label is
opened again, the frontier gets new keys, and the search runs on. Any phase of this can pause.
"""

from pathplugin.accelerators.jump_points.jumping import price_jump
from pathplugin.accelerators.jump_points.table import JumpTable
from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import (
    FOUND,
    IMPROVEMENT,
    MOST_SUCCESSORS,
    NEEDS_ROOM,
    PAUSED,
    Problem,
    Search,
    offer,
)
from pathplugin.engine.labels import UNSEEN, arrival_in, has_seen, label_of, parent_in
from pathplugin.engine.trail import Visit
from pathplugin.jit import kernel, routine, variant_of
from pathplugin.topology.base import PAGE_SHIFT, Topology
from pathplugin.topology.square import Square

AT_REST, _CHECKING, _DRAINING, _FORGETTING, _REOPENING = range(5)
_OPEN = -1  # as the clock of a visit: its node has yet to be expanded
_PER_WORK = 32  # work is counted here in looks at a page's stamp
_VISIT, _LABEL, _POP, _STEP = 3, 6, 24, 12
_SHORTEST_CHECK = 500  # nodes: under the smallest budget, most still fit a slice
_NUDGE = 1 - 1e-8


@routine
def repair_jumps(
    world: Topology, problem: Problem, table: JumpTable, search: Search, is_found: bool, budget: int
) -> int:
    """For a search that has ended. Returns `FOUND` if that stands; or `PAUSED`, or a need."""
    return FOUND


@variant_of(repair_jumps)
def _repair_jumps(
    world: Square, problem: Problem, table: JumpTable, search: Search, is_found: bool, budget: int
) -> int:
    trail, left = search.trail, budget - search.work
    if trail.phase == AT_REST:
        if trail.since == table.clock:
            return FOUND
        trail.phase, trail.cursor, trail.rounds = _CHECKING, 0, trail.rounds + 1
        trail.before, trail.since = trail.since, table.clock
    if trail.phase == _CHECKING:
        work = _check(world, table, search, max(left, _SHORTEST_CHECK) * _PER_WORK)
    elif trail.phase == _DRAINING:
        if not trail.has_room(search.frontier.count):
            return NEEDS_ROOM
        work = _drain(world, table, search, is_found, left * _PER_WORK)
    elif trail.phase == _FORGETTING:
        work = _forget(world, problem, table, search, left * _PER_WORK)
    else:
        work = _reopen(world, table, search, left * _PER_WORK)
    search.work += -(-work // _PER_WORK)
    if trail.phase == _CHECKING and trail.cursor == trail.count:
        if trail.since == table.clock:
            trail.phase = AT_REST
            return FOUND
        trail.cursor, trail.rounds, trail.since = 0, trail.rounds + 1, table.clock
    return PAUSED


@kernel
def _check(world: Topology, table: JumpTable, search: Search, budget: int) -> int:
    trail, work, is_spoilt = search.trail, 0, search.trail.needs_round
    while trail.cursor < trail.count and work < budget and not is_spoilt:
        visit = trail.visits[trail.cursor]
        is_spoilt, looks = _is_edited(world, table, visit, visit.clock)
        trail.cursor, work = trail.cursor + 1, work + looks
    if is_spoilt:
        trail.phase, trail.needs_round = _DRAINING, False
    return work


@kernel
def _drain(world: Topology, table: JumpTable, search: Search, is_found: bool, budget: int) -> int:
    """Move the frontier to the trail, and the goal with it."""
    trail, frontier, labels, work = search.trail, search.frontier, search.labels, 0
    while frontier.count and work < budget:
        node, work = queue.pop(frontier)[1], work + _POP
        if label_of(world, labels, node).stamp == labels.stamp:
            _add_open(search, node)
    if frontier.count == 0:
        if is_found:
            _add_open(search, search.node)
        queue.clear(frontier, frontier.buckets_per_cost, False)
        has_risen = table.risen_at > trail.before
        trail.phase, trail.cursor, trail.kept = _FORGETTING if has_risen else _REOPENING, 0, 0
        trail.lost.clear()
    return work


@kernel
def _add_open(search: Search, node: int) -> None:
    trail = search.trail
    trail.visits[trail.count].node, trail.visits[trail.count].clock = node, _OPEN
    trail.count += 1


@kernel
def _forget(world: Square, problem: Problem, table: JumpTable, search: Search, budget: int) -> int:
    """Parents mostly come before their children. Passes follow until one has kept every label."""
    trail, labels, work = search.trail, search.labels, 0
    while trail.cursor < trail.count and work < budget:
        node = trail.visits[trail.cursor].node
        label, trail.cursor, work = label_of(world, labels, node), trail.cursor + 1, work + _LABEL
        parent, (x, y) = parent_in(label.origin), world.cell_of(node)
        holds = label.stamp == UNSEEN or has_seen(world, labels, parent)
        if holds and label.stamp != UNSEEN and parent != node:
            parent_x, parent_y = world.cell_of(parent)
            trail.latest.enclose(x, y)
            trail.latest.enclose(parent_x, parent_y)
            is_edited, looks = _is_edited(world, table, trail.latest, trail.before)
            trail.latest.clear()
            work += looks
            if is_edited:
                price, steps = price_jump(world, node, parent, arrival_in(label.origin))
                cost = label_of(world, labels, parent).cost + price * _NUDGE
                holds, work = cost * IMPROVEMENT <= label.cost, work + steps * _STEP
        if not holds:
            label.stamp = UNSEEN
            trail.lost.enclose(x, y)
            problem.note_forgotten(world, node)
        trail.kept += holds
    if trail.cursor == trail.count:
        trail.phase = _REOPENING if trail.kept == trail.count else _FORGETTING
        trail.cursor = trail.kept = 0
    return work


@kernel
def _reopen(world: Topology, table: JumpTable, search: Search, budget: int) -> int:
    """List the labels in doubt as successors, just as they are, and drop their visits."""
    trail, lost, work = search.trail, search.trail.lost, 0
    trail.needs_round |= table.risen_at > trail.since  # the visits that would show it may go
    while trail.cursor < trail.count and work < budget and search.listed < MOST_SUCCESSORS:
        visit = trail.visits[trail.cursor]
        is_doubted = visit.clock == _OPEN or (
            (visit.left <= lost.right) & (lost.left <= visit.right)
            & (visit.top <= lost.bottom) & (lost.top <= visit.bottom)
        )  # fmt: skip
        if not is_doubted:
            is_doubted, looks = _is_edited(world, table, visit, visit.clock)
            work += looks
        if not is_doubted:
            trail.write(trail.kept, visit.node, visit.clock, visit)
            trail.kept += 1
        elif has_seen(world, search.labels, visit.node):
            label = label_of(world, search.labels, visit.node)
            label.stamp, origin = UNSEEN, label.origin
            offer(world, search, visit.node, label.cost, parent_in(origin), arrival_in(origin))
            work += _POP
        trail.cursor, work = trail.cursor + 1, work + 1
    if trail.cursor == trail.count:
        trail.phase, trail.count = AT_REST, trail.kept
    return work


@kernel
def _is_edited(world: Topology, table: JumpTable, box: Visit, clock: int) -> tuple[bool, int]:
    """Whether the table has changed within a box since some time, and the work."""
    left, right, looks = box.left >> PAGE_SHIFT, box.right >> PAGE_SHIFT, _VISIT
    for row in range(box.top >> PAGE_SHIFT, (box.bottom >> PAGE_SHIFT) + 1):
        looks += right - left + 1
        for page in range(row * world.pages_wide + left, row * world.pages_wide + right + 1):
            if table.stamps[page] > clock:
                return True, looks
    return False, looks
