"""The passes that a turn makes over every agent or every guide. Each can pause after any item."""

import math

from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.topology.base import EUCLIDEAN, Topology, distance_to, step_between
from pathplugin.traffic.closest import NEXT_DOOR
from pathplugin.traffic.moves import LOWER, TIE_BREAK, price_of
from pathplugin.traffic.records import (
    LANES,
    NO_GUIDE,
    NOBODY,
    NOWHERE,
    SOUND,
    STALE,
    Board,
    Guide,
    Mover,
)
from pathplugin.traffic.tolls import LEAST_STEP, fixed_toll, lift_leg, lift_route

HEAR, RELEASE, JOIN, FOUND_GUIDE, APPRAISE, REAPPRAISE, RECONSIDER, CONCLUDE = range(8)
_HIGHER = 1 + 1e-10
_LONG_FIXED = 2  # turns, after which agents go round a node
# A stalled agent looks for another route after this many turns, and each time that they double.
_PATIENCE = 4
_LOTTERY = 16  # and after each so many it draws a new priority, as the order may be to blame
_TICKS = 3  # to a node of work


@entry
def admit(
    board: Board, known: int, nodes: Span[Int32], goals: Span[Int32], fixed: Span[Int32]
) -> None:
    """Begin a turn. The agents from `known` on are new."""
    board.turn += 1
    for index in range(len(fixed)):
        spot = board.spots[fixed[index]]
        spot.fixed_from = spot.fixed_from if spot.fixed_to >= board.turn - 1 else board.turn
        spot.fixed_to = board.turn
    for index in range(len(board.fixed)):
        spot = board.spots[board.fixed[index]]
        board.has_eased |= spot.fixed_from + _LONG_FIXED <= spot.fixed_to < board.turn
    for index in range(len(nodes)):
        mover, node, spot = board.movers[index], nodes[index], board.spots[nodes[index]]
        if index >= known:
            mover.priority = 1 + board.chance(index, node)
        is_moved = node != mover.node and node != mover.next
        if is_moved and mover.guide != NO_GUIDE:
            board.guides[mover.guide].doubt()
        if index >= known or is_moved or goals[index] != mover.goal:
            mover.goal = mover.target = goals[index]
            mover.record, mover.is_lost, mover.has_arrived = math.inf, False, False
        mover.node, mover.next, spot.occupant, spot.occupied = node, NOWHERE, index, board.turn


@entry
def mark_edited(board: Board, nodes: Span[Int32], first: int, last: int) -> None:
    for index in range(first, last):
        board.spots[nodes[index]].mark = board.mark


@entry
def sweep(
    world: Topology, board: Board, stage: int, result: Span[Int32], budget: int
) -> tuple[bool, int]:
    """Returns whether it is done, and the work."""
    count, ticks = len(board.guides) if stage <= RELEASE else len(board.movers), 0
    while board.cursor < count and ticks < budget * _TICKS:
        index, board.cursor = board.cursor, board.cursor + 1
        if stage == HEAR:
            ticks += _hear(world, board, board.guides[index])
        elif stage == RELEASE:
            ticks += _release(board, index)
        elif stage <= FOUND_GUIDE:
            _join(board, index, stage == FOUND_GUIDE)
        elif stage <= REAPPRAISE:
            ticks += _appraise(world, board, index, stage == REAPPRAISE)
        elif stage == RECONSIDER:
            _reconsider(world, board, board.movers[index])
        else:
            ticks += _conclude(world, board, board.movers[index])
            world.write_node(result, index, board.movers[index].next)
        ticks += 1
    return board.cursor == count, ticks // _TICKS


@routine
def _hear(world: Topology, board: Board, guide: Guide) -> int:
    """Tell a guide of edits. The nodes whose steps they changed are marked."""
    if guide.members == 0 or guide.state == STALE:
        return 0
    holder = board.occupant(guide.target)
    if guide.members == 1 and holder != NOBODY and board.movers[holder].target == guide.target:
        return 0
    if board.has_eased or guide.members > 1 or guide.laid == 0:
        guide.doubt()
    for leg in range(guide.passed, guide.laid):
        node = guide.route[leg] // LANES
        if board.spots[node].mark == board.mark:
            onward = guide.route[leg + 1] // LANES if leg + 1 < guide.laid else guide.target
            cost = step_between(world, node, onward)[0] + guide.value(world, onward)
            if cost > guide.value(world, node) * _HIGHER:
                guide.state = STALE
    return guide.laid - guide.passed


@kernel
def _reconsider(world: Topology, board: Board, mover: Mover) -> None:
    """An edit has opened a way, so one that is cut off may get closer: unless it is next door."""
    x, y, z = world.position(mover.goal)
    is_next_door = distance_to(world, EUCLIDEAN, mover.target, x, y, z) < NEXT_DOOR
    if mover.target != mover.goal and not (is_next_door and world.costs[mover.goal] == math.inf):
        mover.is_lost, board.lost = True, board.lost + 1


