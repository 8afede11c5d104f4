"""Passing in a corridor: one agent backs out to a fork, and draws the other after it.

Pushing alone would drive the other into a dead end, or past its own goal, for ever. See Okumura,
"Improving LaCAM for Scalable Eventually Optimal Multi-Agent Pathfinding" (2023).
"""

import math

from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology
from pathplugin.traffic.records import NOBODY, NOWHERE, Board, Mover

_FORK = -2
_LOOK_AHEAD = 64  # nodes: into a dead end, and for two agents that go the same way


@routine
def find_partner(world: Topology, board: Board, mover: Mover) -> tuple[int, int]:
    """The agent for whom this one has to back away, if any; and the work."""
    if _onward(world, board, mover.node, mover.wish) == _FORK:
        return NOBODY, 0
    partner, work, ahead = NOBODY, 0, board.occupant(mover.wish)
    if ahead != NOBODY and board.movers[ahead].next == NOWHERE:
        must, work = _must_pass(world, board, mover, board.movers[ahead], mover.node, mover.wish)
        partner = ahead if must else NOBODY
    ways = world.ways_from(mover.node)
    while ways and partner == NOBODY:  # one behind may need to get into the corridor first
        step, ways = world.next_step(mover.node, ways)
        behind = board.occupant(step.node)
        if behind != NOBODY and behind != ahead and board.movers[behind].wish == mover.node:
            must, more = _must_pass(
                world, board, board.movers[behind], mover, mover.node, mover.wish
            )
            partner, work = behind if must else NOBODY, work + more
    if partner == NOBODY:
        return NOBODY, work
    before, node = mover.wish, mover.node
    for _ in range(world.size):
        before, node, work = node, _onward(world, board, before, node), work + 1
        if node < 0 or node == mover.node:
            break
    return partner if node == _FORK else NOBODY, work


@routine
def _must_pass(
    world: Topology, board: Board, pusher: Mover, other: Mover, behind: int, ahead: int
) -> tuple[bool, int]:
    """Whether pushing the other on would leave it wanting to come back; and the work."""
    if pusher.guide == other.guide:
        return False, 0
    ours, theirs, steps = board.guides[pusher.guide], board.guides[other.guide], 0
    is_following = theirs.value(world, ahead) < theirs.value(world, behind) and other.value > 0
    while ours.value(world, ahead) < ours.value(world, behind):
        onward, steps = _onward(world, board, behind, ahead), steps + 1
        if onward == _FORK or (is_following and steps > _LOOK_AHEAD):
            return False, steps
        if onward == NOWHERE:
            break
        behind, ahead = ahead, onward
    is_content = other.is_settled and other.node != other.target  # it can as well queue elsewhere
    is_stuck = ours.value(world, ahead) < ours.value(world, behind)
    is_stuck |= behind == pusher.target and not is_content
    return is_stuck and theirs.value(world, behind) <= theirs.value(world, ahead), steps


@kernel
def _onward(world: Topology, board: Board, before: int, node: int) -> int:
    """The one way on from a node: `NOWHERE` in a dead end, and `_FORK` if there are more."""
    onward, ways = NOWHERE, world.ways_from(node)
    while ways:
        step, ways = world.next_step(node, ways)
        is_new = step.node != before and step.node != onward and step.node != node
        is_two_way = step.cost + step.cost_back < math.inf
        if is_new and is_two_way and not _is_taken(world, board, node, step.node):
            if onward != NOWHERE:
                return _FORK
            onward = step.node
    return onward


@routine
def _is_taken(world: Topology, board: Board, before: int, node: int) -> bool:
    """Whether a node is fixed, or opens a dead end that is full of agents who are at home."""
    for _ in range(_LOOK_AHEAD):
        index = board.occupant(node)
        if index == NOBODY or board.movers[index].target != node or board.is_fixed(node):
            return board.is_fixed(node)
        onward, ways = NOWHERE, world.ways_from(node)
        while ways:
            step, ways = world.next_step(node, ways)
            if step.cost < math.inf and step.node != before:
                if onward != NOWHERE:
                    return False
                onward = step.node
        if onward == NOWHERE:
            return True
        before, node = node, onward
    return False
