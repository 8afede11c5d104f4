"""Every agent's next node, by priority inheritance with backtracking (PIBT).

In order of priority, each agent claims the best node that nobody has claimed. If an agent that has
yet to choose stands there, that one chooses next, and may not stay unless it has no other way.
Then the one that pushed it tries its next best. See Okumura, Machida, Défago and Tamura, "Priority
Inheritance with Backtracking for Iterative Multi-agent Path Finding" (2022).

The pushers are chained through `Mover.pusher`, so the work can pause anywhere.

Agents with one guide push each other only to nodes of a lower value than the first of them
leaves. So every such shuffle packs them closer round their target, and it comes to an end.
"""

import math

from pathplugin.jit import Int32, Span, entry, kernel, routine, variant_of
from pathplugin.topology.base import BY_EDGE, Step, Topology, step_between
from pathplugin.topology.lattice import Lattice
from pathplugin.traffic.records import LANES, NOBODY, NOWHERE, Board, Guide, Mover
from pathplugin.traffic.swaps import find_partner
from pathplugin.traffic.tolls import (
    AGAINST_TOLL,
    ROUTE_TOLL,
    fixed_toll,
    lane_of,
    lane_toll,
    node_toll,
    reverse,
)

LOWER = 1 - 1e-11  # less than this is only rounding
# What counts against a step, in steps. Its node is taken by one who is leaving, or one who is not;
# it keeps an agent in the way of its pusher, but leads on, or does not.
_FOLLOWING, _DISPLACING, _LEADING, _HINDERING = 0.1, 0.25, 0.2, 1.0
TIE_BREAK, _OFF_ROUTE = 1e-8, 1e-7
# Chance ends the cycles into which a few agents can fall. The longer that one has stalled, the more
# freely it steps aside, and the likelier it is to refuse to back away.
_WHIM, _RESTLESSNESS = 0.5, 0.1
_FORBEARANCE, _STUBBORNNESS, _MOST_STUBBORNNESS = 8, 0.01, 0.2


@kernel
def price_of(world: Topology, board: Board, guide: Guide, node: int, step: Step) -> float:
    """As the guide's search would price a step now."""
    price = step.cost + fixed_toll(board, guide, step.node)
    if guide.members > 1:
        return price
    against = lane_of(step.node, reverse(world, step.direction), node)
    toll = node_toll(board, guide, step.node) + lane_toll(board, against)
    leg = guide.route[guide.passed] if guide.passed < guide.laid else NOWHERE
    if leg // LANES == step.node:  # it pays nothing for its own route, whose lane may be shared
        return price + step.cost * (toll - ROUTE_TOLL - AGAINST_TOLL * (leg == against))
    return price + step.cost * (toll + _OFF_ROUTE)


@entry
def decide(world: Topology, board: Board, budget: int) -> tuple[bool, int]:
    """Returns whether all have chosen, and the work."""
    work = 0
    while work < budget:
        if board.pushed == NOBODY:
            if board.cursor == len(board.order):
                return True, work
            index, board.cursor = board.order[board.cursor], board.cursor + 1
            mover, work = board.movers[index], work + 1
            if mover.next == NOWHERE and mover.wish == mover.node:
                board.claim(index, mover.node)
            elif mover.next == NOWHERE:
                work += _enter(world, board, index, NOBODY)
            continue
        index = board.pushed
        mover = board.movers[index]
        node, looked = _choose(world, board, index)
        work += 2 + looked // 3
        board.claim(index, node)
        occupant = board.occupant(node)
        if node == mover.node:
            board.pushed = mover.pusher
        elif occupant != NOBODY and board.movers[occupant].next == NOWHERE:
            work += _enter(world, board, occupant, index)
        else:
            _draw_partners(world, board)
    return False, work


@kernel
def _enter(world: Topology, board: Board, index: int, pusher: int) -> int:
    """Make an agent the one that chooses, and return the work."""
    mover, work = board.movers[index], 0
    mover.pusher, mover.partner, mover.ceiling, board.pushed = pusher, NOBODY, math.inf, index
    if pusher != NOBODY and board.movers[pusher].guide == mover.guide:
        other = board.movers[pusher]
        is_first = other.pusher == NOBODY and other.partner == NOBODY
        mover.ceiling = other.value * LOWER if is_first else other.ceiling
    stubbornness = min(_STUBBORNNESS * (mover.stalled - _FORBEARANCE), _MOST_STUBBORNNESS)
    is_stubborn = board.chance(board.turn, mover.node) < stubbornness
    is_content = mover.wish == mover.node or (mover.is_settled and pusher == NOBODY)
    if mover.ceiling == math.inf and not (is_content or is_stubborn):
        mover.partner, work = find_partner(world, board, mover)
    return work