@kernel
def _join(board: Board, index: int, may_found: bool) -> None:
    """List an agent with its target's guide. The second pass makes the guides that are missing."""
    mover = board.movers[index]
    spot = board.spots[mover.target]
    if may_found and mover.guide != NO_GUIDE:
        return
    if may_found and spot.guide == NO_GUIDE:
        while board.spare == NO_GUIDE or board.guides[board.spare].members:
            board.spare += 1
        spot.guide = board.spare
        board.guides[spot.guide].target, board.guides[spot.guide].state = mover.target, STALE
    if mover.guide != spot.guide:
        mover.record, mover.has_arrived, mover.is_settled = math.inf, False, False
        if board.guides[spot.guide].laid:  # that is another's route, and its tolls would mislead
            board.guides[spot.guide].state = STALE
    mover.guide = spot.guide
    if mover.guide != NO_GUIDE:
        guide = board.guides[mover.guide]
        if guide.grouped != board.round:
            guide.grouped, guide.first, guide.members = board.round, NOBODY, 0
        mover.sibling, guide.first, guide.members = guide.first, index, guide.members + 1


@kernel
def _release(board: Board, index: int) -> int:
    guide = board.guides[index]
    if guide.members == 0 or guide.grouped == board.round:
        return 0
    board.spots[guide.target].guide, guide.members, guide.state = NO_GUIDE, 0, SOUND
    board.spare = min(board.spare, index)
    return lift_route(board, guide) * _TICKS


@kernel
def _appraise(world: Topology, board: Board, index: int, is_again: bool) -> int:
    """Find an agent's wish. If it has none, its guide is stale; or if that is new, it is lost."""
    mover = board.movers[index]
    guide, node, looked = board.guides[mover.guide], mover.node, 0
    if guide.state == STALE or (is_again and guide.searched != board.round):
        return 0
    own = 0.0 if node == mover.target else guide.value(world, node)
    while (
        guide.passed < guide.laid and guide.value(world, guide.route[guide.passed] // LANES) >= own
    ):
        lift_leg(board, guide)
    mover.wish, mover.outlook, mover.pace, lowest = node, math.inf, board.unit, math.inf
    ways = world.ways_from(node) if own > 0 else 0
    while ways:
        step, ways = world.next_step(node, ways)
        value, looked = guide.value(world, step.node), looked + 1
        if value < own * LOWER and step.cost < math.inf:
            pace = max(step.cost, LEAST_STEP * (value + board.unit))
            lowest = min(lowest, pace + value)
            outlook = price_of(world, board, guide, node, step) + value
            outlook += pace * TIE_BREAK * board.chance(board.turn * 4099 + index, step.node)
            if outlook < mover.outlook:
                mover.wish, mover.outlook, mover.pace = step.node, outlook, pace
    before, mover.value = mover.value, lowest if own == math.inf else own
    if own == 0:
        mover.outlook = 0.0
    elif mover.wish == node or lowest > own * _HIGHER:
        mover.wish, mover.is_lost, board.lost = node, is_again, board.lost + is_again
        guide.state = guide.state if is_again else STALE
    if is_again and max(before, mover.record) < math.inf:
        mover.record = mover.value - max(before - mover.record, 0.0)  # as far ahead as it was
    mover.next = NOWHERE
    if board.is_fixed(node) or mover.is_lost:
        board.claim(index, node)
    return 2 + looked


@kernel
def _conclude(world: Topology, board: Board, mover: Mover) -> int:
    """Settled agents come last, and of those the outermost first, who can pack the most."""
    guide, ahead = board.guides[mover.guide], board.claimant(mover.wish)
    stays = mover.next == mover.node
    is_queued = mover.wish == mover.target and board.is_fixed(mover.wish)
    if ahead != NOBODY and mover.next != mover.wish:
        is_queued |= board.movers[ahead].guide == mover.guide and board.movers[ahead].is_settled
    mover.has_arrived |= mover.next == mover.target or (is_queued and stays)
    holder = board.claimant(mover.target)
    is_held = holder != NOBODY and board.movers[holder].guide == mover.guide
    mover.is_settled = mover.has_arrived and (is_held or board.is_fixed(mover.target))
    value = mover.value if stays else guide.value(world, mover.next)
    if mover.is_settled or mover.is_lost:
        mover.priority, mover.stalled = 1 - 1 / (1 + value / board.unit), 0
        mover.record = math.inf
    elif not board.is_fixed(mover.node):
        mover.priority += 1
        mover.stalled = 0 if value < mover.record else mover.stalled + 1
        mover.record = min(mover.record, value)
        if mover.stalled and mover.stalled % _LOTTERY == 0:
            mover.priority = 1 + 2 * mover.stalled * board.chance(board.turn, mover.node)
        is_due = mover.stalled >= _PATIENCE and mover.stalled & (mover.stalled - 1) == 0
        if is_due and guide.members == 1:
            guide.doubt()
    if stays and board.is_fixed(mover.wish) and not board.is_fixed(mover.node):
        planned = mover.value - mover.pace - guide.value(world, mover.wish)
        if fixed_toll(board, guide, mover.wish) > max(2 * planned, 0.0):
            guide.doubt()
    return 2