@kernel
def _choose(world: Topology, board: Board, index: int) -> tuple[int, int]:
    """The best node that is left, and how many it looked at. Its own is the last resort."""
    mover = board.movers[index]
    guide, node, looked = board.guides[mover.guide], mover.node, 0
    is_free = mover.pusher == NOBODY and mover.partner == NOBODY
    best, lowest = node, 1.0 if is_free else math.inf  # waiting loses one step
    ways = 0 if mover.ceiling < math.inf and node == mover.target else world.ways_from(node)
    while ways:
        step, ways = world.next_step(node, ways)
        looked += 1
        if step.cost == math.inf or step.node == node or board.claimant(step.node) != NOBODY:
            continue
        value = guide.value(world, step.node)
        if value == math.inf:
            value = mover.value + step.cost_back
            if value == math.inf and not is_free:  # have it found out whether there is a way back
                guide.doubt()
        is_nearer = value < mover.value * LOWER
        if value >= mover.ceiling or (is_free and not is_nearer):
            continue
        regret = (price_of(world, board, guide, node, step) + value - mover.outlook) / mover.pace
        regret = _rank(world, board, index, step.node, regret, is_nearer)
        if regret < lowest and _may_take(world, board, mover, step):
            best, lowest = step.node, regret
    return best, looked


@kernel
def _rank(
    world: Topology, board: Board, index: int, node: int, regret: float, is_nearer: bool
) -> float:
    """Add to what a step loses, in steps, the trouble that it makes for others."""
    mover, occupant = board.movers[index], board.occupant(node)
    chance = board.chance(board.turn * 4099 + index, node)
    if is_nearer:
        regret += chance * (TIE_BREAK + _WHIM * (mover.stalled > _FORBEARANCE))
    else:
        regret = max(regret, 1.0) + chance * (_WHIM + _RESTLESSNESS * mover.stalled)
    if mover.partner != NOBODY:
        return -regret
    if occupant != NOBODY and board.movers[occupant].next == NOWHERE:
        other = board.movers[occupant]
        is_in_the_way = other.wish == other.node or other.wish == mover.node
        regret += _DISPLACING if is_in_the_way else _FOLLOWING
    if mover.pusher != NOBODY:
        theirs = board.guides[board.movers[mover.pusher].guide]
        if theirs.value(world, node) < theirs.value(world, mover.node):
            regret += _LEADING if is_nearer else _HINDERING
    return regret


@kernel
def _may_take(world: Topology, board: Board, mover: Mover, step: Step) -> bool:
    occupant = board.occupant(step.node)
    if occupant != NOBODY:
        other = board.movers[occupant]
        is_packing = mover.is_settled and (mover.pusher == NOBODY or mover.ceiling < math.inf)
        is_resting = other.is_settled and other.guide != mover.guide
        if other.next == mover.node or (is_packing and is_resting):
            return False
    is_crossed = crosses(world, board, mover.node, step.direction, step.node)
    return not (is_crossed or board.is_fixed(step.node))


@kernel
def crosses(world: Topology, board: Board, node: int, direction: int, target: int) -> bool:
    """Whether a step cuts across one that is already chosen."""
    return False


@variant_of(crosses)
def _crosses_on_cells(world: Lattice, board: Board, node: int, direction: int, target: int) -> bool:
    if direction < BY_EDGE and world.SIDE_DIRECTIONS >> direction & 1:
        return False
    return _crosses_at_corner(world, board, node, direction, target)


@routine
def _crosses_at_corner(
    world: Lattice, board: Board, node: int, direction: int, target: int
) -> bool:
    """A link may join two cells that share a corner, too."""
    first, last = (direction, direction) if direction < BY_EDGE else (0, world.DIRECTIONS - 1)
    for corner in range(first, last + 1):
        if not world.SIDE_DIRECTIONS >> corner & 1 and world.neighbour(node, corner) == target:
            left = world.neighbour(node, corner - 1)
            right = world.neighbour(node, (corner + 1) % world.DIRECTIONS)
            if _goes(board, left, right) or _goes(board, right, left):
                return True
    return False


@kernel
def _goes(board: Board, node: int, target: int) -> bool:
    index = board.occupant(node)
    return index != NOBODY and board.movers[index].next == target


@kernel
def _draw_partners(world: Topology, board: Board) -> None:
    """The chain of pushes has ended well. Those who back away are followed."""
    while board.pushed != NOBODY:
        mover = board.movers[board.pushed]
        board.pushed = mover.pusher
        if mover.partner != NOBODY and board.claimant(mover.node) == NOBODY:
            partner = board.movers[mover.partner]
            if (
                partner.next == NOWHERE
                and mover.next != mover.wish
                and step_between(world, partner.node, mover.node)[0] < math.inf
                and not crosses(world, board, partner.node, BY_EDGE, mover.node)
            ):
                board.claim(mover.partner, mover.node)


@entry
def halt_illegal(world: Topology, board: Board, nodes: Span[Int32], result: Span[Int32]) -> None:
    """Stop the agents on these nodes whose steps an edit has closed, and all who follow them."""
    for at in range(len(nodes)):
        node, index = nodes[at], board.occupant(nodes[at])
        if index == NOBODY or step_between(world, node, board.movers[index].next)[0] < math.inf:
            continue
        while index != NOBODY and board.movers[index].next != board.movers[index].node:
            node = board.movers[index].node
            follower = board.claimant(node)
            board.claim(index, node)
            world.write_node(result, index, node)
            index = follower
